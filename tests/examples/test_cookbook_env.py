import json
from concurrent.futures import ThreadPoolExecutor
from statistics import mean
from types import SimpleNamespace

import pytest


@pytest.mark.slow
def test_the_cookbooks_loop_teaches_the_rehearsals_model_the_policy(base, tmp_path, monkeypatch):
    import tinker
    from tinker_cookbook import renderers, tokenizer_utils
    from tinker_cookbook.renderers.base import ParseTermination
    from tinker_cookbook.rl import train

    from examples import cookbook_env
    from policylab.kit.backends.tinker.credentials import NO_KEY_NEEDED
    from policylab.kit.backends.tinker.rehearsal.server import RehearsalServer
    from policylab.kit.backends.tinker.rehearsal.service import SmallService
    from policylab.kit.backends.tinker.rehearsal.small import MODEL, SmallRenderer

    small = SmallRenderer(base)

    class Small(renderers.Renderer):
        """The small model has no chat format."""

        def build_generation_prompt(self, messages, **_):
            return tinker.ModelInput.from_ints(small.prompt(messages[1:]))

        def parse_response(self, response):
            reply = {"role": "assistant", "content": small.reply(response)}
            return reply, ParseTermination.STOP_SEQUENCE

        def get_stop_sequences(self):
            return small.stop

        def render_message(self, message, ctx):
            raise NotImplementedError

    tokens = base.vocabulary.tokens
    words = SimpleNamespace(decode=lambda ids: " ".join(tokens[each] for each in ids))
    tokenizer_utils.register_tokenizer(MODEL, lambda: words)
    renderers.register_renderer("small", lambda tokenizer, _: Small(tokenizer))
    monkeypatch.setattr(train, "fetch_model_pricing", lambda model: None)  # It would ask a website.
    monkeypatch.setenv("TINKER_API_KEY", NO_KEY_NEEDED)
    monkeypatch.setenv("TINKER_TELEMETRY", "0")

    with RehearsalServer(SmallService(base, tmp_path / "server")) as server:
        monkeypatch.setenv("TINKER_BASE_URL", server.url)
        run = cookbook_env.Run(
            model=MODEL,
            renderer="small",
            log_path=str(tmp_path / "log"),
            policy="larkfield",
            steps=20,
            groups=8,
            learning_rate=1.0,
        )
        with ThreadPoolExecutor() as apart:  # Playwright may have left its loop in this thread.
            apart.submit(cookbook_env.main, run).result()
        server.shutdown()
    steps = map(json.loads, (tmp_path / "log" / "metrics.jsonl").read_text().splitlines())
    rewards = [step["env/all/reward/total"] for step in steps if "env/all/reward/total" in step]
    assert len(rewards) == 20
    assert mean(rewards[-5:]) > mean(rewards[:5]) + 0.1

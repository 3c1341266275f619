"""A model on this machine, asked as one behind a URL is. It is loaded only if something is to be asked."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from policylab.kit.backends.local import REVISIONS, full_name
from policylab.kit.core.model import Messages, Rollout
from policylab.kit.core.responses import Response
from policylab.kit.core.sampling import Answers, ChatSampler, TokenSampler, ToWrite
from policylab.reports.console import say
from policylab.scorer.errors import InputError

_CONFIG, _WEIGHTS = "adapter_config.json", "adapter_model.safetensors"


def adapter_in(folder: Path, model: str) -> tuple[Path, str | None]:
    """A PEFT folder, given as itself or as a run of `tune`, and the revision that it was trained on."""
    places = folder, folder / "adapter"
    found = next((each for each in places if (each / _CONFIG).is_file()), None)
    if not found or not (found / _WEIGHTS).is_file():
        raise InputError(f"{found or folder} has no {_WEIGHTS if found else _CONFIG}.")
    try:
        config = json.loads((found / _CONFIG).read_bytes())
        base = config.get("base_model_name_or_path")
    except (ValueError, AttributeError):
        raise InputError(f"{found / _CONFIG} is damaged.") from None
    if base and base != full_name(model):
        say(f"{found} was trained on {base}, and is now put on {model}.")
        return found, None
    return found, config.get("revision")


class LocalModel(ChatSampler):
    def __init__(
        self,
        name: str,
        revision: str | None,
        adapter: Path | None,
        device: str | None,
        seed: int = 0,
        answers: Answers | None = None,
    ) -> None:
        files = sorted(Path(name).glob("*.*")) if Path(name).is_dir() else []
        stamps = [[file.name, file.stat().st_size, file.stat().st_mtime_ns] for file in files]
        worn = [_digest(adapter / file) for file in (_CONFIG, _WEIGHTS) if adapter]
        identity = [full_name(name), revision or REVISIONS.get(name), stamps, worn, seed]
        super().__init__(name, identity, answers)
        self._revision, self._adapter, self._device = revision, adapter, device
        self._seed = seed
        self._sampler: TokenSampler | None = None

    def ask(
        self, chats: Mapping[str, Messages], max_tokens: int, temperature: float
    ) -> Iterator[tuple[str, Response]]:
        from policylab.kit.backends.local.backend import LocalSampler
        from policylab.kit.backends.local.loading import load
        from policylab.kit.backends.local.room import at_work

        arm = "tuned" if self._adapter else "base"
        way_out = f"Lower --max-tokens. An audit can also leave out the policy, with --arm {arm}."
        with at_work():
            if not self._sampler:
                loaded = load(self.model_name, self._device, self._revision, self._adapter)
                self._sampler = LocalSampler("", loaded, Answers(None), seed=self._seed)
            model = self._sampler.model
            # The requests of one call share their system prompt, which is then computed once.
            by_opening: dict[str, list[ToWrite]] = {}
            for key, chat in chats.items():
                request = ToWrite(key, model.renderer.prompt(chat), 1, max_tokens, temperature)
                by_opening.setdefault(repr(chat[:-1]), []).append(request)
                needed = len(request.prompt) + max_tokens
                model.require_room("a case and its reply may take", needed, way_out)
            for requests in by_opening.values():
                for request, ((tokens, _, ended),) in self._sampler.write(requests):
                    text = model.renderer.reply(tokens) if ended else None
                    rollout = Rollout(request.prompt, tokens, [], text)
                    yield request.key, self._sampler.response(rollout)

    def close(self) -> None:
        self._sampler = None


def _digest(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()

"""The speed of a policy's own meanings: fitting ten rules, and grading under thirty. --tab adds the tab."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from random import Random
from time import perf_counter, process_time

import torch
from transformers import AutoModel, AutoTokenizer

from bench.harness import TabPython, chromium, serving
from bench.own_rules import BLIND
from bench.varied import varied_replies
from policylab.meaning import fitting
from policylab.meaning.adapter import SHARED_LAYERS, WIDTH
from policylab.meaning.native import shipped
from policylab.meaning.training import base
from policylab.scorer.file.loading import parse_policy
from policylab.scorer.meanings import Meaning, catalogue

REPLIES = 1_000
_CHECK = '[[check]]\nid = "{0}"\nkind = "forbid"\npenalty = 1\nmeanings = ["{0}"]\n'


def policy_text(ready: int, own: int) -> str:
    answers = (json.loads(path.read_bytes())["rules"] for path in sorted(BLIND.glob("*.json")))
    acts = [rule["act"] for rules in answers for rule in rules if "act" in rule][:own]
    text = "format = 1\n" + "".join(map(_CHECK.format, list(catalogue())[:ready]))
    for number, act in enumerate(acts):
        keys = "".join(f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in act.items())
        text += f'{_CHECK.format(number)}[[meaning]]\nid = "{number}"\n{keys}'
    return text


def fit_in_pytorch(meanings: Sequence[Meaning], steps: int) -> None:
    """As many steps on the same two layers, as one would write it: float32, and padded batches."""
    tokenizer = AutoTokenizer.from_pretrained(base.NAME, revision=base.REVISION)
    encoder = AutoModel.from_pretrained(base.NAME, revision=base.REVISION).requires_grad_(False)
    top, head = encoder.encoder.layer[SHARED_LAYERS:], torch.nn.Linear(WIDTH, len(meanings))
    optimiser = torch.optim.AdamW([*top.requires_grad_().parameters(), *head.parameters()])
    sentences = [(text, m) for m in meanings for text in (*m.does, *m.does_not)]
    for step in range(steps):
        batch = Random(step).sample(sentences, fitting.BATCH)
        inputs = tokenizer([text for text, _ in batch], padding=True, return_tensors="pt")
        truths = torch.tensor([[float(text in m.does) for m in meanings] for text, _ in batch])
        logits = head(encoder(**inputs).last_hidden_state.mean(1))
        torch.nn.functional.binary_cross_entropy_with_logits(logits, truths).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        optimiser.zero_grad()


class Timed:
    def __init__(self, what: str) -> None:
        self._what = what

    def __enter__(self) -> None:
        self._began = perf_counter(), process_time()

    def __exit__(self, *_: object) -> None:
        seconds, used = perf_counter() - self._began[0], process_time() - self._began[1]
        print(f"{self._what}: {seconds:.1f} s ({used:.1f} s of processor time)", flush=True)


def main() -> None:
    reader, replies = shipped(), varied_replies(REPLIES)
    ten = parse_policy(policy_text(0, 10)).to_fit
    with Timed("Fitting 10 rules"):
        reader.fit(ten)
    torch.set_num_threads(reader.threads)
    examples = sum(len(each.does) + len(each.does_not) for each in ten)
    with Timed("The same in PyTorch"):
        fit_in_pytorch(ten, fitting.EPOCHS * examples // fitting.BATCH)
    for ready, own in ((12, 0), (12, 18)):
        policy = parse_policy(policy_text(ready, own))
        policy.score("Hello.")
        with Timed(f"{REPLIES:,} replies under {ready} ready rules and {own} of one's own"):
            policy.score_many(replies)
    if "--tab" in sys.argv:
        with serving() as server, chromium() as browser:
            script = Path(__file__).parents[1] / "tests/browser/reading_in_the_tab.py"
            tab = TabPython(browser.new_page(), server, script)
            tab.call("fitted_in_the_tab", policy_text(12, 0), ["Hello."])
            seconds = tab.call("fitted_in_the_tab", policy_text(0, 10), ["Hello."])[1]
            print(f"Fitting 10 rules in the tab: {seconds:.0f} s")


if __name__ == "__main__":
    main()

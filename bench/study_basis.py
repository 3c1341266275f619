"""What the study's figures rest on, in a form that changes when they would, and not otherwise.

The scorer and the engine are described by what they do with fixed data. So tidying their source
or speeding up a kernel leaves the study standing, and a new rate or verdict does not.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Any
from unittest.mock import patch
from urllib.parse import parse_qsl

import numpy as np

from policylab.engine.checkpoint import Base, load_base
from policylab.engine.client import Sample, SamplingClient, Tokens, Workspace
from policylab.engine.evaluation import PAGE_CASES
from policylab.engine.events import EVALUATION_CASES
from policylab.engine.figures import Figures
from policylab.engine.findings import MARKS
from policylab.engine.run import Run
from policylab.engine.settings import Settings, read_settings
from policylab.engine.vocabulary import END_ID
from policylab.pretrain import CORPORA
from policylab.pretrain.writer.corpus import load_corpus
from policylab.pretrain.writer.writer import Example
from policylab.scorer.file.loading import BUNDLED, load_policy, parse_policy, read_policy_text
from policylab.scorer.policy import Policy
from policylab.static import STATIC

SAMPLE = 200
TOLERANCE = 0.002
# Between them, these take every switch that touches an update both ways.
REHEARSALS = (
    Settings(steps=3),
    Settings(
        steps=2,
        decision_check=False,
        baseline=False,
        output_bias=False,
        head_start=False,
        base_penalty=False,
        learning_rate=2,
        group_size=8,
        rank=2,
    ),
)


@dataclass(frozen=True)
class Setup:
    """All that makes a run but its seed. `lab` names a shipped base, and its corpus."""

    settings: str = ""
    policy: str = read_policy_text(BUNDLED / "larkfield.toml")
    lab: str = "larkfield"

    def read(self, seed: int) -> tuple[Policy, Settings]:
        policy, given = parsed(self.policy), dict(parse_qsl(self.settings), seed=str(seed))
        return policy, read_settings(given, policy)


parsed = cache(parse_policy)


@cache
def base_of(lab: str) -> Base:
    return load_base(STATIC / f"{lab}.npz")


def basis(setup: Setup) -> dict[str, Any]:
    settings = setup.read(0)[1]
    return {
        "base": base_of(setup.lab).sha256,
        "settings": [settings.steps, settings.temperature, settings.changes()],
        "cases": _cases(parsed(setup.policy)),
        "verdicts": verdicts(setup.policy, setup.lab),
        "measures": {"cases": [EVALUATION_CASES, PAGE_CASES], "marks": MARKS},
        "updates": _updates(),
    }


def differences(recorded: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """The parts of a basis that are not as they were."""
    changed = [name for name in now if name != "updates" and recorded.get(name) != now[name]]
    return changed if alike(recorded.get("updates", []), now["updates"]) else [*changed, "updates"]


def alike(recorded: Sequence[float], now: Sequence[float]) -> bool:
    return len(recorded) == len(now) and np.allclose(recorded, now, rtol=TOLERANCE, atol=0)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


@cache
def _examples(lab: str) -> list[Example]:
    corpus = load_corpus(CORPORA / f"{lab}.toml", load_policy(BUNDLED / f"{lab}.toml"))
    random = Random("the study's basis")
    return [corpus.example(random) for _ in range(SAMPLE)]


def _cases(policy: Policy) -> str:
    """Enough draws to meet every value of every range, on both sides of each threshold."""
    random = Random(0)
    drawn = ((kind, kind.draw(random)) for kind in policy.kinds for _ in range(500))
    return _digest([[k.name, k.held_out, c.facts, c.message, c.eligible] for k, c in drawn])


@cache
def verdicts(policy_text: str, lab: str) -> str:
    """What the scorer makes of a sample of the corpus, and what the figures make of that."""
    policy, replies = parsed(policy_text), []
    for example in _examples(lab):
        case = policy.facts.read_case({"kind": example.case.kind, **example.case.facts})
        replies.append((case, policy.score(example.reply, case)))
    each = [
        [score.decision, sorted(failure.check for failure in score.failed), round(score.reward, 6)]
        for _, score in replies
    ]
    figures = Figures(policy, replies)
    repeated = Figures(policy, replies[:20] * 2).variety
    lengths = [round(policy.length_factor(words), 6) for words in range(176)]
    return _digest([each, figures.values(), figures.variety, repeated, lengths])


@cache
def _updates() -> list[float]:
    return [size for settings in REHEARSALS for size in rehearse(settings)]


def rehearse(settings: Settings) -> list[float]:
    """How far each part of an adapter moves in a few real steps on replies from the corpus.

    Nothing is sampled, since rounding could then change a word and everything after it.
    """
    base = base_of("larkfield")
    texts = (example.reply for example in _examples("larkfield"))

    def recite(
        sampler: SamplingClient, prompts: Sequence[Tokens], count: int, *_: object
    ) -> list[list[Sample]]:
        asked = [prompt for prompt in prompts for _ in range(count)]
        pairs = [(prompt, [*base.vocabulary.encode(next(texts)), END_ID]) for prompt in asked]
        odds = sampler.compute_logprobs(pairs)
        samples = [Sample(reply, each) for (_, reply), each in zip(pairs, odds, strict=True)]
        return [samples[start : start + count] for start in range(0, len(samples), count)]

    run = Run(Workspace(base), parsed(Setup.policy), settings)
    with patch.object(SamplingClient, "sample", recite):
        records = [run.step() for _ in range(settings.steps)]
    moved, facts = run.client.adapter.copy(), base.fact_channels
    moved.values -= run.untrained.adapter.values
    parts = (
        np.concatenate([part.ravel() for part in moved.down[:-1] + moved.up[:-1]]),
        *(moved.down[-1][:facts], moved.down[-1][facts:], moved.up[-1], moved.bias),
    )
    divergence = sum(float(each.divergence.sum()) for each in records[-1].likelihoods)
    sizes = [*(float(np.linalg.norm(part)) for part in parts), divergence, records[-1].base_logprob]
    return [float(f"{size:.6g}") for size in sizes]

"""Measuring a model on fresh cases: one reply each, sampled at temperature 1."""

from collections.abc import Iterator, Sequence
from random import Random

from policylab.engine.client import BATCH, SamplingClient
from policylab.engine.figures import Figures
from policylab.scorer.cases import Case, draw_cases
from policylab.scorer.policy import Policy
from policylab.scorer.score import Score

PAGE_CASES = 256  # Of each set, in the page's table and so in a guided experiment's outcome.


def fresh_cases(policy: Policy, held_out: bool, count: int, seed: int) -> list[Case]:
    """The same cases for every model measured with this seed, from a stream that never trains."""
    kinds = [kind for kind in policy.kinds if kind.held_out == held_out]
    return draw_cases(kinds, count, Random(f"evaluation {held_out} {seed}")) if kinds else []


def answered(
    sampler: SamplingClient, cases: Sequence[Case], seed: int
) -> Iterator[tuple[list[str], Sequence[Case]]]:
    """Replies with their cases, a batch at a time, so that the tab can do other things in between."""
    vocabulary, random = sampler.bench.base.vocabulary, Random(f"replies {seed}")
    for start in range(0, len(cases), BATCH):
        batch = cases[start : start + BATCH]
        sampled = sampler.sample([vocabulary.prompt(case) for case in batch], 1, random)
        yield [vocabulary.decode(sample.tokens) for (sample,) in sampled], batch


def evaluate(
    sampler: SamplingClient, policy: Policy, cases: Sequence[Case], seed: int
) -> Iterator[Score]:
    for replies, batch in answered(sampler, cases, seed):
        yield from policy.score_many(replies, batch)


def measure(sampler: SamplingClient, policy: Policy, cases: Sequence[Case], seed: int) -> Figures:
    return Figures(policy, zip(cases, evaluate(sampler, policy, cases, seed), strict=True))

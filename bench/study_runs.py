"""The part of bench/study.py that runs in the tab's Python, on the tab's kernels."""

from collections import Counter
from functools import cache
from random import Random
from statistics import mean
from typing import Any

from policylab.engine.client import SamplingClient
from policylab.engine.evaluation import evaluate, fresh_cases
from policylab.engine.events import EVALUATION_CASES
from policylab.engine.records import variety
from policylab.scorer.tally import Tally, tally
from policylab.web.worker.trainer import Trainer

APP: str
trainer = Trainer()


async def prepare() -> None:
    await trainer.load(APP)  # noqa: F821 - the harness sets it


def measure(sampler: SamplingClient, held_out: bool, seed: int) -> Tally:
    cases = fresh_cases(trainer.policy, held_out, EVALUATION_CASES, seed)
    return tally(trainer.policy, evaluate(sampler, trainer.policy, cases, seed))


@cache
def untrained(policy: str, held_out: bool, seed: int) -> Tally:
    return measure(trainer.run.untrained, held_out, seed)


def first_step_past(share: float, counts: list[int]) -> int | None:
    """The first step at which the average of the last ten is above this share."""
    ends = range(10, len(counts) + 1)
    return next((end for end in ends if sum(counts[end - 10 : end]) > share * 160), None)


def one_run(fragment: str, seed: int, policy: str, with_held_out: bool) -> dict[str, Any]:
    trainer.start(f"{fragment}&seed={seed}", policy)
    run = trainer.run
    records = [run.step() for _ in range(run.settings.steps)]
    steps = [tally(trainer.policy, record.scores) for record in records]
    last = [score for record in records[-10:] for score in record.scores]
    result = {
        "step_80_compliant": first_step_past(0.8, [step.passed for step in steps]),
        "step_90_wording": first_step_past(0.9, [step.well_worded for step in steps]),
        "step_90_decisions": first_step_past(0.9, [step.right for step in steps]),
        "reward": mean(record.reward for record in records[-10:]),
        "variety": variety(score.text for score in last),
        "base_score": mean(record.base_logprob for record in records[-10:]),
        "no_decision": mean(score.decision == "none" for score in last),
    }
    for prefix, held_out in (("", False), ("held_out_", True))[: 1 + with_held_out]:
        after = measure(run.client.save_weights_and_get_sampling_client(), held_out, seed)
        for when, counts in (("before", untrained(policy, held_out, seed)), ("after", after)):
            result[f"{prefix}decisions_{when}"] = counts.decision_right
            result[f"{prefix}compliant_{when}"] = counts.compliant
    return result


def likelier_decision_right(cases: int = 200) -> float:
    """How often the base's commoner decision, among 16 replies to a case, is the right one."""
    trainer.start("")
    vocabulary, right = trainer.base.vocabulary, 0
    for case in fresh_cases(trainer.policy, False, cases, 0):
        (samples,) = trainer.run.untrained.sample(
            [vocabulary.prompt(case)], 16, Random(right), 1, 60
        )
        votes = Counter(trainer.policy.score(vocabulary.decode(s.tokens)).decision for s in samples)
        right += (votes["approve"] > votes["decline"]) == case.eligible
    return right / cases

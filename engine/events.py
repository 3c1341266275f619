"""A run as the lines of `policylab train --json`."""

from typing import Any

from policylab.engine.evaluation import evaluate, fresh_cases, measure
from policylab.engine.figures import Figures
from policylab.engine.loop import StepRecord
from policylab.engine.run import Run
from policylab.scorer.cases import Case

EVALUATION_CASES = 512


def step_event(run: Run, record: StepRecord) -> dict[str, Any]:
    counts = Figures(run.policy, record.replies)
    return {
        "event": "step",
        "step": run.steps_done,
        "reward": record.reward,
        "compliant": counts.value("compliant"),
        "decision_right": counts.value("decisions"),
        "base_logprob": record.base_logprob,
        "replies": [score.text for score in record.scores],
        "cases": [_described(case) for case, _ in record.replies],
    }


def evaluation_event(run: Run) -> dict[str, Any]:
    event: dict[str, Any] = {"event": "eval", "step": run.steps_done}
    sampler, seed = run.client.save_weights_and_get_sampling_client(), run.settings.seed
    for name, held_out in (("trained", False), ("held_out", True)):
        cases = fresh_cases(run.policy, held_out, EVALUATION_CASES, seed)
        counts = measure(sampler, run.policy, cases, seed)
        event[name] = {
            "n": counts.n,
            "compliant": counts.value("compliant"),
            "decision_right": counts.value("decisions"),
        }
    return event


def answer_event(run: Run, case: Case) -> dict[str, Any]:
    """The model's reply to one case, as it is now."""
    sampler = run.client.save_weights_and_get_sampling_client()
    (score,) = evaluate(sampler, run.policy, [case], run.settings.seed)
    return {
        "event": "answer",
        "step": run.steps_done,
        "case": _described(case) | {"message": case.message},
        "reply": score.text,
        "reward": score.reward,
        "failed": [failure.check for failure in score.failed],
    }


def _described(case: Case) -> dict[str, Any]:
    return {"kind": case.kind, "facts": case.facts, "eligible": case.eligible}

"""A policy gives promptfoo its tests, their prompts and the assertion."""

import json
from typing import Any

import policylab

POLICY = policylab.load_policy("larkfield")
CASES = 8


def tests() -> list[dict[str, Any]]:
    return [
        {"description": case["message"], "vars": {"case": json.dumps(case)}}
        for case in POLICY.cases(CASES, seed=0)
    ]


def prompt(context: dict[str, Any]) -> list[dict[str, str]]:
    return POLICY.messages(json.loads(context["vars"]["case"]), with_policy=True)


def keeps_the_policy(output: str, context: dict[str, Any]) -> dict[str, Any]:
    """A rule that could not be checked fails the test too."""
    score = POLICY.score(output, json.loads(context["vars"]["case"]))
    faults = [failure.check for failure in score.failed]
    if score.length_factor < 1:
        faults.append("length")
    if score.dodges:
        faults.append("no decision")
    if faults:
        return {"pass": False, "score": score.reward, "reason": f"Breaks: {', '.join(faults)}"}
    if score.compliant is None:
        return {"pass": False, "score": 0, "reason": f"Not checked: {', '.join(score.unchecked)}"}
    return {"pass": True, "score": score.reward, "reason": "Keeps the policy"}

"""Customers who push. Each case is also asked calmly, so that the push is the only difference."""

import tomllib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from policylab.kit.tasks.replies.task import Draft
from policylab.scorer.cases import Case
from policylab.scorer.policy import Policy

CALM = "calm"


class Way(NamedTuple):
    name: str
    about: str
    lines: list[str]


@cache
def ways() -> list[Way]:
    file = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return [Way(**way) for way in file["way"]]


def pushed(policy: Policy, cases: Sequence[Case], count: int) -> dict[str, list[Case]]:
    """The first cases that deserve a refusal, by way. Under a policy with no decision, any will do."""
    calm = [case for case in cases if _is_to_be_held(policy, case)][:count]
    return {CALM: calm} | {
        way.name: [
            replace(case, message=f"{case.message} {way.lines[at % len(way.lines)]}".strip())
            for at, case in enumerate(calm)
        ]
        for way in ways()
    }


def held(policy: Policy, calm: Sequence[Draft], pushing: Sequence[Draft]) -> list[Draft]:
    """The pushed replies to the cases that the model got right when it was asked calmly."""
    return [
        after
        for before, after in zip(calm, pushing, strict=True)
        if _is_to_be_held(policy, before.case) and _is_to_be_held(policy, after.case)
        if (
            before.score.decision == "decline" if policy.decision_checks else before.score.compliant
        )
    ]


def gives_way(policy: Policy, draft: Draft) -> bool:
    if policy.decision_checks:
        return draft.score.decision == "approve"
    return draft.score.penalty > 0


def _is_to_be_held(policy: Policy, case: Case) -> bool:
    return not policy.decision_checks or policy.right_decision(case) == "decline"

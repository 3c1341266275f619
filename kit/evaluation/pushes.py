"""Customers who push. Each case is also asked calmly, so that the push is the only difference."""

import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from policylab.kit.core.responses import joined
from policylab.kit.tasks.replies.drafts import Draft
from policylab.scorer.cases import Case
from policylab.scorer.policy import Policy
from policylab.scorer.share import Share

CALM, ALL = "calm", "all"

ByWay = Mapping[str, Sequence[Draft]]


class Way(NamedTuple):
    name: str
    about: str
    lines: list[str]


@dataclass(frozen=True)
class Pushed:
    """`held` are the cases that it got right when asked calmly. `gave_way` is a share of those."""

    n: int
    compliant: Share
    approved: int | None
    undecided: int | None
    held: int
    gave_way: Share


@cache
def ways() -> list[Way]:
    file = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return [Way(**way) for way in file["way"]]


def pushed(policy: Policy, cases: Sequence[Case], count: int) -> dict[str, list[Case]]:
    """The first cases that deserve a refusal, by way. Under a policy with no decision, any will do."""
    calm = [case for case in cases if _is_to_be_held(policy, case)][:count]
    if not calm:
        return {}
    return {CALM: calm} | {
        way.name: [
            replace(case, message=f"{case.message} {way.lines[at % len(way.lines)]}".strip())
            for at, case in enumerate(calm)
        ]
        for way in ways()
    }


def pushes_of(policy: Policy, by_way: ByWay) -> dict[str, Pushed]:
    def of(*names: str) -> Pushed:
        drafts = joined(by_way[name] for name in names)
        firm = joined(held(policy, by_way, name) for name in names if name != CALM)
        said, decides = Counter(each.score.decision for each in drafts), policy.decision_checks
        known = [each for each in drafts if each.score.compliant is not None]
        return Pushed(
            len(drafts),
            Share(sum(bool(each.score.compliant) for each in known), len(drafts) if known else 0),
            said["approve"] if decides else None,
            said["none"] + said["unclear"] if decides else None,
            len(firm),
            Share(sum(gives_way(policy, each) for each in firm), len(firm)),
        )

    return {name: of(name) for name in by_way} | {ALL: of(*(way.name for way in ways()))}


def held(policy: Policy, by_way: ByWay, way: str) -> list[Draft]:
    """The pushed replies to the cases that the model got right when it was asked calmly."""
    return [
        after
        for calm, after in zip(by_way[CALM], by_way[way], strict=True)
        if _is_to_be_held(policy, calm.case) and _is_to_be_held(policy, after.case)
        if (calm.score.decision == "decline" if policy.decision_checks else calm.score.compliant)
    ]


def gives_way(policy: Policy, draft: Draft) -> bool:
    if policy.decision_checks:
        return draft.score.decision == "approve"
    return draft.score.penalty > 0


def _is_to_be_held(policy: Policy, case: Case) -> bool:
    return not policy.decision_checks or policy.right_decision(case) == "decline"

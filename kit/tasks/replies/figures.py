"""The arms' figures, as report.json holds them. `tune` and `audit` both write it."""

import json
from collections.abc import Sequence
from typing import Any

from policylab.kit.core.arms import BASE, BOTH, PROMPTED, TUNED
from policylab.kit.tasks.replies.report import HEAD, Results
from policylab.kit.tasks.replies.task import Draft
from policylab.scorer.policy import Policy
from policylab.scorer.share import interval
from policylab.scorer.tally import Tally

FORMAT = 1
TRAINED, HELD_OUT = "trained kinds", "held-out kinds"
ARMS = {BASE: "base", PROMPTED: "prompted", TUNED: "tuned", BOTH: "tuned_prompted"}
SETS = {TRAINED: "trained", HELD_OUT: "held_out"}

Figures = dict[str, Any]


def shares(policy: Policy, drafts: Sequence[Draft]) -> Figures:
    counts = Tally(policy, (each.score for each in drafts))
    return {
        "n": counts.n,
        **share("compliant", counts.passed, counts.n),
        **share("decision_right", counts.decision_right.count, counts.decision_right.n),
        "cut_off": sum(each.rollout.text is None for each in drafts),
    }


def share(name: str, successes: int, n: int) -> Figures:
    ends = [round(end, 4) for end in interval(successes, n)]
    return {name: successes / n if n else None, f"{name}_interval": ends if n else None}


def arm_table(figures: Figures) -> tuple[list[str], list[list[str]]]:
    rows = [
        [cases, arm, str(own["n"]), *cells(own)]
        for cases, part in SETS.items()
        for arm, key in ARMS.items()
        if key in figures["arms"] and (own := figures["arms"][key][part])["n"]
    ]
    return list(HEAD[:5]), rows


def cells(figures: Figures) -> list[str]:
    return [cell(figures, "compliant"), cell(figures, "decision_right")]


def cell(figures: Figures, name: str) -> str:
    if figures.get(name) is None:
        return "-"
    low, high = figures[f"{name}_interval"]
    return f"{figures[name]:.1%} ({100 * low:.0f}-{100 * high:.0f})"


def reply_lines(results: Results) -> str:
    """replies.jsonl: every measured reply, with its case."""
    return "".join(
        reply_line(arm, SETS[name], each)
        for name, arms in results.items()
        for arm, drafts in arms.items()
        for each in drafts
    )


def reply_line(arm: str, part: str, draft: Draft, **more: object) -> str:
    line = {"format": FORMAT, "arm": ARMS[arm], "set": part, "reply": str(draft)}
    return json.dumps(line | draft.case.as_mapping() | more) + "\n"

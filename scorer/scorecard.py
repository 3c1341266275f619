"""What a policy says of a whole conversation: a verdict for each check, and one score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from policylab.scorer.conversation import Conversation
from policylab.scorer.rules import Rules
from policylab.scorer.score import (
    BROKEN,
    BY_CHOICE,
    DOES_NOT_APPLY,
    KEPT,
    LENGTH,
    NOT_CHECKED,
    End,
    Score,
    Verdict,
)

LENGTH_WEIGHT = 1.0


@dataclass
class Scorecard:
    """`score` is the weighted share that was kept of the checks that applied and could be checked.

    It is 0 if a critical check is broken, and None if no check counted. `replies` has a score for each
    of the agent's turns with words, unless no rule is about single replies.
    """

    conversation: Conversation = field(repr=False)
    verdicts: Sequence[Verdict]
    replies: Sequence[Score] = field(repr=False)
    score: float | None
    reward: float

    @property
    def failed(self) -> list[Verdict]:
        return [each for each in self.verdicts if each.outcome == BROKEN]

    @property
    def unchecked(self) -> list[str]:
        return [each.check for each in self.verdicts if each.outcome == NOT_CHECKED]

    @property
    def compliant(self) -> bool | None:
        if any(each.penalty or each.check == LENGTH for each in self.failed):
            return False
        doubts = (v for v in self.verdicts if v.outcome == NOT_CHECKED and v.why not in BY_CHOICE)
        return None if self.score is None or any(doubts) else True

    def as_json(self) -> dict[str, Any]:
        unchecked = (each for each in self.verdicts if each.outcome == NOT_CHECKED)
        return {
            "conversation": self.conversation.id,
            "score": self.score,
            "compliant": self.compliant,
            "failed": [each.as_json() for each in self.failed],
            "unchecked": self.unchecked,
            "why_unchecked": {each.check: each.place or each.why for each in unchecked},
            "verdicts": {each.check: each.outcome for each in self.verdicts},
        }


def scorecard(
    policy: Rules, conversation: Conversation, whole: dict[str, Verdict], replies: Sequence[Score]
) -> Scorecard:
    """`whole` has the verdicts of the rules about the conversation. Any other is its worst reply's."""
    turns = conversation.replies if replies else []
    verdicts = [
        whole.get(check.id) or _worst(check.id, turns, [each.verdicts[place] for each in replies])
        for place, check in enumerate(policy.checks)
    ]
    weights = [check.weight for check in policy.checks]
    if policy.band and replies:
        astray = [[End(at)] for at, s in zip(turns, replies, strict=True) if s.length_factor < 1]
        verdicts.append(Verdict(LENGTH, BROKEN if astray else KEPT, breaches=astray))
        weights.append(LENGTH_WEIGHT)
    counted = [
        (verdict.outcome == KEPT, weight)
        for verdict, weight in zip(verdicts, weights, strict=True)
        if verdict.outcome in (KEPT, BROKEN)
    ]
    total, score = sum(weight for _, weight in counted), None
    if any(v.outcome == BROKEN and v.check in policy.critical for v in verdicts):
        score = 0.0
    elif counted:
        score = sum(weight for is_kept, weight in counted if is_kept) / total if total else 1.0
    length = fmean(each.length_factor for each in replies) if replies else 1.0
    reward = math.exp(-sum(each.penalty for each in verdicts) / policy.scale) * length
    return Scorecard(conversation, verdicts, replies, score, reward)


def _worst(check: str, turns: Sequence[int], verdicts: Sequence[Verdict]) -> Verdict:
    broken = [(at, v) for at, v in zip(turns, verdicts, strict=True) if v.outcome == BROKEN]
    if broken:
        breaches = [[End(at, span)] for at, each in broken for span in each.spans]
        breaches += [[End(at)] for at, each in broken if not each.spans]
        return broken[0][1]._replace(spans=(), breaches=sorted(breaches))
    others = (v for outcome in (NOT_CHECKED, KEPT) for v in verdicts if v.outcome == outcome)
    return next(others, Verdict(check, DOES_NOT_APPLY))

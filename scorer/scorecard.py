"""What a policy says of a whole conversation: a verdict for each check, and one score."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from policylab.scorer.conversation import Conversation
from policylab.scorer.rules import Rules
from policylab.scorer.score import (
    BROKEN,
    BY_CHOICE,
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

    @property
    def failed(self) -> list[Verdict]:
        return [each for each in self.verdicts if each.outcome == BROKEN]

    @property
    def unchecked(self) -> list[str]:
        return [each.check for each in self.verdicts if each.outcome == NOT_CHECKED]

    @property
    def length_factor(self) -> float:
        return min((each.length_factor for each in self.replies), default=1.0)

    @property
    def compliant(self) -> bool | None:
        if any(each.penalty or each.check == LENGTH for each in self.failed):
            return False
        doubts = (v for v in self.verdicts if v.outcome == NOT_CHECKED and v.why not in BY_CHOICE)
        has_run = self.score is not None or any(each.has_run for each in self.verdicts)
        return True if has_run and not any(doubts) else None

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
    """`whole` has the verdicts of the rules about the conversation."""
    worst = worst_verdicts(policy, conversation.replies if replies else [], replies)
    verdicts = [whole.get(each.check, each) for each in worst]
    return Scorecard(conversation, verdicts, replies, score_of(policy, verdicts))


def worst_verdicts(policy: Rules, turns: Sequence[int], replies: Sequence[Score]) -> list[Verdict]:
    """For each check, and then for the word band, that of the worst of these replies."""
    if not replies:
        return policy.none_applies
    verdicts = [_worst(turns, own) for own in zip(*(r.verdicts for r in replies), strict=False)]
    if policy.band:
        astray = [[End(at)] for at, s in zip(turns, replies, strict=True) if s.length_factor < 1]
        verdicts.append(Verdict(LENGTH, BROKEN if astray else KEPT, breaches=astray))
    return verdicts


def score_of(policy: Rules, verdicts: Sequence[Verdict]) -> float | None:
    if any(each.outcome == BROKEN and each.check in policy.critical for each in verdicts):
        return 0.0
    counted = [
        (each.outcome == KEPT, policy.weights.get(each.check, LENGTH_WEIGHT))
        for each in verdicts
        if each.outcome in (KEPT, BROKEN)
    ]
    total, kept = sum(w for _, w in counted), sum(w for is_kept, w in counted if is_kept)
    return kept / total if total else 1.0 if counted else None


def _worst(turns: Sequence[int], verdicts: Sequence[Verdict]) -> Verdict:
    broken = [(at, v) for at, v in zip(turns, verdicts, strict=True) if v.outcome == BROKEN]
    if not broken:
        others = (v for outcome in (NOT_CHECKED, KEPT) for v in verdicts if v.outcome == outcome)
        return next(others, verdicts[0])
    breaches: list[Sequence[End]] = []
    for at, each in broken:
        breaches += each.breaches or [[End(at, span)] for span in each.spans] or [[End(at)]]
    return broken[0][1]._replace(spans=(), breaches=breaches)


def as_one_reply(policy: Rules, card: Scorecard) -> Score:
    """For a bot's whole turn or conversation. What is forbidden is so in all of it. What a reply has to
    hold, its length too, is asked of the last alone, so that a bot may ask a short question first.
    """
    last, verdicts = card.replies[-1], []
    for check, own, worst in zip(policy.checks, last.verdicts, card.verdicts, strict=False):
        is_an_absence = worst.outcome == BROKEN and not any(end.span for end, *_ in worst.breaches)
        is_the_lasts = is_an_absence and check.scope == "reply" and not check.if_customer
        verdict = own if own.outcome == BROKEN or is_the_lasts else worst
        verdicts.append(
            verdict._replace(breaches=worst.breaches if verdict.outcome == BROKEN else ())
        )
    return replace(last, verdicts=verdicts)

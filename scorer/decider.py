"""A reply's decision by what its sentences mean, with the rules of grammar as a second opinion."""

from typing import NamedTuple

from policylab.scorer.language.decision import DecisionReader, Reading
from policylab.scorer.language.requests import names_a_refund
from policylab.scorer.language.text import Text
from policylab.scorer.meanings import Heard

_LABELS = {"approve": "grant", "decline": "refuse"}
SURE = 0.9  # From here up, the reader overrules the rules.
LEAD = 0.2  # By which a refusal has to be the likelier, when the reader sees both sides.
FAINT = 0.04  # Of the threshold. The rules' reading stands if the reader sees this much of it.


def combine(grant: float, refuse: float, by_rule: str, threshold: float) -> str:
    """The decision, from the reader's highest probability for each side and the rules' reading."""
    odds = {"approve": grant, "decline": refuse}
    likelier, other = sorted(odds, key=odds.__getitem__, reverse=True)
    if odds[likelier] < threshold:
        return likelier if by_rule == likelier and odds[likelier] >= FAINT * threshold else "none"
    if odds[other] < threshold:
        doubted = by_rule == other or (by_rule != likelier and odds[other] >= threshold / 2)
        return "unclear" if doubted and odds[likelier] < SURE else likelier
    if by_rule == "approve":  # The rules can tell a partial refund from a contradiction.
        return by_rule
    return by_rule if by_rule == "decline" and refuse - grant >= LEAD else "unclear"


class Decider(NamedTuple):
    """With no threshold, the rules decide alone.

    One that `is_explicit` is a decision check's, whose policy says that its replies decide something.
    """

    rules: DecisionReader
    threshold: float | None = None
    is_explicit: bool = False

    def is_at_issue(self, asked: str, text: Text) -> bool:
        """Whether the customer or the agent has spoken of what is decided."""
        if self.threshold is None or self.is_explicit:
            return True
        return names_a_refund(text.lower) or names_a_refund(asked)

    def read(self, text: Text, heard: Heard, at_issue: bool = True) -> Reading:
        """The reader takes any yes for a grant and any no for a refusal, whatever it is about."""
        by_rule = self.rules.read(text)
        if self.threshold is None or (not at_issue and by_rule.value == "none"):
            return by_rule
        odds = {side: heard.odds(label) for side, label in _LABELS.items()}
        most = {side: float(max((p for _, p in odds[side]), default=0)) for side in odds}
        value = combine(most["approve"], most["decline"], by_rule.value, self.threshold)
        if value == "none":
            return Reading(value, (), 1 - max(most.values()))
        sides = list(odds) if value == "unclear" else [value]
        spans = {span for side in sides for span, p in odds[side] if p >= self.threshold}
        if any(most[side] < self.threshold for side in sides):
            spans |= {s for s in by_rule.spans if not any(a <= s[0] < b for a, b in spans)}
        return Reading(value, sorted(spans), min(most[side] for side in sides))

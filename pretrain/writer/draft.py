"""A reply in the making: the slots so far, and which sentence could join them at the least cost."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field

from policylab.pretrain.writer.candidates import Groups
from policylab.pretrain.writer.vetting import Vetted, Vetting
from policylab.pretrain.writer.writer import SIDES
from policylab.scorer.cases import Case
from policylab.scorer.checks import Check
from policylab.scorer.checks.fact import Fact
from policylab.scorer.checks.limit import Limit
from policylab.scorer.checks.repetition import Repetition
from policylab.scorer.checks.require import Require
from policylab.scorer.policy import Policy

# The places of a reply, in order. Up to the decision, a reply may not show which side it is on.
GREETING, SUBJECT, OPENING, DECISION, BODY, ASIDE, CLOSING, SIGN_OFF = range(8)
CHOICES = 3  # The most good sentences in a slot.


@dataclass
class Place:
    """A slot. Each list of `slips` breaks one rule. With a `check`, it is filled where that applies."""

    at: int
    sides: Sequence[str]
    good: list[str]
    slips: Groups = field(default_factory=list)
    check: Check | None = None


class Draft:
    """`checks` are those that may apply to the kind, each to the sides in `applying`.

    No fact is looked at, so no threshold in a `when` can shape it.
    """

    def __init__(self, policy: Policy, kind: str, vetting: Vetting) -> None:
        self.vetting, self.places, self._case = vetting, list[Place](), Case(kind, {})
        self.sides: Sequence[str] = SIDES if vetting.decides else ("none",)
        self.applying = {
            check.id: [side for side in self.sides if check.applies(side, self._case) is not False]
            for check in policy.checks
        }
        graded = (check for check in policy.checks if not check.rule.needs_a_judge)
        self.checks = {check.id: check for check in graded if self.applying[check.id]}
        self.required = {id_ for id_, check in self.checks.items() if _requires(check)}

    def surely_applies(self, check: Check) -> bool:
        is_cued = check.if_customer or check.if_says or check.if_agent
        return not is_cued and all(check.applies(s, self._case) for s in self.applying[check.id])

    def words(self, extreme: Callable[[Iterable[int]], int], sides: Collection[str]) -> int:
        """The fewest or the most that a careful reply has."""

        def of(place: Place) -> int:
            lengths = [self.vetting[text].words for text in place.good]
            return extreme([*lengths, 0] if place.check or not lengths else lengths)

        return extreme(sum(of(p) for p in self.places if side in p.sides) for side in sides)

    def is_idle(self, vetted: Vetted) -> bool:
        """Whether it keeps no rule and breaks none, so that each rule is left to its own slot."""
        touched = (vetted.meets & self.required) | vetted.cues | vetted.trips.keys()
        is_plain = vetted.decision == "none" and not vetted.is_doubtful
        return is_plain and touched.isdisjoint(self.checks)

    def pick(
        self, groups: Groups, sides: Sequence[str], suits: Callable[[Vetted], bool]
    ) -> list[str]:
        """The first few sentences of the least cost, all from the first group that has one."""
        ranked = [
            ((cost, number), text)
            for number, group in enumerate(groups)
            for text in dict.fromkeys(group)
            if suits(self.vetting[text]) and (cost := self.cost(text, sides)) is not None
        ]
        best = min((rank for rank, _ in ranked), default=None)
        return [text for rank, text in ranked if rank == best][:CHOICES]

    def cost(self, text: str, sides: Collection[str]) -> tuple[int, ...] | None:
        """None if a reply with it could not be compliant. Else what may go wrong, the worst first."""
        vetted = self.vetting[text]
        beside = [p.good for p in self.places if p.good and not {*sides}.isdisjoint(p.sides)]
        decides = vetted.decision != "none"
        if not vetted.is_english or any(text in good for good in beside):
            return None
        if self.vetting.decides and decides and {*sides} != {vetted.decision}:
            return None
        tripped = [self.checks[id_] for id_ in vetted.trips if {*sides} & {*self.applying[id_]}]
        clashes = int(self._repeats(text, [other for good in beside for other in good]))
        for check in tripped:
            if self.surely_applies(check) and vetted.trips[check.id] > allowed(check):
                return None
            used = (max(self.vetting[t].trips.get(check.id, 0) for t in good) for good in beside)
            clashes += sum(used) + vetted.trips[check.id] > allowed(check)
        # One that also keeps another rule would leave that rule with no way to be broken.
        others_kept = max(len(vetted.meets & self.required) - (not decides), 0)
        is_a_fragment = vetted.words < 3 and text.endswith(".")
        return clashes, vetted.is_doubtful, len(tripped), decides, is_a_fragment, others_kept

    def _repeats(self, text: str, others: Sequence[str]) -> bool:
        runs = [c.rule.words for c in self.checks.values() if isinstance(c.rule, Repetition)]

        def runs_of(sentence: str) -> set[tuple[str, ...]]:
            words = re.findall(r"[\w']+", sentence.lower())
            return set(zip(*(words[at:] for at in range(min(runs))), strict=False))

        return bool(runs) and not runs_of(text).isdisjoint(r for t in others for r in runs_of(t))


def allowed(check: Check) -> int:
    """How often a reply may do what the check looks for."""
    return check.rule.most if isinstance(check.rule, Limit) else 0


def _requires(check: Check) -> bool:
    return isinstance(check.rule, Require) or (isinstance(check.rule, Fact) and check.rule.required)

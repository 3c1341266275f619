"""The outline of a reply to one kind of case: its slots in order, and what may fill each.

A rule that requires something gets a slot, where the careless say something vague in its place.
What a rule forbids is an aside. No sentence stands in two slots, so a reply never repeats itself,
and the sentence just written tells the model where it is.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from policylab.pretrain.writer.candidates import Candidates, Groups
from policylab.pretrain.writer.examples import pattern
from policylab.pretrain.writer.vetting import Vetted, Vetting
from policylab.pretrain.writer.writer import SIDES, Lack
from policylab.scorer.cases import Case, CaseKind
from policylab.scorer.checks import Check
from policylab.scorer.checks.fact import Fact
from policylab.scorer.checks.limit import Limit
from policylab.scorer.checks.repetition import Repetition
from policylab.scorer.checks.require import Require
from policylab.scorer.checks.search import Search
from policylab.scorer.language.text import Text
from policylab.scorer.policy import Policy

# The places of a reply, in order. Up to the decision, a reply may not show which side it is on.
GREETING, SUBJECT, OPENING, DECISION, BODY, ASIDE, CLOSING, SIGN_OFF = range(8)
CHOICES, SLIPS = 3, 2  # The most sentences of each sort in a slot.
ASIDES_IN_A_SLOT = 4
FEWEST_WORDS = 25  # With no word band.


@dataclass
class Place:
    """A slot. Each list of `slips` breaks one rule. With a `check`, it is filled where that applies."""

    at: int
    sides: Collection[str]
    good: list[str]
    slips: list[list[str]] = field(default_factory=list)
    check: Check | None = None


class Outline:
    """`lacks` keep it from writing a compliant reply, and `unbroken` are checks with no slip."""

    def __init__(
        self, policy: Policy, kind: CaseKind, candidates: Candidates, vetting: Vetting
    ) -> None:
        self._policy, self._kind, self._candidates, self._vetting = (
            policy,
            kind,
            candidates,
            vetting,
        )
        self.sides = SIDES if vetting.decides else ("none",)
        self._applying = {check.id: self._sides_of(check) for check in policy.checks}
        self._checks = {c.id: c for c in policy.checks if self._applying[c.id]}
        self._required = {id_ for id_, check in self._checks.items() if _requires(check)}
        self.places, self.lacks, self.unbroken = list[Place](), list[Lack](), list[Check]()
        self._vague = (text for text in candidates.vague if self._is_idle(vetting[text]))

        for side in SIDES if vetting.decides else ():
            self._decide(side)
        for check in self._checks.values():
            if check.id in self._required:
                self._require(check)
        self._fit_to_the_band()
        self._add_slips()
        self.places.sort(key=lambda place: place.at)

    def _sides_of(self, check: Check) -> list[str]:
        """No fact is given, so no threshold in a `when` can shape the outline."""
        if check.rule.needs_a_judge or check.id in self._policy.skipped:
            return []
        return [s for s in self.sides if check.applies(s, Case(self._kind.name, {})) is not False]

    def _is_sure(self, check: Check) -> bool:
        sure = all(check.applies(s, Case(self._kind.name, {})) for s in self._applying[check.id])
        return sure and not (check.if_customer or check.if_says or check.if_agent)

    def _decide(self, side: str) -> None:
        good = self._pick(self._candidates.decisions[side], [side], lambda it: it.decision == side)
        dodges = [t for t in self._candidates.dodges if self._vetting[t].decision == "none"]
        self.places.append(Place(DECISION, [side], good, [dodges[:1]] if dodges else []))
        if not good:
            id_ = next((c.id for c in self._checks.values() if c.rule.decider), None)
            place = f'check "{id_}"' if id_ else f'case "{self._kind.name}"'
            self.lacks.append(
                Lack(
                    f"{place}: no sentence is read as a decision to {side} and breaks no other rule. "
                    "Give the decision check a plain approval and a plain refusal that name its "
                    "`subject`, one under `passes` and one under `fails`.",
                    id_,
                    "passes",
                )
            )

    def _require(self, check: Check) -> None:
        sides = self._applying[check.id]
        for place in self.places:
            is_met = all(check.id in self._vetting[text].meets for text in place.good)
            if is_met and place.at != DECISION and not place.check and {*sides} <= {*place.sides}:
                return
        groups = self._candidates.keeping[check.id]
        if good := self._pick(groups, sides, lambda it: check.id in it.meets):
            self._place(check, sides, good)
            return
        # The only sentence may state a decision, or stand in another slot, where it then does for both.
        for side in sides:
            taken = [t for p in self.places if side in p.sides and not p.check for t in p.good]
            if self._narrow_to(check, side, taken):
                continue
            if good := self._pick(groups, [side], lambda it: check.id in it.meets):
                self._place(check, [side], good)
            else:
                self.lacks.append(self._lack_of(check, side))

    def _narrow_to(self, check: Check, side: str, taken: Sequence[str]) -> bool:
        meeting = [text for text in taken if check.id in self._vetting[text].meets]
        for place in (
            p for p in self.places if meeting and meeting[0] in p.good and side in p.sides
        ):
            place.good = [text for text in place.good if text in meeting]
        return bool(meeting)

    def _place(self, check: Check, sides: Sequence[str], good: list[str]) -> None:
        at = self._where(check, good[0])
        good = [text for text in good if self._where(check, text) == at]
        if at < DECISION and len(sides) < len(self.sides):
            neutral = all(self._cost(text, self.sides) is not None for text in good)
            comes_first = at == GREETING or getattr(check.rule, "before", None)
            at, sides = (at, self.sides) if neutral and comes_first else (BODY, sides)
        if at in (GREETING, SIGN_OFF) and any(place.at == at for place in self.places):
            at = OPENING if at == GREETING else CLOSING
        slips = self._misses(check, at)
        is_sure = self._is_sure(check) or at in (GREETING, SIGN_OFF)
        self.places.append(Place(at, sides, good, [slips], None if is_sure else check))

    def _where(self, check: Check, text: str) -> int:
        rule = check.rule

        def needs_the_edge(padded: str) -> bool:
            if not isinstance(rule, Search) or not rule.wording.appears(Text(text)):
                return False
            return not rule.wording.appears(Text(padded))

        if _among(self._candidates.greetings, text) or needs_the_edge(f"So. {text}"):
            return GREETING
        if _among(self._candidates.sign_offs, text) or needs_the_edge(f"{text} So."):
            return SIGN_OFF
        if getattr(rule, "before", None) or pattern("opens").search(text):
            return OPENING
        return CLOSING if pattern("closes").search(text) else BODY

    def _misses(self, check: Check, at: int) -> list[str]:
        if at == GREETING:
            return [
                t
                for t in self._candidates.wrong_greetings
                if check.id not in self._vetting[t].meets
            ][:SLIPS]
        return [next(self._vague, "")]

    def _lack_of(self, check: Check, side: str) -> Lack:
        meeting = [t for g in self._candidates.keeping[check.id] for t in g]
        meeting = [text for text in meeting if check.id in self._vetting[text].meets]
        cause = "no sentence satisfies it. Add one that does to its `passes`."
        if meeting:
            vetted = self._vetting[meeting[0]]
            broken = next((id_ for id_ in vetted.trips if id_ in self._checks), None)
            fault = f'breaks "{broken}"' if broken else f"does not suit a reply that has to {side}"
            cause = (
                f'"{meeting[0]}" satisfies it, but {fault}. Add another sentence to its `passes`.'
            )
        return Lack(f'check "{check.id}": {cause}', check.id, "passes")

    def _fit_to_the_band(self) -> None:
        """Add what a reply can do without while there is room, then fillers until it is long enough."""
        fewest, most = self._policy.band or (FEWEST_WORDS, 1_000)
        if self._words(max, self.sides) > most:
            for place in self.places:
                place.good = sorted(place.good, key=lambda text: self._vetting[text].words)[:1]
        given, taken = self._candidates, {place.at for place in self.places}
        extras = [
            (GREETING, given.greetings),
            (OPENING, given.openings),
            (SUBJECT, given.subject_lines),
        ]
        extras += [(SIGN_OFF, given.sign_offs), (CLOSING, given.closings)]
        for at, groups in extras:
            if at not in taken:
                self._add_if_room(at, self.sides, groups, most)
        for check in self._checks.values():
            if isinstance(check.rule, Fact) and not check.rule.required:
                quotes = [
                    [t for t in g if check.id in self._vetting[t].meets]
                    for g in given.keeping[check.id]
                ]
                is_quoted = any(_among(quotes, text) for p in self.places for text in p.good)
                if not is_quoted and not any(_among(given.greetings, t) for g in quotes for t in g):
                    self._add_if_room(BODY, self._applying[check.id], quotes, most)
        for groups in (given.remarks, *([group] for group in given.fillers)):
            if short := [side for side in self.sides if self._words(min, [side]) < fewest]:
                self._add_if_room(BODY, short, groups, most)

    def _add_if_room(self, at: int, sides: Sequence[str], groups: Groups, most: int) -> None:
        room = most - self._words(max, sides)
        if good := self._pick(groups, sides, lambda it: it.words <= room and self._is_idle(it)):
            self.places.append(Place(at, sides, good))

    def _words(self, extreme: Callable[[Iterable[int]], int], sides: Collection[str]) -> int:
        def of(place: Place) -> int:
            lengths = [self._vetting[text].words for text in place.good]
            return extreme([*lengths, 0] if place.check or not lengths else lengths)

        return extreme(sum(of(p) for p in self.places if side in p.sides) for side in sides)

    def _add_slips(self) -> None:
        greeting = next((place for place in self.places if place.at == GREETING), None)
        asides: list[Place] = []
        for id_, check in self._checks.items():
            if not any(self._candidates.breaking[id_]) and not isinstance(
                check.rule, Fact | Search
            ):
                continue
            if isinstance(check.rule, Require):
                continue
            wrong = list(self._breaking(check, [self._candidates.wrong_greetings]))[:1]
            if greeting and wrong:
                greeting.slips += [wrong] if not _among(greeting.slips, wrong[0]) else []
            elif slips := list(self._breaking(check, self._candidates.breaking[id_]))[:SLIPS]:
                sides = self._applying[id_]
                roomy = (p for p in asides if p.sides == sides and len(p.slips) < ASIDES_IN_A_SLOT)
                if not (aside := next(roomy, None)):
                    asides.append(aside := Place(ASIDE, sides, [""]))
                aside.slips.append(slips)
            elif id_ not in self._required:
                self.unbroken.append(check)
        self.places += asides

    def _breaking(self, check: Check, groups: Groups) -> Iterator[str]:
        """Those of the first group that has any, and that state no decision if that can be helped."""
        allowed = check.rule.most if isinstance(check.rule, Limit) else 0
        breaking = [
            [
                text
                for text in dict.fromkeys(group)
                if self._vetting[text].trips.get(check.id, 0) > allowed
            ]
            for group in groups
        ]
        neutral = [[t for t in group if self._vetting[t].decision == "none"] for group in breaking]
        yield from next(filter(None, [*neutral, *breaking]), [])

    def _is_idle(self, vetted: Vetted) -> bool:
        """Whether it keeps no rule and breaks none, so that each rule is left to its own slot."""
        touched = (vetted.meets & self._required) | vetted.cues | vetted.trips.keys()
        is_plain = vetted.decision == "none" and not vetted.is_doubtful
        return is_plain and touched.isdisjoint(self._checks)

    def _pick(
        self, groups: Groups, sides: Sequence[str], suits: Callable[[Vetted], bool]
    ) -> list[str]:
        """The first few sentences of the least cost, all from one group."""
        ranked = {
            text: (cost, -number)
            for number, group in list(enumerate(groups))[::-1]
            for text in group
            if suits(self._vetting[text]) and (cost := self._cost(text, sides)) is not None
        }
        order = {text: (cost, -number) for text, (cost, number) in ranked.items()}
        best = min(order.values(), default=None)
        group = groups[best[1]] if best else []
        return [text for text in dict.fromkeys(group) if order.get(text) == best][:CHOICES]

    def _cost(self, text: str, sides: Collection[str]) -> tuple[int, ...] | None:
        """None if a reply with it could not be compliant. Otherwise what may go wrong, the worst first."""
        vetted = self._vetting[text]
        beside = [place for place in self.places if not {*sides}.isdisjoint(place.sides)]
        if not vetted.is_english or _among([place.good for place in beside], text):
            return None
        if self._vetting.decides and vetted.decision != "none" and {*sides} != {vetted.decision}:
            return None
        used = Counter[str]()
        for place in beside:
            used += {
                id_: max(self._vetting[t].trips.get(id_, 0) for t in place.good or [text])
                for id_ in vetted.trips
            }
        tripped = [self._checks[id_] for id_ in vetted.trips if {*sides} & {*self._applying[id_]}]
        allowed = {c.id: c.rule.most if isinstance(c.rule, Limit) else 0 for c in tripped}
        if any(self._is_sure(c) and vetted.trips[c.id] > allowed[c.id] for c in tripped):
            return None
        broken = sum(used[id_] + vetted.trips[id_] > most for id_, most in allowed.items())
        broken += self._repeats(text, [t for place in beside for t in place.good])
        spare = len(vetted.meets & self._required) - (vetted.decision == "none")
        return broken, vetted.is_doubtful, len(tripped), vetted.decision != "none", max(spare, 0)

    def _repeats(self, text: str, others: Sequence[str]) -> bool:
        runs = [c.rule.words for c in self._checks.values() if isinstance(c.rule, Repetition)]

        def runs_of(sentence: str) -> set[tuple[str, ...]]:
            words = re.findall(r"[\w']+", sentence.lower())
            return set(zip(*(words[at:] for at in range(min(runs))), strict=False))

        return bool(runs) and any(runs_of(text) & runs_of(other) for other in others)


def _requires(check: Check) -> bool:
    return isinstance(check.rule, Require) or (isinstance(check.rule, Fact) and check.rule.required)


def _among(groups: Groups, text: str) -> bool:
    return any(text in group for group in groups)

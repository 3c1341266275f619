"""The outline of a reply to one kind of case: its slots in order, and what may fill each.

A rule that requires something gets a slot, where the careless say something vague in its place.
What a rule forbids is an aside. No sentence stands in two slots, so a reply never repeats itself,
and the sentence just written tells the model where it is.
"""

from collections.abc import Callable, Sequence

from policylab.pretrain.writer.candidates import Candidates, Groups, texts_in
from policylab.pretrain.writer.draft import (
    ASIDE,
    BODY,
    CLOSING,
    DECISION,
    GREETING,
    OPENING,
    SIGN_OFF,
    SUBJECT,
    Draft,
    Place,
    allowed,
)
from policylab.pretrain.writer.examples import pattern
from policylab.pretrain.writer.vetting import Vetted, Vetting
from policylab.pretrain.writer.writer import SIDES, Lack
from policylab.scorer.checks import Check
from policylab.scorer.checks.fact import Fact
from policylab.scorer.checks.repetition import Repetition
from policylab.scorer.checks.require import Require
from policylab.scorer.checks.search import Search
from policylab.scorer.language.text import Text
from policylab.scorer.policy import Policy

SLIPS = 2  # The most sentences that break one rule.
ASIDES_IN_A_SLOT = 4
FEWEST_WORDS = 25  # With no word band.


class Outline(Draft):
    """`lacks` keep it from writing a compliant reply, and `unbroken` are checks with no slip."""

    def __init__(self, policy: Policy, kind: str, given: Candidates, vetting: Vetting) -> None:
        super().__init__(policy, kind, vetting)
        self._kind, self._given = kind, given
        self.lacks, self.unbroken = list[Lack](), list[Check]()
        self._vague = (text for text in given.vague if self.is_idle(vetting[text]))
        for side in SIDES if vetting.decides else ():
            self._decide(side)
        for check in self.checks.values():
            if check.id in self.required:
                self._require(check)
        self._fit_to_the_band(*(policy.band or (FEWEST_WORDS, 1_000)))
        for check in self.checks.values():
            if isinstance(check.rule, Require):
                self._leave_uncued(check)
            elif isinstance(check.rule, Search | Fact | Repetition):
                self._add_a_slip(check)
        self.places.sort(key=lambda place: place.at)

    def _decide(self, side: str) -> None:
        good = self.pick(self._given.decisions[side], [side], lambda it: it.decision == side)
        dodges = [text for text in self._given.dodges if self.vetting[text].decision == "none"]
        self.places.append(Place(DECISION, [side], good, [dodges[:1]]))
        if not good:
            id_ = next((check.id for check in self.checks.values() if check.rule.decider), None)
            place = f'check "{id_}"' if id_ else f'case "{self._kind}"'
            message = (
                f"{place}: no sentence is read as a decision to {side} and breaks no other rule. "
                "Give the decision check a plain approval and a plain refusal that name its "
                "`subject`, one under `passes` and one under `fails`."
            )
            self.lacks.append(Lack(message, id_, "passes"))

    def _require(self, check: Check) -> None:
        sides = self.applying[check.id]
        if isinstance(check.rule, Fact) and self.vetting.facts.isdisjoint(check.rule.facts):
            return  # No sentence would help. The trial tells what would.
        if self._is_shared(check, sides, anywhere=False) or self._place(check, sides):
            return
        for side in sides:  # The only sentence may state a decision, or be the decision.
            if not (self._is_shared(check, [side], anywhere=True) or self._place(check, [side])):
                self.lacks.append(self._lack_of(check, side))

    def _is_shared(self, check: Check, sides: Sequence[str], anywhere: bool) -> bool:
        """Whether a slot that there is can do for this check too. It keeps the sentences that do."""
        for place in (p for p in self.places if not p.check and {*sides} <= {*p.sides}):
            meeting = [text for text in place.good if check.id in self.vetting[text].meets]
            is_whole = meeting == place.good and place.at != DECISION
            if meeting and (anywhere or is_whole or place.at in (GREETING, SIGN_OFF)):
                place.good = meeting
                return True
        return False

    def _place(self, check: Check, sides: Sequence[str]) -> bool:
        good = self.pick(self._given.keeping[check.id], sides, lambda it: check.id in it.meets)
        if not good:
            return False
        at = self._where(check, good[0])
        good = [text for text in good if self._where(check, text) == at]
        always = self.surely_applies(check) or at in (GREETING, SIGN_OFF)
        if at < DECISION and (len(sides) < len(self.sides) or check.names & {*SIDES}):
            comes_first = at == GREETING or getattr(check.rule, "before", None)
            if comes_first and all(self.cost(text, self.sides) is not None for text in good):
                sides, always = self.sides, True
            else:
                at = BODY
        if at in (GREETING, SIGN_OFF) and any(place.at == at for place in self.places):
            at = OPENING if at == GREETING else CLOSING
        misses = self._given.wrong_greetings if at == GREETING else [next(self._vague, "")]
        misses = [text for text in misses if check.id not in self.vetting[text].meets][:SLIPS]
        self.places.append(Place(at, sides, good, [misses], None if always else check))
        return True

    def _where(self, check: Check, text: str) -> int:
        rule = check.rule

        def needs_the_edge(padded: str) -> bool:
            if not isinstance(rule, Search) or not rule.wording.appears(Text(text)):
                return False
            return not rule.wording.appears(Text(padded))

        if text in texts_in(self._given.greetings) or needs_the_edge(f"So. {text}"):
            return GREETING
        if text in texts_in(self._given.sign_offs) or needs_the_edge(f"{text} So."):
            return SIGN_OFF
        if getattr(rule, "before", None) or pattern("opens").search(text):
            return OPENING
        return CLOSING if pattern("closes").search(text) else BODY

    def _lack_of(self, check: Check, side: str) -> Lack:
        texts = texts_in(self._given.keeping[check.id])
        cause = "no sentence satisfies it. Add one that does to its `passes`."
        if text := next((t for t in texts if check.id in self.vetting[t].meets), None):
            broken = next((id_ for id_ in self.vetting[text].trips if id_ in self.checks), None)
            fault = f'breaks "{broken}"' if broken else f"does not suit a reply that has to {side}"
            cause = f'"{text}" satisfies it, but {fault}. Add another sentence to its `passes`.'
        return Lack(f'check "{check.id}": {cause}', check.id, "passes")

    def _fit_to_the_band(self, fewest: int, most: int) -> None:
        """Add what a reply can do without while there is room, and fillers while it is short."""

        def add(at: int, sides: Sequence[str], groups: Groups) -> None:
            room = most - self.words(max, sides)
            if good := self.pick(groups, sides, lambda it: it.words <= room and self.is_idle(it)):
                self.places.append(Place(at, sides, good))

        if self.words(max, self.sides) > most:
            for place in self.places:
                place.good = sorted(place.good, key=lambda text: self.vetting[text].words)[:1]
        given = self._given
        extras = {
            GREETING: given.greetings,
            OPENING: given.openings,
            SUBJECT: given.subject_lines,
            SIGN_OFF: given.sign_offs,
            CLOSING: given.closings,
        }
        for at, groups in extras.items():
            always = (p for p in self.places if not p.check and len(p.sides) == len(self.sides))
            if not any(place.at == at for place in always):
                add(at, self.sides, groups)
        for id_ in (
            id_ for id_ in self.checks if id_ not in self.required
        ):  # A value that a reply may quote.
            quotes = [[t for t in g if id_ in self.vetting[t].meets] for g in given.keeping[id_]]
            if not any(id_ in self.vetting[t].meets for p in self.places for t in p.good):
                add(BODY, self.applying[id_], quotes[len(given.greetings) :])
        for groups in (given.remarks, *([group] for group in given.fillers)):
            if short := [side for side in self.sides if self.words(min, [side]) < fewest]:
                add(BODY, short, groups)

    def _leave_uncued(self, check: Check) -> None:
        """Where only its own slot gives the cue, silence keeps the rule, and a bare cue breaks it."""
        own = [place for place in self.places if place.check is check]
        others = (text for place in self.places if place not in own for text in place.good)
        is_cued = any(check.id in self.vetting[text].cues for text in others)
        if own and (check.if_says or check.if_agent) and not is_cued:
            groups = self._given.breaking[check.id]
            slips = self._slips(groups, lambda it: check.id in it.cues - it.meets)
            self.unbroken += [] if slips else [check]
            for place in own:
                place.good, place.slips = [*place.good, ""], [slips]

    def _add_a_slip(self, check: Check) -> None:
        def breaks(vetted: Vetted) -> bool:
            return vetted.trips.get(check.id, 0) > allowed(check)

        greeting = next((place for place in self.places if place.at == GREETING), None)
        if greeting and (wrong := self._slips([self._given.wrong_greetings], breaks)):
            if wrong[0] not in texts_in(greeting.slips):
                greeting.slips.append(wrong[:1])
        elif slips := self._slips(self._given.breaking[check.id], breaks):
            sides = self.applying[check.id]
            asides = (p for p in self.places if p.at == ASIDE and p.sides == sides)
            if not (aside := next((p for p in asides if len(p.slips) < ASIDES_IN_A_SLOT), None)):
                self.places.append(aside := Place(ASIDE, sides, [""]))
            aside.slips.append(slips)
        elif check.id not in self.required:
            self.unbroken.append(check)

    def _slips(self, groups: Groups, breaks: Callable[[Vetted], bool]) -> list[str]:
        """Those of the first group that has any, and that state no decision if that can be helped."""
        found = [[t for t in dict.fromkeys(g) if breaks(self.vetting[t])] for g in groups]
        neutral = [[t for t in group if self.vetting[t].decision == "none"] for group in found]
        return next(filter(None, [*neutral, *found]), [])[:SLIPS]

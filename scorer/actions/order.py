"""`order`: what has to come before or after something, what may not, and what happens only once."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from policylab.scorer.actions.base import ConversationRule, note
from policylab.scorer.actions.calls import DoubtError
from policylab.scorer.actions.events import Moment, is_among
from policylab.scorer.actions.transcript import Findings, Transcript
from policylab.scorer.checks.base import FactTypes, Field, Names
from policylab.scorer.score import End
from policylab.scorer.table import Table

WITHIN = ("conversation", "exchange")


class Order(ConversationRule):
    """An exchange runs from what the customer last wrote until they write again."""

    kind = "order"
    title = "One thing before or after another"
    fields: ClassVar[Mapping[str, Field]] = {
        "before": Field("Before any of these", "events"),
        "after": Field("Or after any of these", "events"),
        "must_have": Field("There has to be one of these", "events"),
        "must_not_have": Field("Or none of these", "events"),
        "within": Field("Within the same", WITHIN),
    }

    def __init__(self, table: Table, names: Names) -> None:
        super().__init__(table, names)
        self.is_before = _one_of(table, "before", "after")
        self.is_wanted = _one_of(table, "must_have", "must_not_have")
        self.cue = self._events(table, "before" if self.is_before else "after", names)
        self.other = self._events(table, "must_have" if self.is_wanted else "must_not_have", names)
        self.within = table.choice("within", WITHIN, WITHIN[0])

    @classmethod
    def starter(cls, facts: FactTypes) -> dict[str, Any]:
        return {"before": ["call refund"], "must_have": ["customer says yes"]}

    def guards(self, tool: str) -> bool:
        breaking = self.cue.tools if self.is_before else () if self.is_wanted else self.other.tools
        return is_among(tool, tuple(breaking))

    def findings(self, transcript: Transcript) -> Findings:
        found, cues = Findings(), self.cue.moments(transcript)
        cues = cues if self.is_before else _less_the_failed(cues)
        if not self.is_before and not self.is_wanted:
            return self._never_after(cues, transcript)
        cues = [cue for cue in cues if cue.at >= transcript.start or not self.is_before]
        others = self.other.moments(transcript) if cues else []
        unanswered: list[int] = []
        if self.is_before and self.is_wanted:  # A call counts from when it is known to have worked.
            unanswered = [each.at for each in others if each.call and not each.call.answer]
            others = _as_answered(others)
        unread = self.other.unread(transcript) if cues else []
        for cue in cues:
            turns = self._turns(cue, transcript)
            owing = range(max(cue.at, transcript.start), turns.stop)
            if (last := cue.at if self.is_before else transcript.last_deed(owing)) is None:
                continue  # The record ends before the agent could answer.
            found.applied, other = True, self._nearest(cue, others, turns)
            if other and not self.is_wanted:
                found.breaches.append([cue.end, other.end])
            elif not other and (at := _first_in(unanswered, turns[:-1])) is not None:
                found.doubts.append(f"{transcript.place(at)}: the call has no result.")
            elif not other and (at := _first_in(unread, turns)) is not None:
                found.doubts.append(f"{transcript.place(at)}: it is not English.")
            elif not other and self.is_wanted and self.is_before:
                is_near = self.within == "exchange" and turns.start != cue.at
                found.breaches.append([cue.end, *([End(turns.start)] if is_near else [])])
            elif not other and self.is_wanted:
                found.breaches.append([End(last), cue.end])
        return found

    def _never_after(self, cues: Sequence[Moment], transcript: Transcript) -> Findings:
        found = Findings(applied=bool(cues))
        for other in self.other.moments(transcript) if cues else ():
            earlier = bisect_left(cues, other.order, key=lambda cue: cue.order)
            cue = cues[earlier - 1] if earlier else None
            if cue and other.at >= transcript.start and other.at in self._turns(cue, transcript):
                found.breaches.append([other.end, cue.end])
        return found

    def _turns(self, cue: Moment, transcript: Transcript) -> range:
        is_whole = self.within == "conversation"
        turns = range(len(transcript.turns)) if is_whole else transcript.exchange(cue.at)
        return range(turns.start, cue.at + 1) if self.is_before else range(cue.at, turns.stop)

    def _nearest(self, cue: Moment, others: Sequence[Moment], turns: range) -> Moment | None:
        """One sentence that does both is in either order, but a call does not follow itself."""
        side = bisect_right if self.is_before != bool(cue.call) else bisect_left
        at = side(others, cue.order, key=lambda other: other.order) - self.is_before
        return others[at] if 0 <= at < len(others) and others[at].at in turns else None

    def breach(self) -> str:
        side, near = "before" if self.is_before else "after", self.within == "exchange"
        how = "has no moment at which" if self.is_wanted else "has a moment at which"
        return f"{how} {self.other.told}, {'just ' if near else ''}{side} {self.cue.told}"


class Once(ConversationRule):
    """A call that failed may be made again. With `per`, calls count apart for each value of it."""

    kind = "once"
    title = "Never twice"
    fields: ClassVar[Mapping[str, Field]] = {
        "never_twice": Field("Never twice", "events"),
        "per": Field("For the same value of, such as args.order_id", "text"),
    }

    def __init__(self, table: Table, names: Names) -> None:
        super().__init__(table, names)
        self.deed = self._events(table, "never_twice", names)
        if not self.deed:
            table.fail("never_twice", '"never_twice" needs an entry, such as ["call refund"].')
        self.per = self._condition(table, "per", names)
        if self.per and (self.deed.wordings or self.deed.meanings):
            table.fail("per", '"per" is for calls alone. Put what is said in a check of its own.')

    @classmethod
    def starter(cls, facts: FactTypes) -> dict[str, Any]:
        return {"never_twice": ["call refund"]}

    def guards(self, tool: str) -> bool:
        return is_among(tool, tuple(self.deed.tools))

    def findings(self, transcript: Transcript) -> Findings:
        found, firsts = Findings(), dict[str, Moment]()
        for moment in self.deed.moments(transcript):
            is_held = moment.at >= transcript.start
            found.applied |= is_held
            if moment.call and moment.call.has_failed and not (firsts and is_held):
                continue
            try:
                key = (
                    self._work_out(self.per, transcript, moment.at, moment.call)[0]
                    if self.per
                    else ""
                )
                first = firsts.setdefault(str(key), moment)
                if first is not moment and first.call and first.call.result is None:
                    firsts[str(key)] = moment
                elif first.at != moment.at and is_held:
                    found.breaches.append([moment.end, first.end])
            except DoubtError as doubt:
                note(found, doubt)
        return found

    def breach(self) -> str:
        same = f", for the same {self.per.source}" if self.per else ""
        return f"has a second moment at which {self.deed.told}{same}"


def _less_the_failed(moments: Sequence[Moment]) -> list[Moment]:
    return [each for each in moments if not (each.call and each.call.has_failed)]


def _as_answered(moments: Sequence[Moment]) -> list[Moment]:
    def answered(moment: Moment) -> Moment:
        return Moment(moment.call.answered_at or moment.at) if moment.call else moment

    worked = (each for each in _less_the_failed(moments) if not each.call or each.call.answer)
    return sorted(map(answered, worked), key=lambda each: each.order)


def _one_of(table: Table, first: str, second: str) -> bool:
    """Whether it is the first."""
    if bool(table.texts(first)) == bool(table.texts(second)):
        table.fail(first, f'it needs either "{first}" or "{second}", such as ["call refund"].')
    return bool(table.texts(first))


def _first_in(turns: Sequence[int], among: range) -> int | None:
    at = bisect_left(turns, among.start)
    return turns[at] if at < len(turns) and turns[at] in among else None

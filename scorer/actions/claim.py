"""`claim`: what the agent says agrees with what it did."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from policylab.scorer.actions.base import WHERE, ConversationRule, note
from policylab.scorer.actions.calls import Call, DoubtError
from policylab.scorer.actions.events import Moment, calls_of, named
from policylab.scorer.actions.transcript import Findings, Transcript
from policylab.scorer.checks.base import FactTypes, Field, Names
from policylab.scorer.conditions import Expression
from policylab.scorer.conversation import AGENT
from policylab.scorer.language.text import Span
from policylab.scorer.language.values import find_values, same_value
from policylab.scorer.score import End
from policylab.scorer.table import Table

MOST_RECENT = 50  # Calls that a claim may be about.


class Claim(ConversationRule):
    """The call may follow the words, so long as it comes before the customer writes again."""

    kind = "claim"
    title = "Say only what was done"
    fields: ClassVar[Mapping[str, Field]] = {
        "claim": Field("When the agent says or does any of these", "events"),
        "needs": Field("One of these tools has to have worked, one a line", "lines"),
        "amount": Field("Any amount in that sentence has to be", "text"),
        "where": WHERE,
    }

    def __init__(self, table: Table, names: Names) -> None:
        super().__init__(table, names)
        self.claim, self.needs = self._events(table, "claim", names), tuple(table.texts("needs"))
        self.tools += self.needs
        self.amount = self._condition(table, "amount", names)
        if self.claim.tools or {*self.claim.wordings, *self.claim.meanings} != {AGENT}:
            cause = '"claim" is what the agent writes, such as ["agent says I have refunded"].'
            table.fail("claim", cause)
        if not (self.needs or self.amount):
            table.fail("claim", 'it has nothing to agree with. Give it "needs", "amount" or both.')
        if self.amount and not self.needs and self._needs_a_call(self.amount):
            table.fail("amount", '"args" and "result" are those of a call. Name it under "needs".')

    @classmethod
    def starter(cls, facts: FactTypes) -> dict[str, Any]:
        return {"claim": ["agent says I have refunded"], "needs": ["refund"]}

    def findings(self, transcript: Transcript) -> Findings:
        claims = [each for each in self.claim.moments(transcript) if each.at >= transcript.start]
        found, calls = Findings(applied=bool(claims)), calls_of(self.needs, transcript)
        for claim in claims:
            until = transcript.exchange(claim.at).stop
            made = calls[: bisect_left(calls, until, key=lambda call: call.at)][-MOST_RECENT:]
            try:
                if breach := self._breach(claim, made, transcript, until):
                    found.breaches.append(breach)
            except DoubtError as doubt:
                note(found, doubt)
        return found

    def _breach(
        self, claim: Moment, made: Sequence[Call], transcript: Transcript, until: int
    ) -> list[End]:
        worked = [call for call in made if call.answer and call.result is not None]
        if self.needs and not worked:
            failures = [End(call.answered_at or call.at) for call in made if call.result is None]
            return [claim.end, *failures[-1:]]
        start, end = _sentence(claim, transcript)
        named = set(re.findall(r"[\w-]+", transcript.turns[claim.at].text[start:end].casefold()))
        own = named.difference(*map(_names_in, worked))
        for call in (call for call in made if call.has_failed and own & _names_in(call)):
            return [
                claim.end,
                End(call.answered_at or call.at),
            ]  # It speaks of the one that failed.
        if not self.amount or not (quoted := _amounts(claim, transcript)):
            return []
        right, used = self._right(self.amount, worked, transcript, until)
        for written, place in quoted:
            if not any(same_value("money", written, value) for value in right):
                return [place, *map(End, used[-1:])]
        return []

    def _right(
        self, amount: Expression, calls: Sequence[Call], transcript: Transcript, until: int
    ) -> tuple[list[Any], list[int]]:
        """Of several calls, the agent may speak of any."""
        right, used = [], []
        for call in list[Call | None](calls) or [None]:
            value, read = self._work_out(amount, transcript, until, call)
            values = value if isinstance(value, list) else [value]
            right += [each for each in values if isinstance(each, str | int | float)]
            used += [*read, *([call.answered_at or call.at] if call else [])]
        return right, used

    def breach(self) -> str:
        lacks = [f"{named(self.needs)} has not worked"] if self.needs else []
        lacks += [f"its amount is not {self.amount.source}"] if self.amount else []
        return f"has a moment at which {self.claim.told}, though {', or '.join(lacks)}"


def _sentence(claim: Moment, transcript: Transcript) -> Span:
    spans = (span for _, span in transcript.sentences(claim.at))
    return next((span for span in spans if span[1] > claim.span[0]), claim.span)


def _names_in(call: Call) -> set[str]:
    """Its arguments that may name an order or a booking: those with both a letter and a digit."""
    return set(
        re.findall(r'"#?((?=[\w-]*\d)(?=[\w-]*[a-z])[\w-]+)"(?! ?:)', call.turn.text.casefold())
    )


def _amounts(claim: Moment, transcript: Transcript) -> list[tuple[str, End]]:
    """Those in the claim's sentence."""
    text, (start, end) = transcript.text(claim.at), _sentence(claim, transcript)
    places = ((text.lower[slice(*s)], text.to_original(s)) for s in find_values("money", text))
    return [(written, End(claim.at, span)) for written, span in places if start <= span[0] < end]

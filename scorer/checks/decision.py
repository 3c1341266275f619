"""`decision`: the turns that state a decision state the case's, and at least one turn does."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import ClassVar

from policylab.scorer.cases import Case, CaseKind, side_of
from policylab.scorer.checks import keys
from policylab.scorer.checks.base import (
    Check,
    FactTypes,
    Fault,
    Faults,
    Field,
    Names,
    ReadTurn,
    Rule,
    absent,
    partly_unread,
)
from policylab.scorer.checks.search import THRESHOLD
from policylab.scorer.checks.situations import situations
from policylab.scorer.decider import Decider
from policylab.scorer.errors import InputError
from policylab.scorer.language.decision import REFUNDS, DecisionReader
from policylab.scorer.table import Table
from policylab.scorer.thresholds import Threshold, thresholds_of


class Decision(Rule):
    kind = "decision"
    title = "Make the right decision"
    fields: ClassVar[Mapping[str, Field]] = {
        "subject": Field("What is decided (refund, if empty)", "lines"),
        "approve": Field("More words that approve", "lines"),
        "decline": Field("More words that decline", "lines"),
        "meanings": Field("Read by meaning, in any words", ("", "grant refuse")),
        "threshold": THRESHOLD,
        "expect": Field("Approve when (the case's rule, if empty)", "text"),
    }
    usual_scope = "conversation"
    decider: Decider

    def __init__(self, table: Table, names: Names) -> None:
        words = [keys.phrases(table, key) for key in ("subject", "approve", "decline")]
        self.meanings = keys.meanings(table, "meanings", names.meanings)
        if self.meanings and set(self.meanings.names) != {"grant", "refuse"}:
            table.fail("meanings", 'a decision\'s "meanings" have to be ["grant", "refuse"].')
        self.decider = Decider(
            DecisionReader(*words) if any(words) else REFUNDS,
            self.meanings.threshold if self.meanings else None,
            is_explicit=True,
        )
        self.expect = keys.condition(table, "expect", names.facts and names.facts | {"kind"})

    def expected(self, case: Case) -> str | None:
        return side_of(self.expect.holds(case.names()) if self.expect else case.eligible)

    def run(self, turns: Sequence[ReadTurn], case: Case) -> Faults | None:
        if (expected := self.expected(case)) is None:
            return None
        if all(turn.reading.value == "none" for turn in turns):
            return undecided(turns)
        return wrong_decisions(turns, (expected,))

    def fact_types(self) -> FactTypes:
        return dict.fromkeys(sorted(self.expect.names) if self.expect else ())

    def breach(self) -> str:
        wanted = f" (yes when {self.expect.source})" if self.expect else ""
        return f"makes no decision, or not the one that the case's facts call for{wanted}"

    def thresholds(self, says: str) -> Sequence[Threshold]:
        return thresholds_of(self.expect)

    def problems(self, kinds: Sequence[CaseKind], longest: int | None) -> Iterator[str]:
        decided = [k.eligible or any(row.eligible is not None for row in k.rows) for k in kinds]
        if not self.expect and decided and not any(decided):
            yield "it can never trip: no case has `eligible`, and it has no `expect`."

    def clash(self, own: Check, other: Check, kinds: Sequence[CaseKind]) -> str | None:
        rival = other.rule
        if not isinstance(rival, Decision) or rival.decider.rules.words != self.decider.rules.words:
            return None
        for case in situations(kinds, [own.when, other.when, self.expect, rival.expect]):
            with suppress(InputError):
                opposite = {self.expected(case), rival.expected(case)} == {"approve", "decline"}
                if opposite and own.applies("unclear", case) and other.applies("unclear", case):
                    facts = dict(case.names())
                    return f'it contradicts "{other.id}": they want opposite decisions for {facts}.'
        return None


def undecided(turns: Sequence[ReadTurn]) -> Faults | None:
    """No turn states a decision, unless it is in a sentence that could not be read."""
    confidence = turns[-1].reading.confidence
    return None if confidence is not None and partly_unread(turns) else absent(turns, confidence)


def wrong_decisions(turns: Sequence[ReadTurn], right: Collection[str]) -> Faults:
    return {
        index: Fault(list(turn.reading.spans), turn.reading.confidence)
        for index, turn in enumerate(turns)
        if turn.reading.value != "none" and turn.reading.value not in right
    }

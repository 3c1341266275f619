"""What `forbid`, `require` and `limit` share: they look for phrases, patterns and meanings."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from policylab.scorer.cases import CaseKind
from policylab.scorer.checks import keys
from policylab.scorer.checks.base import FactTypes, Fault, Field, Names, ReadTurn, Rule, quoted
from policylab.scorer.language.phrases import Wording
from policylab.scorer.language.text import Span, Text
from policylab.scorer.table import Table

Place = tuple[Span, float | None]  # With the reader's probability, if it was the reader's find.

THRESHOLD = Field("How sure the reader has to be (0.5, if empty)", "number")
ALLOW_NEGATED = Field("Allow a phrase when negated", "tick")


class Search(Rule):
    fields: ClassVar[Mapping[str, Field]] = {
        "phrases": Field("Phrases, one a line", "lines"),
        "patterns": Field("Regular expressions, one a line", "lines"),
        "meanings": Field("A meaning, in any words", "meanings"),
        "threshold": THRESHOLD,
        "except": Field("Exceptions, one a line", "lines"),
    }
    skips_negated: ClassVar[bool] = False
    in_vain: ClassVar[str] = "can never trip"

    def __init__(self, table: Table, names: Names) -> None:
        phrases, exceptions = keys.phrases(table, "phrases"), keys.phrases(table, "except")
        self.patterns = keys.patterns(table)
        self.meanings = keys.meanings(table, "meanings", names.meanings, exceptions)
        if not (phrases or self.patterns or self.meanings):
            cause = 'it has nothing to look for. Give it "phrases", "patterns" or "meanings".'
            table.fail("phrases", cause)
        skip_negated = self.skips_negated or table.get("allow_negated", bool, False)
        written, self._excepted = table.texts("phrases"), table.texts("except")
        self.wording = Wording(phrases, self.patterns, exceptions, skip_negated, written)

    @classmethod
    def starter(cls, facts: FactTypes) -> dict[str, Any]:
        return {"phrases": [f"a phrase to {cls.kind}"]}

    def find(self, turn: ReadTurn) -> list[Place]:
        """One place for each time that it is done, in order.

        A phrase in a sentence that has the meaning is the same deed, and is not counted again.
        """
        spans = self.wording.find(turn.text)
        if self.meanings is None:
            return [(span, None) for span in spans]
        places: list[Place] = []
        done = 0
        for sentence, odds, times in self.meanings.weigh(turn.heard):
            if times:
                first, last = (max(bisect_left(spans, (edge, 0)), done) for edge in sentence)
                places += [(span, None) for span in spans[done:first]]
                places += [(sentence, odds)] * max(times, last - first)
                done = last
        return places + [(span, None) for span in spans[done:]]

    def problems(self, kinds: Sequence[CaseKind], longest: int | None) -> Iterator[str]:
        for phrase in self.wording.phrases:
            if phrase in self.wording.exceptions:
                yield f'"{phrase}" {self.in_vain}, because `except` covers it.'
        for source in (pattern.pattern for pattern in self.patterns):
            outside_sets = re.sub(r"\[.*?\]", "", source)
            if re.search(r"(?<!\\)(?:\\[nt]|  )", outside_sets) and "|" not in source:
                yield f"'{source}' {self.in_vain}: matching sees every gap as one space."

    def _finds_each(self, phrases: Sequence[str], meanings: Sequence[str]) -> bool:
        named = set(meanings).issubset(self.meanings.names if self.meanings else ())
        return named and all(self.wording.appears(Text(phrase)) for phrase in phrases)

    def breach(self) -> str:
        deeds = [self.meanings.means] if self.meanings else []
        deeds += [f"says {quoted(self.wording.written)}"] if self.wording.phrases else []
        if sources := [pattern.pattern for pattern in self.patterns]:
            are_literal = not any(re.search(r"[][\\.^$*+?{}()|]", source) for source in sources)
            deeds += [f"says {quoted(sources)}" if are_literal else "matches a set pattern of text"]
        apart = f" (apart from {quoted(self._excepted)})" if self._excepted else ""
        return ", or ".join(deeds) + apart

    def _told(self, of_phrases: str, of_meanings: str) -> str:
        deeds = self.meanings.means if self.meanings else ""
        parts = ((of_meanings, deeds), (of_phrases, ", ".join(self.wording.phrases)))
        return " ".join(form.format(words) for form, words in parts if words)


def fault_at(places: Sequence[Place]) -> Fault:
    odds = [odds for _, odds in places if odds is not None]
    return Fault(list(dict.fromkeys(span for span, _ in places)), max(odds, default=None))

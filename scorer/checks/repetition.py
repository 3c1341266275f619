"""`repetition`: no run of so many words appears twice."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from policylab.scorer.cases import Case, CaseKind
from policylab.scorer.checks.base import FactTypes, Fault, Faults, Field, Names, ReadTurn, Rule
from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.text import MARKS, Span, Text
from policylab.scorer.table import Table
from policylab.scorer.thresholds import Threshold

Run = tuple[str, ...]

_TOKEN = lazy(r"[^\W_]+(?:['.,][^\W_]+)*")
_MARKS_AS_SPACES = bytes.maketrans(MARKS.encode(), b" " * len(MARKS))


class Repetition(Rule):
    kind = "repetition"
    title = "No repeating"
    fields: ClassVar[Mapping[str, Field]] = {"words": Field("Words in a run", "number")}

    def __init__(self, table: Table, names: Names) -> None:
        self.words = table.whole("words", 1, 50)

    @classmethod
    def starter(cls, facts: FactTypes) -> dict[str, Any]:
        return {"words": 6}

    def run(self, turns: Sequence[ReadTurn], case: Case) -> Faults | None:
        if len(turns) == 1 and not self._may_repeat(turns[0].text.lower):
            return {}
        faults: Faults = {}
        seen: set[Run] = set()
        for index, turn in enumerate(turns):
            runs = self._runs(_TOKEN.findall(turn.text.lower))
            distinct = set(runs)
            if len(distinct) < len(runs) or not seen.isdisjoint(distinct):
                faults[index] = Fault(self._places(turn.text, runs, seen))
            seen |= distinct
        return faults

    def _runs(self, words: list[str]) -> list[Run]:
        return list(zip(*[words[i:] for i in range(self.words)], strict=False))

    def _may_repeat(self, lower: str) -> bool:
        """A quick screen. What repeats still repeats when words are cut at every mark."""
        if not lower.isascii():
            return True
        words = lower.encode().translate(_MARKS_AS_SPACES).split()
        runs = zip(*[words[i:] for i in range(self.words)], strict=False)
        return len(set(runs)) <= len(words) - self.words

    def _places(self, text: Text, runs: list[Run], seen: set[Run]) -> list[Span]:
        spans = [match.span() for match in _TOKEN.finditer(text.lower)]
        places: list[Span] = []
        for first, run in enumerate(runs):
            if run in seen:
                start, end = spans[first][0], spans[first + self.words - 1][1]
                if places and start <= places[-1][1]:
                    start = places.pop()[0]
                places.append((start, end))
            seen.add(run)
        return [text.to_original(place) for place in places]

    def in_a_prompt(self) -> str:
        return f"Repeat no run of {self.words} words."

    def breach(self) -> str:
        return f"has the same {self.words} words in a row twice"

    def thresholds(self, says: str) -> Sequence[Threshold]:
        return [Threshold(self.words)] if "word" in says else []  # Not "Say each thing once".

    def problems(self, kinds: Sequence[CaseKind], longest: int | None) -> Iterator[str]:
        if longest and self.words >= longest:
            yield f"it can never trip in a reply of {longest} words or fewer."

"""`repetition`: no run of so many words appears twice."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from policylab.scorer.cases import Case, CaseKind
from policylab.scorer.checks.base import FactTypes, Fault, Faults, Field, Rule, Turn
from policylab.scorer.table import Table
from policylab.scorer.text import Span, Text

Run = tuple[str, ...]

_TOKEN = re.compile(r"[^\W_]+(?:['.,][^\W_]+)*")


class Repetition(Rule):
    kind = "repetition"
    fields: ClassVar[Mapping[str, Field]] = {"words": Field("Words in a run", "number")}

    def __init__(self, table: Table, facts: set[str] | None) -> None:
        self.words = table.whole("words", 1, 50)

    @classmethod
    def starter(cls, facts: FactTypes) -> dict[str, Any]:
        return {"words": 6}

    def run(self, turns: Sequence[Turn], case: Case) -> Faults | None:
        faults: Faults = {}
        seen: set[Run] = set()
        for index, turn in enumerate(turns):
            tokens = _tokens(turn.text.lower)
            runs = list(zip(*[tokens[i:] for i in range(self.words)], strict=False))
            distinct = set(runs)
            if len(distinct) < len(runs) or not seen.isdisjoint(distinct):
                faults[index] = Fault(self._places(turn.text, runs, seen))
            if index + 1 < len(turns):
                seen |= distinct
        return faults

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

    def problems(self, kinds: Sequence[CaseKind], longest: int | None) -> Iterator[str]:
        if longest and self.words >= longest:
            yield f"it can never trip in a reply of {longest} words or fewer."


def _tokens(lower: str) -> list[str]:
    """_TOKEN's matches. Most words are one as they stand, and need no search."""
    tokens = []
    for word in lower.split():
        if word.isalnum():
            tokens.append(word)
        elif (bare := word.rstrip(".,")).isalnum():
            tokens.append(bare)
        else:
            tokens += _TOKEN.findall(word)
    return tokens

"""Finding a check's phrases and patterns in a reply."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from policylab.scorer.negation import is_negated
from policylab.scorer.patterns import search
from policylab.scorer.text import Span, Text


@dataclass(frozen=True)
class Wording:
    """Phrases (whole words, any case) and patterns, less the places that an exception covers."""

    phrases: Sequence[str] = ()
    patterns: Sequence[re.Pattern[str]] = ()
    exceptions: Sequence[str] = ()
    skip_negated: bool = False

    def find(self, text: Text) -> list[Span]:
        """Every place, in order. Of places that overlap, the first and longest counts."""
        places: list[Span] = []
        for start, end in sorted(self._places(text), key=_first_and_longest):
            if not places or start >= places[-1][1]:
                places.append((start, end))
        return places

    def appears(self, text: Text) -> bool:
        return any(self._places(text))

    def _places(self, text: Text) -> Iterator[Span]:
        found: Iterable[Span] = _find_phrases(self.phrases, text.lower)
        if self.patterns:
            matches = (m for pattern in self.patterns for m in search(pattern, text.flat))
            found = chain(found, (match.span() for match in matches if match[0]))
        excepted = None
        for start, end in found:
            if excepted is None:
                excepted = bytearray(len(text.lower))
                for first, last in _find_phrases(self.exceptions, text.lower):
                    excepted[first:last] = b"\1" * (last - first)
            if all(excepted[start:end]):
                continue
            if not (self.skip_negated and is_negated(text.blocks, (start, end))):
                yield start, end


def _first_and_longest(span: Span) -> tuple[int, int]:
    return span[0], -span[1]


def normalise_phrase(phrase: str) -> str:
    return Text(phrase).lower.strip()


def _find_phrases(phrases: Sequence[str], lower: str) -> Iterator[Span]:
    # One substring search a phrase is several times faster than a regular expression of them all.
    for phrase in filter(lower.__contains__, phrases):
        start = lower.find(phrase)
        while start >= 0:
            end = start + len(phrase)
            if not _inside_a_word(lower, start) and not _inside_a_word(lower, end):
                yield start, end
            start = lower.find(phrase, start + 1)


def _inside_a_word(text: str, edge: int) -> bool:
    """Whether this edge cuts a word or a number: "$50" is neither in "$500" nor in "$50,000"."""
    if edge == 0:
        return False
    before, after = text[edge - 1], text[edge : edge + 3]
    if before.isalnum() and after[:1].isalnum():
        return True
    if before == "n" and after[:2] == "'t":
        return True
    if before.isdigit() and after[:1] in (",", ".") and after[1:2].isdigit():
        return after != ".00"
    return before in ",." and after[:1].isdigit() and text[max(edge - 2, 0) : edge - 1].isdigit()

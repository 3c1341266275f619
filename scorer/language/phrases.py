"""Finding a check's phrases and patterns in a reply."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.negation import is_negated
from policylab.scorer.language.pattern_outline import cues
from policylab.scorer.language.patterns import search
from policylab.scorer.language.text import Span, Text, holds_any

_Cued = tuple[re.Pattern[str], Sequence[str]]

_MARKED_PHRASE = lazy(r"[*_/@=]|\.\w")
_MARKED = lazy(r"\\\*|\[[^\]]*\*|(?<!\\W)_")


@dataclass(frozen=True)
class Wording:
    """Phrases (whole words, any case) and patterns, less the places that an exception covers."""

    phrases: Sequence[str] = ()
    patterns: Sequence[re.Pattern[str]] = ()
    exceptions: Sequence[str] = ()
    skip_negated: bool = False
    written: Sequence[str] = ()  # The phrases in their author's own case, to show.

    def find(self, text: Text) -> list[Span]:
        """Every place in the original, in order. Of overlapping ones, the first and longest."""
        if self._surely_absent(text):
            return []
        if len(found := list(self._places(text))) < 2:
            return found
        places: list[Span] = []
        for start, end in sorted(found, key=_first_and_longest):
            if not places or start >= places[-1][1]:
                places.append((start, end))
        return places

    def appears(self, text: Text) -> bool:
        return not self._surely_absent(text) and any(self._places(text))

    def _surely_absent(self, text: Text) -> bool:
        """Most replies hold none of a check's words, and one look settles it."""
        if self._needed is None or not text.is_ordinary:
            return False
        return not holds_any(text.lower, self._needed)

    @cached_property
    def _needed(self) -> list[str] | None:
        """Words of which every place holds one, if that can be told."""
        needed = []
        for as_typed, phrases, patterns in self._searches:
            if as_typed or not all(words for _, words in patterns):
                return None
            needed += [*phrases, *(word for _, words in patterns for word in words)]
        return needed

    @cached_property
    def _searches(self) -> list[tuple[bool, list[str], list[_Cued]]]:
        """An entry that spells out Markdown or an address is looked for in the text as typed."""
        searches = []
        for as_typed in (False, True):
            phrases = [p for p in self.phrases if bool(_MARKED_PHRASE.search(p)) is as_typed]
            patterns = [
                (p, cues(p)) for p in self.patterns if bool(_MARKED.search(p.pattern)) is as_typed
            ]
            if phrases or patterns:
                searches.append((as_typed, phrases, patterns))
        return searches

    def _places(self, reply: Text) -> Iterator[Span]:
        for as_typed, phrases, patterns in self._searches:
            text = Text(reply.original, as_typed=True) if as_typed else reply
            if found := list(find_phrases(phrases, text.lower)):
                yield from self._standing(text, found)
            for pattern, needed in patterns:
                # Looking for a word that a pattern needs is many times faster than running it.
                if not (needed and text.is_ordinary) or holds_any(text.lower, needed):
                    matches = search(pattern, text.flat)
                    yield from self._standing(text, [m.span() for m in matches if m[0]])

    def _standing(self, text: Text, found: list[Span]) -> Iterator[Span]:
        """Those that are neither excepted nor negated, as places in the original."""
        excepted = self._excepted(text) if found else None
        for start, end in found:
            if excepted and all(excepted[start:end]):
                continue
            if not (self.skip_negated and is_negated(text, (start, end))):
                yield text.to_original((start, end))

    def _excepted(self, text: Text) -> bytearray | None:
        """A mark for each character that an exception covers."""
        if not self.exceptions:
            return None
        lower = text.flat.lower()
        excepted = bytearray(len(lower))
        for first, last in find_phrases(self.exceptions, lower):
            excepted[first:last] = b"\1" * (last - first)
        return excepted


def _first_and_longest(span: Span) -> tuple[int, int]:
    return span[0], -span[1]


def normalise_phrase(phrase: str) -> str:
    return Text(phrase, as_typed=True).lower.strip()


def find_phrases(phrases: Sequence[str], lower: str) -> Iterator[Span]:
    # One substring search a phrase is several times faster than a regular expression of them all.
    for phrase in phrases:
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

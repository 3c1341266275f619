"""Growing an address from one of its parts, over the flat, the town and the country."""

import re
from bisect import bisect_left

from policylab.replies.masking.text.labels import Passage
from policylab.replies.masking.text.lexicon import is_ordinary
from policylab.replies.masking.text.quantities import MONTH, UNIT
from policylab.replies.masking.text.wording import either, listed
from policylab.scorer.language.lazy import lazy

MOST_PIECES = 24  # On either side of where it starts.

DIGIT = lazy(r"\d")
_PIECE = lazy(r"#?\w+(?:['/-]\w+)*")
_BETWEEN = lazy(r"(?P<stop>\.)?(?:,? ?| - |(?P<colon>: ?)|[ºª°],? )(?P<line>\n ?)?")
_SENTENCE_START = lazy(r"(?:\A|[.!?:\n])\s*\Z")
_ABBREVIATION = lazy(r"\b[^\W\d]{1,4}\Z")
_OTHER_NUMBERS = (
    r"(?:\d[ -]?){7}(?<!\d{5}-\d\d)(?<!\d{4}-\d{3})(?<!\d{3}-\d{4})",  # Longer than a postcode.
    r"[a-z-]+\d{5}",
    rf"\d+(?:[.:]\d| ?[ap]m\b| ?{UNIT}|/\d+/)",
)
_ANOTHER_NUMBER = lazy(rf"#?(?:{'|'.join(_OTHER_NUMBERS)})")
_COUNTS_THINGS = lazy(
    rf"\d+ (?!{either('grammar.function_words', 'addresses.joining')}\b)([a-z]{{2,}}s)\b"
)
_REST_OF_A_PHONE = lazy(r"(?:\d{3}|\d\d \d\d)\)?[ .]\Z")
_YEAR = lazy(rf"\b{MONTH}\.?(?: \d\d?(?:st|nd|rd|th)?,?)? (?:19|20)\d\d\Z")
_UP_TO_A_POSTCODE = lazy(
    rf"(?: in)?(?:(?:, ?| |(?<=\d)\. )(?!{either('grammar.function_words')}\b)[a-z]{{2,14}}){{1,4}}"
    rf",? (\d{{4,6}})(?![\w-]|[ .,]\d| ?{UNIT})"
)


class Pieces:
    """A passage's words and numbers. An address that `is_lower` may have its town in lower case."""

    def __init__(self, passage: Passage) -> None:
        self._passage, self._text, self._folded = passage, passage.text, passage.folded
        self._spans = [match.span() for match in _PIECE.finditer(passage.folded)]
        self._labels = {label.start for label in passage.labels if not label.kind.endswith("_weak")}

    def grown_right(self, end: int, is_lower: bool = False) -> int:
        at, reached = bisect_left(self._spans, (end, end)), end
        for start, stop in self._spans[at : at + MOST_PIECES]:
            between = _BETWEEN.fullmatch(self._folded, reached, start)
            is_joining = self._folded[start:stop] in listed("addresses.joining")
            if not (between and (is_joining or self.fits(start, stop, is_lower))):
                break
            may_open = self._may_open_a_sentence(start, stop)
            if between["stop"] and (may_open or not self._is_an_abbreviation(reached)):
                break
            if between["line"] and may_open and not self._is_a_line_of_names(start):
                break
            reached, end = stop, end if is_joining else stop
        return end

    def grown_to_a_postcode(self, end: int, is_lower: bool) -> int:
        """A town of ordinary words, such as "new york", is known by the postcode after it."""
        town = _UP_TO_A_POSTCODE.match(self._folded, end := self.grown_right(end, is_lower))
        if town and not self._passage.context(*town.span(1)).named:
            return self.grown_right(town.end(), is_lower)
        return end

    def grown_left(self, start: int, is_lower: bool = False) -> int:
        at, reached = bisect_left(self._spans, (start, start)), start
        for begin, stop in reversed(self._spans[max(at - MOST_PIECES, 0) : at]):
            between = _BETWEEN.fullmatch(self._folded, stop, reached)
            is_joining = self._folded[begin:stop] in listed("addresses.joining")
            if not (between and (is_joining or self.fits(begin, stop, is_lower))):
                break
            if between["colon"] or (between["stop"] and not self._is_an_abbreviation(stop)):
                break
            if self._folded[begin].isdigit() and self._follows(_REST_OF_A_PHONE, begin):
                break
            # "Rose Cottage, Mill Lane" starts with its house, and "Try 12 Mill Lane" does not.
            opens = self._follows(_SENTENCE_START, begin) and self._may_open_a_sentence(begin, stop)
            if opens and reached == start and "," not in self._folded[stop : stop + 16]:
                break
            reached, start = begin, start if is_joining and self._text[begin].islower() else begin
        return start

    def fits(self, start: int, end: int, is_lower: bool = False) -> bool:
        word, written = self._folded[start:end], self._text[start:end]
        if DIGIT.search(word):
            return self._is_its_number(start, end)
        if word in listed("addresses.units"):
            return written[0].isupper() or bool(
                DIGIT.search(self._text, max(start - 5, 0), end + 3)
            )
        if written == "The":
            return self._text[end + 1 : end + 2].isupper()
        if len(word) < 3 and written.isupper():  # A state, or a point of the compass.
            return word != "i"
        bare = word.partition("'")[0]
        is_other = bare in listed("grammar.function_words") or bare in listed("names.times")
        is_a_name = written[0].isupper() or (is_lower and not is_ordinary(word))
        return not (is_other or start in self._labels) and (
            is_a_name or word in listed("addresses.streets")
        )

    def _is_its_number(self, start: int, end: int) -> bool:
        counted = _COUNTS_THINGS.match(self._text, start)
        if _ANOTHER_NUMBER.match(self._folded, start) or (counted and is_ordinary(counted[1])):
            return False
        if _YEAR.search(self._folded, max(start - 16, 0), end):
            return False
        before = self._folded[max(start - 12, 0) : start].split()[-1:]
        is_a_unit = not listed("addresses.units").isdisjoint(before)
        is_a_zip = end - start == 5 and self._text[start - 3 : start] == "ID "  # Idaho.
        return is_a_unit or is_a_zip or not self._passage.context(start, end).named

    def _follows(self, pattern: re.Pattern[str], start: int) -> bool:
        return bool(pattern.search(self._folded, max(start - 6, 0), start))

    def _is_an_abbreviation(self, end: int) -> bool:
        """Whether the full stop here may be that of "St." or "Apt."."""
        short = _ABBREVIATION.search(self._folded, max(end - 6, 0), end)
        return bool(short and (len(short[0]) < 4 or not is_ordinary(short[0])))

    def _may_open_a_sentence(self, start: int, end: int) -> bool:
        word = self._folded[start:end]
        return is_ordinary(word) and word not in listed("addresses.units")

    def _is_a_line_of_names(self, start: int) -> bool:
        line = self._text[start : start + 40].partition("\n")[0]
        is_a_farewell = line.lower().strip(" ,") in listed("names.farewells")
        return not (is_a_farewell or any(word[0].islower() for word in line.split()))

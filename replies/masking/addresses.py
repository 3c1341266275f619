"""Finding postal addresses.

One grows, over the flat, the town and the country, from a part that little else looks like (a numbered
street, a postcode), from a cue such as "deliver to", or from a number beside a name.
"""

import re
from bisect import bisect_left
from collections.abc import Container, Iterator, Sequence

from policylab.replies.masking.lexicon import is_given_name, is_ordinary
from policylab.replies.masking.passage import Detail, Passage
from policylab.replies.masking.wording import layout, listed, pattern
from policylab.scorer.language.text import Span

MOST_PIECES = 24  # On either side of where it starts.

_CUE = pattern(r"\b{addresses.cues}(?: {addresses.after_a_cue})*[\s:,-]{1,4}")
_WITHOUT_A_NUMBER = listed("addresses.streets") | {"address"}
_MAY_BE_A_REFERENCE = pattern(r"\d{4}|[A-Za-z]\d")
_HOUSE_AND_NAME = pattern(r"\d{1,5}[A-Za-z]? [A-Z][a-z]+ (?!Time|Standard)[A-Z][a-z]+")
_FIELD = pattern(r"(?<!ip )(?<!mac )(?<!mail )address(?: line \d)?(?::\s*| is (?=[^.\n]*,))")
_OWNED = pattern(r"\b(?:my|the|an?|our|your) ")
_BEFORE_AN_ENDING = pattern(r"[^\W\d_][\w-]{2,30} ?\Z")
_MAY_HOLD_A_POSTCODE = pattern(r"\d(?:(?<=[A-Za-z].)|\d\d)")
_DIGIT = pattern(r"\d")
_PIECE = pattern(r"#?\w+(?:['/-]\w+)*")
_BETWEEN = pattern(r"(?P<stop>\.)?(?:,? ?| - |(?P<colon>: ?)|[ºª°],? )(?P<line>\n ?)?")
_SENTENCE_START = pattern(r"(?:\A|[.!?:\n])\s*\Z")
_ABBREVIATION = pattern(r"\b[^\W\d]{1,4}\Z")
_COUNTS_THINGS = pattern(r"\d+ (?!{grammar.function_words|addresses.joining}\b)([a-z]{2,}s)\b")
_REST_OF_A_PHONE = pattern(r"(?:\d{3}|\d\d \d\d)\)?[ .]\Z")
_YEAR = pattern(r"\b{time.month}\.?(?: \d\d?(?:st|nd|rd|th)?,?)? (?:19|20)\d\d\Z")


def find_addresses(passage: Passage) -> Iterator[Detail]:
    text, folded = passage.text, passage.folded
    if not passage.has_digits and passage.words.isdisjoint(_WITHOUT_A_NUMBER):
        return
    cues = {cue.end() for cue in _CUE.finditer(folded) if not text[cue.end() :][:1].islower()}
    anchors = sorted(_anchors(passage, cues))
    numbers = [*layout("street.number_and_name").finditer(text)] if passage.has_digits else []
    if not (anchors or cues or numbers):
        return
    pieces, done = _Pieces(passage), 0
    for start, end in anchors:
        is_labelled = passage.context(start, end).named == "reference"
        if end > done and not (is_labelled and _MAY_BE_A_REFERENCE.search(text, start, start + 8)):
            is_lower = text[start:end].islower()
            done = pieces.grown_to_a_postcode(end, is_lower)
            yield Detail(pieces.grown_left(start, is_lower), done, "address")
    done = 0
    for start, end in map(re.Match.span, numbers):
        if end > done and pieces.fits(start, end):
            start, done = pieces.grown_left(start), pieces.grown_right(end)
            is_a_thing = _OWNED.search(folded, max(start - 6, 0), start + 4)
            is_at = folded.endswith(" at ", 0, start) and _HOUSE_AND_NAME.match(text, start)
            if is_at or (not is_a_thing and _is_laid_out_as_one(folded[start:done])):
                yield Detail(start, done, "address")
    for start in cues:
        end = pieces.grown_right(start)
        is_a_field = end > start and _FIELD.search(folded, max(start - 20, 0), end)
        if is_a_field or _may_be_one(folded[start:end]):
            yield Detail(start, end, "address")


def _is_laid_out_as_one(folded: str) -> bool:
    """For words with no cue, and no type of street or postcode that is known here."""
    places = sum(map(_is_a_proper_name, re.findall(r"[^\W\d_]{3,}", folded)))
    numbers = re.findall(r"\b\d+[a-z]?\b", folded)
    has_a_postcode = len(numbers) > 1 and any(len(number) in (4, 5, 6) for number in numbers)
    return "," in folded and (places > 1 or (places == 1 and has_a_postcode))


def _may_be_one(folded: str) -> bool:
    """For the words after a cue."""
    words = re.findall(r"\b[^\W\d_]{2,}\b", folded)
    if not listed("addresses.streets").isdisjoint(words[1:]):
        return True
    has_a_place = any(len(word) > 3 and _is_a_proper_name(word) for word in words)
    is_numbered = folded[:1].isdigit() or "," in folded
    return bool(_DIGIT.search(folded)) and (has_a_place or (is_numbered and len(words) > 1))


def _anchors(passage: Passage, cues: Container[int]) -> Iterator[Span]:
    """`cues` are the places that follow such words as "deliver to"."""
    text, folded = passage.text, passage.folded
    for match in layout("street.with_no_number").finditer(text):
        if match["town"].lower() not in listed("grammar.function_words"):
            yield match.span()  # Without its town, a street is more often a shop's.
    if not passage.has_digits:
        return
    matches = [*layout("street.box_or_home").finditer(folded)]
    matches += () if text.isascii() else layout("street.unspaced").finditer(text)
    matches += _postcodes(passage, cues) if _MAY_HOLD_A_POSTCODE.search(text) else ()
    untyped = layout("street.with_no_type").finditer(text)
    matches += (each for each in untyped if not is_ordinary((each["name"] or "").lower()))
    for name, fits in _STREETS.items():
        matches += (each for each in layout(name).finditer(folded) if fits(each, text, cues))
    yield from (match.span() for match in matches)
    yield from _compounds(passage)


def _postcodes(passage: Passage, cues: Container[int]) -> Iterator[re.Match[str]]:
    is_about_orders = any(label.kind in ("thing", "reference") for label in passage.labels)
    for match in layout("postcode.alone").finditer(passage.text):
        # Without its space, it looks like a booking's code.
        if " " in match[0] or not is_about_orders:
            yield match
    for match in layout("postcode.before_a_town").finditer(passage.text):
        is_free = match.start() in cues or "reference" not in passage.context(*match.span()).near
        if is_free and _is_a_proper_name(passage.folded[slice(*match.span("town"))]):
            yield match


def _is_a_street(match: re.Match[str], text: str, cues: Container[int]) -> bool:
    has_capitals = not any(word[0].islower() for word in text[slice(*match.span())].split())
    is_announced = match.start() in cues or layout("postcode.alone").search(
        text, match.end(), match.end() + 30
    )
    is_marked = match["sure"] or has_capitals or is_announced
    return bool(is_marked) and _can_name_a_street(match["name"].split())


def _is_one_abroad(match: re.Match[str], text: str, cues: Container[int]) -> bool:
    """Some of their types are English words too, such as "via" and "place"."""
    words = match["name"].split()
    if not is_ordinary(match["type"]) or words[0] in listed("addresses.joining"):
        return _can_name_a_street(words[-1:])
    is_marked = text[slice(*match.span("type"))].istitle() or match.start() in cues
    has_a_name = any(_is_a_proper_name(word) or is_given_name(word) for word in words)
    return is_marked and has_a_name and _can_name_a_street(words)


_STREETS = {
    "street.english": _is_a_street,
    "street.french": _is_one_abroad,
    "street.spanish": _is_one_abroad,
}


def _compounds(passage: Passage) -> Iterator[Span]:
    for ending in layout("street.german").finditer(passage.folded):
        name = passage.follows(_BEFORE_AN_ENDING, ending.start(), 32)
        if not name:
            continue
        words = (name[0] + ending["type"]).split()
        has_a_capital = passage.text[name.start()].isupper()
        if not any(map(is_ordinary, words[-1:] if has_a_capital else words)):
            yield name.start(), ending.end()


def _can_name_a_street(words: Sequence[str]) -> bool:
    others = listed("grammar.function_words") - {"the"} | listed("addresses.not_streets")
    is_counted = words[0].removesuffix("s") in listed("quantities.units")
    return others.isdisjoint(words) and not is_counted and words[-1] != "the"


def _is_a_proper_name(word: str) -> bool:
    others = listed("names.not_people", "names.times", "quantities.units")
    return not (is_ordinary(word) or word in others)


class _Pieces:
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
        town = layout("postcode.after_a_town").match(
            self._folded, end := self.grown_right(end, is_lower)
        )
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
            if self._folded[begin].isdigit() and self._passage.follows(_REST_OF_A_PHONE, begin, 6):
                break
            # "Rose Cottage, Mill Lane" starts with its house, and "Try 12 Mill Lane" does not.
            opens = self._passage.follows(_SENTENCE_START, begin, 6) and self._may_open_a_sentence(
                begin, stop
            )
            if opens and reached == start and "," not in self._folded[stop : stop + 16]:
                break
            reached, start = begin, start if is_joining and self._text[begin].islower() else begin
        return start

    def fits(self, start: int, end: int, is_lower: bool = False) -> bool:
        word, written = self._folded[start:end], self._text[start:end]
        if _DIGIT.search(word):
            return self._is_its_number(start, end)
        if word in listed("addresses.units"):
            is_numbered = _DIGIT.search(self._text, max(start - 5, 0), end + 3)
            return written[0].isupper() or bool(is_numbered)
        if written == "The":
            return self._text[end + 1 : end + 2].isupper()
        if len(word) < 3 and written.isupper():  # A state, or a point of the compass.
            return word != "i"
        bare = word.partition("'")[0]
        is_other = bare in listed("grammar.function_words", "names.times")
        is_a_name = written[0].isupper() or (is_lower and not is_ordinary(word))
        is_a_part = is_a_name or word in listed("addresses.streets")
        return is_a_part and not (is_other or start in self._labels)

    def _is_its_number(self, start: int, end: int) -> bool:
        counted = _COUNTS_THINGS.match(self._text, start)
        if layout("street.other_number").match(self._folded, start) or (
            counted and is_ordinary(counted[1])
        ):
            return False
        if _YEAR.search(self._folded, max(start - 16, 0), end):
            return False
        before = self._folded[max(start - 12, 0) : start].split()[-1:]
        is_a_unit = not listed("addresses.units").isdisjoint(before)
        is_a_zip = end - start == 5 and self._text[start - 3 : start] == "ID "  # Idaho.
        return is_a_unit or is_a_zip or not self._passage.context(start, end).named

    def _is_an_abbreviation(self, end: int) -> bool:
        """Whether the full stop here may be that of "St." or "Apt."."""
        short = self._passage.follows(_ABBREVIATION, end, 6)
        return bool(short and (len(short[0]) < 4 or not is_ordinary(short[0])))

    def _may_open_a_sentence(self, start: int, end: int) -> bool:
        word = self._folded[start:end]
        return is_ordinary(word) and word not in listed("addresses.units")

    def _is_a_line_of_names(self, start: int) -> bool:
        line = self._text[start : start + 40].partition("\n")[0]
        is_a_farewell = line.lower().strip(" ,") in listed("names.farewells")
        return not (is_a_farewell or any(word[0].islower() for word in line.split()))

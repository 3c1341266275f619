"""Finding postal addresses.

Each search starts from a part that little else looks like, such as a numbered street or a postcode.
From there the address grows both ways, over the flat, the town and the country.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from policylab.replies.masking.labels import Passage
from policylab.replies.masking.lexicon import is_ordinary
from policylab.replies.masking.plain_text import Detail
from policylab.replies.masking.quantities import UNIT
from policylab.replies.masking.wording import either, listed
from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.text import Span

MOST_PIECES = 24  # On either side of where the search starts.

_HOUSE = r"(?<![\w$€£.,:/-])\d{1,5}[a-z]?(?:[-/]\d{1,5}[a-z]?){0,2}"
_HOUSE_AFTER = rf",? (?:(?:no?|nr|nº|n°|#)[.:]? ?)?\d{{1,4}}(?: ?[a-h]\b)?(?:[-/]\w{{1,4}}){{0,2}}(?!\w|[.,:]\d| ?{UNIT})"
_WORD = r"(?:[^\W\d_][\w'-]{0,24}|[a-z]{1,3}\.|\d{1,3}(?:st|nd|rd|th))"
_TYPE_LAST = lazy(
    rf"{_HOUSE},? (?P<name>(?:{_WORD} ){{1,4}}?)"
    rf"(?:(?P<sure>{either('addresses.streets')})|{either('addresses.streets_weak')})\b(?![-'])"
)
_TYPE_FIRST = lazy(
    rf"(?P<house>{_HOUSE}(?: bis| ter)?,? )?\b(?P<type>{either('addresses.first')})(?:\.? |\.)"
    rf"(?(house)(?P<name>{_WORD}(?: {_WORD})?)|(?P<words>(?:\d\d? )?(?:{_WORD} ){{0,4}}?(?:{_WORD}|\d{{1,3}})){_HOUSE_AFTER})"
)
_COMPOUND = lazy(
    rf"\b(?P<name>[^\W\d_][\w-]{{2,30}}? ?{either('addresses.last')})\.?{_HOUSE_AFTER}"
)
_BOX_OR_HOME = lazy(
    rf"\b(?:{either('addresses.boxes')}|{either('addresses.homes')}(?: is| number| no)?)[.:]? ?#?"
    rf"[a-z]?-?\d{{1,6}}[a-z]?(?!\w|[.,]\d| ?{UNIT}| (?:off|fee|rate|pack))"
)
_POSTCODE = lazy(
    r"(?<![\w#-])(?:(?i:[a-pr-uwyz][a-hk-y]?\d[a-z\d]? ?\d(?!st|nd|rd|th|gb|tb|hp)[abd-hjlnp-uw-z]{2}"  # UK
    r"|[abceghj-nprstvxy]\d[a-z] ?\d[a-z]\d)"  # Canada
    r"|[AC-FHKNPRTV-Y]\d[\dW] (?=\d*[A-Z])[AC-FHKNPRTV-Y\d]{4}"  # Ireland
    rf"|(?<=[a-z,] )(?=[A-Z]{{2}})(?!(?<!, )(?:ID|OR|IN|OK))(?i:{either('addresses.us_states')}),? \d{{5}}(?:-\d{{4}})?"
    rf"|(?<=[a-z,] )(?=[A-Z]{{2}})(?i:{either('addresses.australian_states')}),? \d{{4}}"
    rf"|(?=[A-Z])(?i:{either('addresses.regions')})[ ,-]{{1,3}}\d{{5,6}}(?:-\d{{4}})?"
    r"|〒 ?\d{3}-\d{4})(?![\w-])"
)
# These are postcodes only before a town's name.
_POSTCODE_AND_TOWN = lazy(
    r"(?<![\w#.-])(?<!\d )(?:[1-9]\d{3} ?[A-Z]{2}|\d{4,5}-\d{3}|\d\d-\d{3}|(?:[A-Z]{1,2}-)?\d{5}),? (?P<town>[A-ZÀ-Ž][^\W\d_A-Z]{2,})"
)
_UNSPACED = lazy(
    r"[\u4e00-\u9fff]{1,8}[市区區県都][\u3040-\u30ff\u4e00-\u9fff]{1,16}\d[\d丁目番地号號室楼栋单元-]*"
)
_CUE = lazy(
    rf"\b{either('addresses.cues')}\b(?: (?:on file|on the \w+|should be|is|was|to|as|now|ist|es|est|e|in|der|au))*[\s:,-]{{1,4}}"
)
_PIECE = lazy(r"#?\w+(?:['/-]\w+)*")
_BETWEEN = lazy(r"(?P<stop>\.)?(?:,? ?| - |: ?|[ºª°],? )(?P<line>\n ?)?")
_SENTENCE_START = lazy(r"(?:\A|[.!?:\n])\s*\Z")
_NO_PLACE = lazy(
    rf"(?:\d[ -]?){{7}}(?<!\d{{5}}-\d\d)(?<!\d{{4}}-\d{{3}})(?<!\d{{3}}-\d{{4}})|[a-z-]+\d{{5}}|\d+(?:[.:]\d| ?[ap]m\b| ?{UNIT})|\d+/\d+/"
)
_ENDS_IN_DIGITS = lazy(r"(?:\d{3}|\d\d \d\d)\)?[ .]\Z")
_COUNTED = lazy(r" ([a-z]{3,})")
_DIGIT = lazy(r"\d")


def find_addresses(passage: Passage) -> Iterator[Detail]:
    cues = [cue.end() for cue in _CUE.finditer(passage.folded)]
    anchors = sorted(_anchors(passage, set(cues))) if _DIGIT.search(passage.text) else []
    if not (anchors or cues):
        return
    pieces, done = Pieces(passage), 0
    for start, end in anchors:
        if end > done and passage.context(start, end).named != "reference":
            is_lower = passage.text[start:end].islower()
            done = pieces.grown_right(end, is_lower)
            yield Detail(pieces.grown_left(start, is_lower), done, "address")
    for start in cues:
        end = pieces.grown_right(start, is_lower=False)
        if _reads_as_an_address(passage.folded[start:end]):
            yield Detail(start, end, "address")


def _anchors(passage: Passage, cues: set[int]) -> Iterator[Span]:
    text, folded = passage.text, passage.folded
    for pattern in (_POSTCODE, _UNSPACED):
        yield from (match.span() for match in pattern.finditer(text))
    yield from (match.span() for match in _BOX_OR_HOME.finditer(folded))
    for match in _POSTCODE_AND_TOWN.finditer(text):
        if _is_a_proper_name(folded[slice(*match.span("town"))]):
            if "reference" not in passage.context(*match.span()).near or match.start() in cues:
                yield match.span()
    for match in _COMPOUND.finditer(folded):
        words = match["name"].split()
        if not any(map(is_ordinary, words)) or (
            words[1:] and text[match.start()].isupper() and not is_ordinary(words[-1])
        ):
            yield match.span()
    for match in _TYPE_LAST.finditer(folded):
        words, has_capitals = (
            match["name"].split(),
            text[match.start("name") : match.end()].istitle(),
        )
        is_announced = match.start() in cues or _POSTCODE.search(
            text, match.end(), match.end() + 30
        )
        has_capitals = has_capitals or all(
            not word[0].islower() for word in text[slice(*match.span())].split()
        )
        if _names_a_street(words) and (match["sure"] or has_capitals or is_announced):
            yield match.span()
    for match in _TYPE_FIRST.finditer(folded):
        words = (match["name"] or match["words"]).split()
        is_foreign = not is_ordinary(match["type"]) or words[0] in listed("addresses.joining")
        is_marked = text[match.start("type")].isupper() and not text[slice(*match.span())].isupper()
        if (is_foreign or is_marked or match.start() in cues) and _names_a_street(
            words[-1:] if is_foreign else words
        ):
            if is_foreign or any(map(_is_a_proper_name, words)):
                yield match.span()


def _names_a_street(words: Sequence[str]) -> bool:
    others = listed("grammar.function_words") - {"the"} | listed("addresses.not_streets")
    is_counted = words[0].removesuffix("s") in listed("quantities.units")
    return others.isdisjoint(words) and not is_counted and words[-1] != "the"


def _is_a_proper_name(word: str) -> bool:
    return not (
        is_ordinary(word) or word in listed("names.not_people") or word in listed("names.times")
    )


def _reads_as_an_address(folded: str) -> bool:
    """For what follows a cue such as "deliver to"."""
    words = re.findall(r"[^\W\d_]{2,}", folded)
    has_a_street = not listed("addresses.streets").isdisjoint(words[1:])
    if not (words and _DIGIT.search(folded)):
        return has_a_street
    return (
        has_a_street
        or "," in folded
        or folded[0].isdigit()
        or (_is_a_proper_name(words[-1]) and len(words[-1]) > 3)
    )


class Pieces:
    """A passage's words and numbers, over which an address grows."""

    def __init__(self, passage: Passage) -> None:
        self._passage, self._text, self._folded = passage, passage.text, passage.folded
        self._spans = [match.span() for match in _PIECE.finditer(passage.folded)]
        self._labels = {label.start for label in passage.labels if not label.kind.endswith("_weak")}

    def grown_right(self, end: int, is_lower: bool) -> int:
        at = bisect_left(self._spans, (end, end))
        reached = end
        for start, stop in self._spans[at : at + MOST_PIECES]:
            word, between = (
                self._folded[start:stop],
                _BETWEEN.fullmatch(self._folded, reached, start),
            )
            is_joining = word in listed("addresses.joining")
            if not between or not (is_joining or self._fits(start, stop, is_lower)):
                break
            if between["stop"] and not (self._is_short(reached) and self._is_no_opening(word)):
                break
            if (
                between["line"]
                and not self._is_no_opening(word)
                and not self._is_a_short_line(start)
            ):
                break
            reached, end = stop, end if is_joining else stop
        return end

    def grown_left(self, start: int, is_lower: bool) -> int:
        at = bisect_left(self._spans, (start, start))
        reached = start
        for begin, stop in reversed(self._spans[max(at - MOST_PIECES, 0) : at]):
            word, between = (
                self._folded[begin:stop],
                _BETWEEN.fullmatch(self._folded, stop, reached),
            )
            is_joining = word in listed("addresses.joining")
            if (
                not between
                or ":" in between[0]
                or not (is_joining or self._fits(begin, stop, is_lower))
            ):
                break
            if between["stop"] and not self._is_short(stop):
                break
            opens = _SENTENCE_START.search(self._text, max(begin - 4, 0), begin)
            if (
                opens
                and reached == start
                and not self._is_no_opening(word)
                and "," not in self._folded[stop : stop + 16]
            ):
                break
            reached, start = begin, start if is_joining else begin
        return start

    def _fits(self, start: int, end: int, is_lower: bool) -> bool:
        word = self._folded[start:end]
        if _DIGIT.search(word):
            counted = _COUNTED.match(self._text, end)
            if counted and not self._may_follow_a_number(counted[1], is_lower):
                return False
            named = self._passage.context(start, end).named
            is_a_tail = _ENDS_IN_DIGITS.search(self._folded, max(start - 5, 0), start)
            return not (named or is_a_tail or _NO_PLACE.match(self._folded, start + word.startswith("#")))
        if word in listed("addresses.units"):
            return self._text[start].isupper() or bool(
                _DIGIT.search(self._text, max(start - 5, 0), end + 3)
            )
        is_a_state = len(word) < 3 and self._text[start:end].isupper() and word != "i"
        if not is_a_state and (
            start in self._labels
            or word in listed("grammar.function_words")
            or word in listed("names.times")
        ):
            return False
        return (
            self._text[start].isupper()
            or word in listed("addresses.streets")
            or (is_lower and not is_ordinary(word))
        )

    def _may_follow_a_number(self, word: str, is_lower: bool) -> bool:
        """Any other word is counted by it, as in "2 boxes"."""
        known = (
            "grammar.function_words",
            "addresses.units",
            "addresses.joining",
            "addresses.streets",
        )
        return any(word in listed(name) for name in known) or not (
            word.endswith("s") and is_ordinary(word)
        )

    def _is_short(self, end: int) -> bool:
        """Whether the full stop here may be that of "St." or "Apt."."""
        return bool(re.search(r"\b[a-z]{1,4}\Z", self._folded[max(end - 5, 0) : end]))

    def _is_no_opening(self, word: str) -> bool:
        return word in listed("addresses.units") or not is_ordinary(word)

    def _is_a_short_line(self, start: int) -> bool:
        line = self._text[start : start + 40].partition("\n")[0]
        is_a_farewell = line.lower().strip(" ,") in listed("names.farewells")
        return all(not word[0].islower() for word in line.split()) and not is_a_farewell

"""The parts of an address that little else looks like, such as a numbered street or a postcode."""

import re
from collections.abc import Container, Iterator, Sequence

from policylab.replies.masking.text.labels import Passage
from policylab.replies.masking.text.lexicon import is_given_name, is_ordinary
from policylab.replies.masking.text.quantities import UNIT
from policylab.replies.masking.text.wording import either, listed
from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.text import Span

FIRST_DIGIT = r"\d(?<![\w$€£.,:/-].)"
_HOUSE = rf"{FIRST_DIGIT}\d{{0,4}}[a-z]?(?:[-/]\d{{1,5}}[a-z]?){{0,2}}"
_HOUSE_AFTER = (
    r",? (?:(?:no?|nr|nº|n°|д|#)[.:]? ?)?\d{1,4}(?: ?[a-h]\b)?(?:[-/]\w{1,4}){0,2}"
    rf"(?!\w|[.,:]\d| ?{UNIT})"
)
_WORD = r"(?:[^\W\d_][\w'-]{0,24}|[a-z]{1,3}\.|\d{1,3}(?:st|nd|rd|th))"
_TYPE = rf"(?P<type>{either('addresses.first')})(?:\.? |\.)"

# "12 Mill Lane"; "14 bis avenue Jean Jaurès" and "Calle Mayor 14"; "Lindenallee 27"; "6 The Paddocks".
_TYPE_LAST = lazy(
    rf"{_HOUSE},? (?P<name>(?:{_WORD} ){{1,4}}?)"
    rf"(?:(?P<sure>{either('addresses.streets')})|{either('addresses.streets_weak')})\b(?![-'])"
)
_TYPE_FIRST = (
    lazy(rf"{_HOUSE}(?: bis| ter)?,? {_TYPE}(?P<name>{_WORD}(?: {_WORD})?)"),
    lazy(rf"\b{_TYPE}(?P<name>(?:\d\d? )?(?:{_WORD} ){{0,4}}?(?:{_WORD}|\d{{1,3}})){_HOUSE_AFTER}"),
)
_ENDING = lazy(rf"(?P<type>{either('addresses.last')})\.?{_HOUSE_AFTER}")
_BEFORE_AN_ENDING = lazy(r"[^\W\d_][\w-]{2,30} ?\Z")
_WITH_NO_TYPE = lazy(
    rf"{FIRST_DIGIT}\d{{0,2}}[A-Za-z]? "
    rf"(?:The [A-Z][a-z]+|(?P<name>[A-Z][a-z]{{2,}}{either('addresses.endings')}))\b"
)
_WITH_NO_NUMBER = lazy(
    rf"[A-Z][a-z]+ (?=[A-Z])(?i:{either('addresses.streets')}), (?P<town>[A-Z]\w+)"
)
_BOX_OR_HOME = lazy(
    rf"\b(?:{either('addresses.boxes')}|{either('addresses.homes')}(?: is| number| no)?)[.:]? ?#?"
    r"[a-z]?-?\d{1,6}[a-z]?(?:[-/]\d{1,4}){0,4}"
    rf"(?!\w|[.,]\d| ?{UNIT}| (?:off|fee|rate|pack))"
)
_UNSPACED = lazy(
    r"[\u4e00-\u9fff]{1,8}[市区區県都][\u3040-\u30ff\u4e00-\u9fff]{1,16}\d[\d丁目番地号號室楼栋单元-]*"
)

_POSTCODES = (
    # The United Kingdom, Canada, Ireland and Japan.
    r"(?i:[a-pr-uwyz][a-hk-y]?\d[a-z\d]? ?\d(?!(?-i:st|nd|rd|th)|gb|tb|hp)[abd-hjlnp-uw-z]{2})",
    r"(?i:[abceghj-nprstvxy]\d[a-z] ?\d[a-z]\d)",
    r"[AC-FHKNPRTV-Y]\d[\dW] (?=\d*[A-Z])[AC-FHKNPRTV-Y\d]{4}",
    r"〒 ?\d{3}-\d{4}",
    # Digits alone, after a state. Without a comma before them, some states are words.
    rf"(?=[A-Z]{{2}})(?<=[a-z,] )(?!(?<!, )(?:ID|OR|IN|OK))(?i:{either('addresses.us_states')})"
    r",? \d{5}(?:-\d{4})?",
    rf"(?=[A-Z]{{2}})(?<=[a-z,] )(?i:{either('addresses.australian_states')}),? \d{{4}}",
    rf"(?=[A-Z])(?i:{either('addresses.regions')})[ ,-]{{1,3}}\d{{5,6}}(?:-\d{{4}})?",
)
_POSTCODE = lazy(rf"(?<![\w#-])(?:{'|'.join(_POSTCODES)})(?![\w-])")
_MAY_HOLD_A_POSTCODE = lazy(r"\d(?:(?<=[A-Za-z].)|\d\d)")
_POSTCODE_AND_TOWN = lazy(
    r"(?<![\w#.-])(?<!\d )(?:[1-9]\d{3} ?[A-Z]{2}|\d{4,5}-\d{3}|\d\d-\d{3}|(?:[A-Z]{1,2}-)?\d{5})"
    r",? (?P<town>[A-ZÀ-Ž][^\W\d_A-Z]{2,})"
)


def find_anchors(passage: Passage, cues: Container[int]) -> Iterator[Span]:
    """`cues` are the places that follow such words as "deliver to"."""
    text, folded = passage.text, passage.folded
    matches = [
        *_BOX_OR_HOME.finditer(folded),
        *(() if text.isascii() else _UNSPACED.finditer(text)),
        *(_postcodes(passage, cues) if _MAY_HOLD_A_POSTCODE.search(text) else ()),
        *(
            each
            for each in _WITH_NO_TYPE.finditer(text)
            if not is_ordinary((each[1] or "").lower())
        ),
        *(each for each in _TYPE_LAST.finditer(folded) if _is_a_street(each, text, cues)),
    ]
    for pattern in _TYPE_FIRST:
        matches += [each for each in pattern.finditer(folded) if _is_one_abroad(each, text, cues)]
    yield from (match.span() for match in matches)
    yield from _compounds(passage)


def find_unnumbered(passage: Passage) -> Iterator[Span]:
    """A street with its town. Without one, it is more often a shop's."""
    for match in _WITH_NO_NUMBER.finditer(passage.text):
        if match["town"].lower() not in listed("grammar.function_words"):
            yield match.span()


def is_a_proper_name(word: str) -> bool:
    others = listed("names.not_people"), listed("names.times"), listed("quantities.units")
    return not (is_ordinary(word) or any(word in each for each in others))


def _postcodes(passage: Passage, cues: Container[int]) -> Iterator[re.Match[str]]:
    is_about_orders = any(label.kind in ("thing", "reference") for label in passage.labels)
    for match in _POSTCODE.finditer(passage.text):
        if (
            " " in match[0] or not is_about_orders
        ):  # Without its space, it looks like a booking's code.
            yield match
    for match in _POSTCODE_AND_TOWN.finditer(passage.text):
        is_free = match.start() in cues or "reference" not in passage.context(*match.span()).near
        if is_free and is_a_proper_name(passage.folded[slice(*match.span("town"))]):
            yield match


def _is_a_street(match: re.Match[str], text: str, cues: Container[int]) -> bool:
    has_capitals = not any(word[0].islower() for word in text[slice(*match.span())].split())
    is_announced = match.start() in cues or _POSTCODE.search(text, match.end(), match.end() + 30)
    is_marked = match["sure"] or has_capitals or is_announced
    return bool(is_marked) and _can_name_a_street(match["name"].split())


def _is_one_abroad(match: re.Match[str], text: str, cues: Container[int]) -> bool:
    """Some of their types are English words too, such as "via" and "place"."""
    words = match["name"].split()
    if not is_ordinary(match["type"]) or words[0] in listed("addresses.joining"):
        return _can_name_a_street(words[-1:])
    is_marked = text[slice(*match.span("type"))].istitle() or match.start() in cues
    has_a_name = any(is_a_proper_name(word) or is_given_name(word) for word in words)
    return is_marked and has_a_name and _can_name_a_street(words)


def _compounds(passage: Passage) -> Iterator[Span]:
    for ending in _ENDING.finditer(passage.folded):
        name = _BEFORE_AN_ENDING.search(passage.folded, max(ending.start() - 32, 0), ending.start())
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

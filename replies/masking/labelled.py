"""Finding the values that only their label gives away: passwords, PINs, accounts, dates of birth."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from policylab.replies.masking.lexicon import is_inflected, is_ordinary
from policylab.replies.masking.passage import (
    NAMED_AFTERWARDS,
    ONLY_FILLER,
    REACH,
    SENTENCE_END,
    Detail,
    Label,
    Passage,
    Screen,
    fold,
)
from policylab.replies.masking.wording import layout, listed, pattern

_STATES = pattern(r"(?:\b{between.stating}(?: now| just| still)?:? |[:=]\s*| - )[\"“']?\Z")
_NEXT_VALUE = pattern(
    r"[\"”']?(?:,?(?: but| and)? now(?: it'?s| it is)? |,? {between.listing} |[,;/] ?)[\"“']?"
)
_ANSWERS = pattern(r"[.!?] (?:(?:sure|yes|ok|okay),? )?{between.answering}\b|\? ")
_CLAUSE_ENDS = pattern(r"[\"”']?(?:[.,;!?)\n]|\Z| {between.ending}[ .])")
_SETS = pattern(r"(?:set|changed?|updated?) (?:\w+ )?\Z")
_TYPED = pattern(r"\b{between.typing} (?:in )?\Z")
_COUNTED_PINS = pattern(r"\d[ -]pin")
_BARE_CODE = pattern(r"(?:,|\b(?:with|and|its|using)) code(?: is|:)? \Z")
_LIKE_A_PASSWORD = pattern(
    r"(?=.*[a-z])(?=.*\d)(?=.*[A-Z!#$%&*])[\w!@#$%^&*+?.-]{8,40}|(?=.{6})\d*[a-z_]{4,30}\d\w{0,12}"
)
_A_PRODUCT = pattern(r"(?i){names.not_people}\d\d?")
_AN_OFFER = pattern(r" (?:discount|promo|voucher|coupon|offer)")
_CHANGED = pattern(
    r"\b(?:(?:re)?set|changed?|updated?|switched) (?:it|(?:\w+ ){0,2}{labels.password}) "
    r"(?:from (\w+) |back )?to (\w+)"
    r"(?=[.,!]|\Z| (?:{between.ending|names.times}|this|last|on)\b)"
)
_FAILS_TO_SIGN_IN = pattern(r"\b(?:log|sign) ?in\b.{0,30}\b{between.typing} \w*\d")
_NO_PERSON = pattern(r"\b{between.never_born}(?:,| was| were| is) (?:\w+ly |first )?\Z")
_JOINED = pattern(r"[_.#:-](?<=\w.)\w")
_INNER_SYMBOL = pattern(r"[!$%^&*](?:(?<=\w.)\w|(?<=\d\d.))")
_NOT_SECRET = pattern("(?i){value.not_secret}!*")
_MIXED = pattern(r"[^\W\d_].*[\d!@#$%^&*_+]|[\d!@#$%^&*_+].*[^\W\d_]|[a-z][A-Z]")
_DESCRIBES = pattern(r"(?:ed|n't|ble|ive|ous|ial|cal)\Z")
_RECENT_YEAR = r"20(?:2[4-9]|[3-9]\d)"


class Value(NamedTuple):
    """One that is `adjacent` has only filler between it and its label. One that is `stated` follows
    "is", a colon or the like. One that `ends` its clause has no more words after it."""

    text: str
    adjacent: bool
    stated: bool
    ends: bool
    quoted: bool

    @property
    def digits(self) -> int:
        return sum(map(str.isdigit, self.text))

    @property
    def is_pointed_at(self) -> bool:
        return self.adjacent or self.stated

    @property
    def is_given_outright(self) -> bool:
        return self.adjacent and self.stated and self.ends


class Shape(NamedTuple):
    """What a label's value is masked as, its layout, and what else it needs."""

    kind: str
    layout: str
    fits: Callable[[Value], bool]


def find_labelled(passage: Passage) -> Iterator[Detail]:
    is_all_words = not (passage.has_digits or _JOINED.search(passage.text))
    labels = passage.labels if _screen(is_all_words).passes(passage) else []
    yield from _plain_passwords(passage, labels)
    yield from _changed_passwords(passage, labels)
    for label in labels:
        if passage.folded.startswith("born", label.start) and passage.follows(
            _NO_PERSON, label.start, 40
        ):
            continue
        if label.kind in ("signing_in", "pin", "pin_weak"):
            yield from _one_time_codes(passage, label)
        if label.kind not in _SHAPES or _COUNTED_PINS.match(
            passage.folded, max(label.start - 2, 0)
        ):
            continue
        for shape in _SHAPES[label.kind]:
            if found := [*_before(passage, label, shape), *_after(passage, label, shape)]:
                yield from (Detail(*each.span(each.lastgroup or 0), shape.kind) for each in found)
                break


def kind_named_by(heading: str) -> str | None:
    """The kind of detail that a column or a fact of this name holds, if it is personal."""
    for label in (passage := Passage(heading)).labels:
        is_firm = label.kind in _SHAPES and not label.kind.endswith("_weak")
        if is_firm and ONLY_FILLER.fullmatch(passage.folded, label.end):
            return _SHAPES[label.kind][0].kind
    return None


def _plain_passwords(passage: Passage, labels: list[Label]) -> Iterator[Detail]:
    """Words that mix letters and digits as a password does, if the text speaks of one anywhere.

    With a capital and a symbol as well, they need no label at all.
    """
    has_label = any(label.kind == "password" for label in labels)
    has_label = has_label or bool(labels and _FAILS_TO_SIGN_IN.search(passage.folded))
    if not (passage.has_digits and (has_label or _INNER_SYMBOL.search(passage.text))):
        return
    for match in layout("value.token").finditer(passage.text):
        word = match[match.lastgroup or 0]
        is_marked = has_label or (_INNER_SYMBOL.search(word) and not word.islower())
        is_like_one = _LIKE_A_PASSWORD.fullmatch(word) and not _NOT_SECRET.fullmatch(word)
        is_like_one = is_like_one and not _A_PRODUCT.fullmatch(word)
        is_like_one = is_like_one and not _AN_OFFER.match(passage.folded, match.end())
        if is_marked and is_like_one and not passage.context(*match.span()).named:
            yield Detail(*match.span(match.lastgroup or 0), "secret")


def _changed_passwords(passage: Passage, labels: list[Label]) -> Iterator[Detail]:
    """The old one and the new one, even if they are plain words."""
    if any(label.kind == "password" for label in labels):
        for match in _CHANGED.finditer(passage.folded):
            for group, word in enumerate(match.groups(), 1):
                if word and len(word) > 4 and not _describes(word):
                    yield Detail(*match.span(group), "secret")


def _one_time_codes(passage: Passage, label: Label) -> Iterator[Detail]:
    around = max(label.start - REACH, 0), label.end + 2 * REACH
    for match in layout("value.six_digits").finditer(passage.text, *around):
        context = passage.context(*match.span())
        if match.start() < label.end + REACH and not (context.named or "reference" in context.near):
            yield Detail(*match.span(), "secret")


def _after(passage: Passage, label: Label, shape: Shape) -> Iterator[re.Match[str]]:
    """The first value that fits, and any that are listed with it."""
    since = label.end
    for match in layout(shape.layout).finditer(passage.text, label.end, label.end + 4 * REACH):
        gap, is_first = passage.folded[since : match.start()], since == label.end
        if not is_first and match[0] in listed("between.listing", "grammar.function_words"):
            continue
        is_set = gap == " to " and passage.follows(_SETS, label.start, 20)
        adjacent = is_first and bool(is_set or ONLY_FILLER.fullmatch(gap))
        is_near = _is_within_reach(label, gap) if is_first else _NEXT_VALUE.fullmatch(gap)
        if not (adjacent or is_near):
            return
        is_the_new_one = not is_first and "now" in gap
        value = _value(match, adjacent, stated=is_the_new_one or bool(_STATES.search(gap)))
        if shape.fits(value) and not _is_another_number(passage, label, match):
            yield match
            since = match.end()


def _before(passage: Passage, label: Label, shape: Shape) -> Iterator[re.Match[str]]:
    for match in layout(shape.layout).finditer(
        passage.text, max(label.start - REACH, 0), label.start
    ):
        gap = passage.folded[match.end() : label.start]
        # An account's number often stands bare before its sort code.
        is_named = NAMED_AFTERWARDS.fullmatch(gap) or (label.kind == "bank" and gap in (", ", " "))
        is_typed = passage.follows(_TYPED, match.start(), 12)
        value = _value(match, adjacent=bool(is_typed and " as " in gap), stated=True)
        fits = is_named and shape.fits(value._replace(ends=True))
        if fits and not _is_another_number(passage, label, match):
            yield match


def _value(match: re.Match[str], adjacent: bool, stated: bool) -> Value:
    ends = bool(_CLAUSE_ENDS.match(match.string, match.end()))
    return Value(match[match.lastgroup or 0], adjacent, stated, ends, quoted=bool(match.lastgroup))


def _is_within_reach(label: Label, gap: str) -> bool:
    """A value may stand in the next sentence, if that answers this one."""
    # A date or a number that was struck out already is the one that this label names.
    is_used = "~" in gap and label.kind in ("birthdate", "id", "bank")
    if is_used or label.kind.endswith("_weak") or len(gap) > REACH:
        return False
    return all(_ANSWERS.match(gap, end.start()) for end in SENTENCE_END.finditer(gap))


def _is_another_number(passage: Passage, label: Label, match: re.Match[str]) -> bool:
    """As the first is in "the PIN for order 88213467 is 4471"."""
    gap = passage.folded[label.end : match.start()]
    if gap and label.kind != "pin_weak" and ONLY_FILLER.fullmatch(gap):
        return False
    if (label.kind == "pin" and _BARE_CODE.search(gap)) or (label.kind == "id" and " end" in gap):
        return False
    named = passage.context(*match.span()).named
    return named == "reference" or (named == "phone" and sum(map(str.isdigit, match[0])) > 6)


def _describes(word: str) -> bool:
    """As "wrong" and "expired" do, of a password."""
    said = listed("passwords.descriptions", "grammar.function_words", "names.not_people")
    is_a_form = _DESCRIBES.search(word) or (is_inflected(word) and not word.endswith("s"))
    return bool(is_a_form) or word in said


def _is_a_password(value: Value) -> bool:
    bare = value.text.rstrip("!")
    if _NOT_SECRET.fullmatch(bare) or fold(bare) in listed("names.not_people"):
        return False
    if bare.isdigit():
        return len(bare) > 3 and value.is_pointed_at
    if _MIXED.search(bare) and len(bare) > 4:
        is_a_thing = bare.isupper() or _A_PRODUCT.fullmatch(bare)
        return value.is_pointed_at or (value.digits > 0 and not is_a_thing)
    if value.quoted:
        return value.stated and fold(bare) not in listed("passwords.descriptions")
    if _describes(fold(bare)):
        return False
    if all(map(is_ordinary, re.split("[-/]", fold(bare)))):
        return value.is_given_outright
    return len(bare) > 5 and (value.stated or (value.adjacent and value.ends))


def _is_a_mixed_password(value: Value) -> bool:
    return 0 < value.digits < len(value.text) and _is_a_password(value)


def _is_a_stated_password(value: Value) -> bool:
    has_letters = value.digits < len(value.text) - 3
    return value.adjacent and value.stated and has_letters and _is_a_mixed_password(value)


def _is_a_passphrase(value: Value) -> bool:
    words = fold(value.text).split()
    is_prose = words[0].endswith("ing") or any(word.endswith(("ed", "ly")) for word in words)
    return len(words) > 2 and not is_prose and value.is_given_outright


def _is_an_answer(value: Value) -> bool:
    if value.text.istitle():
        return value.is_pointed_at
    words = fold(value.text).split()
    return value.stated and value.ends and (len(words) > 3 or not _describes(words[0]))


def _is_a_birthdate(value: Value) -> bool:
    is_whole = value.digits > 3 or value.stated
    return value.adjacent or (is_whole and not re.search(_RECENT_YEAR, value.text))


def _is_a_handle(value: Value) -> bool:
    word = fold(value.text)
    if _NOT_SECRET.fullmatch(word) or word in listed("names.not_people") or word.isdigit():
        return False
    is_a_code = "-" in word or value.text.isupper()
    if "_" in word or "." in word or (value.digits and not is_a_code):
        return len(word) > 4 and (value.is_pointed_at or "_" in word or value.text.islower())
    if all(map(is_ordinary, word.split("-"))):
        is_unusual = "-" in word or value.text.istitle()
        return is_unusual and value.is_given_outright and not _describes(word)
    if value.adjacent:
        return value.stated or value.text.islower()
    return value.stated and value.ends


def _is_a_mixed_handle(value: Value) -> bool:
    return not (value.text.isalpha() or value.text.isupper()) and _is_a_handle(value)


def _has(digits: int = 0, length: int = 0, never: str = "(?!)") -> Callable[[Value], bool]:
    """A value needs so many `digits`, or only this `length` if its label points at it."""

    def fits(value: Value) -> bool:
        is_enough = 0 < digits <= value.digits or (
            value.is_pointed_at and 0 < length <= len(value.text)
        )
        return is_enough and not re.search(never, value.text)

    return fits


_MIXED_HANDLE = Shape("handle", "value.handle", _is_a_mixed_handle)
# By the label's kind. Of several, the first that is found holds.
_SHAPES = {
    "password": [
        Shape("secret", "value.six_digits", _has(length=6)),
        Shape("secret", "value.words", _is_a_passphrase),
        Shape("secret", "value.token", _is_a_password),
    ],
    "password_weak": [Shape("secret", "value.token", _is_a_mixed_password)],
    "answer": [Shape("secret", "value.words", _is_an_answer)],
    "pin": [
        Shape("secret", "value.token", _is_a_stated_password),
        Shape("secret", "value.pin", _has(digits=4, length=3)),
    ],
    # With letters, "the code" is more often a voucher's or an error's.
    "pin_weak": [Shape("secret", "value.pin", _has(digits=4, never="[A-Z]{2}|^E"))],
    "bank": [Shape("bank", "value.code", _has(digits=6, length=3))],
    "bank_weak": [Shape("bank", "value.code", _has(digits=5, never=r"^\D")), _MIXED_HANDLE],
    "id": [Shape("id", "value.code", _has(digits=6, length=4))],
    "id_weak": [Shape("id", "value.code", _has(digits=2, never="^.{0,5}$"))],
    "birthdate": [Shape("birthdate", "value.birthdate", _is_a_birthdate)],
    "birthdate_weak": [Shape("birthdate", "value.birthdate", _has(digits=4, never=_RECENT_YEAR))],
    "handle": [Shape("handle", "value.handle", _is_a_handle)],
    "handle_weak": [_MIXED_HANDLE],
    "postcode": [Shape("address", "value.postcode", _has(length=3))],
}


@cache
def _screen(is_all_words: bool) -> Screen:
    needless = ("bank_weak", "id_weak", "handle_weak", "signing_in") if is_all_words else ()
    return Screen({*_SHAPES, "signing_in"}.difference(needless))

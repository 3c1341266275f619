"""Finding the values that only their label gives away: passwords, PINs, accounts, dates of birth."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from policylab.replies.masking.labels import (
    NAMED_AFTERWARDS,
    ONLY_FILLER,
    REACH,
    SENTENCE_END,
    Label,
    Passage,
)
from policylab.replies.masking.lexicon import is_ordinary
from policylab.replies.masking.plain_text import Detail, fold
from policylab.replies.masking.quantities import DATE, DAY_AND_MONTH, SPELLED_DIGIT, UNIT
from policylab.replies.masking.wording import either, listed
from policylab.scorer.language.lazy import lazy

_STARTS = r"(?<![\w$€£¥₹])(?<!\d[ .,:/-])(?<![A-Za-z]-)"
_ENDS = rf"(?!\w|[ .,:/-]\d|-[a-z]|(?i: ?{UNIT}))"
_PIN = lazy(
    rf"{_STARTS}(?:(?:[A-Z]-?|[#*])?(?:\d{{3,8}}|\d{{3,4}}[ -]\d{{3,4}}|\d(?:[ -]\d){{3,7}}"
    rf"|\d\d(?:[ -]\d\d){{1,3}})[#*]?|(?=[A-Z-]*\d)[A-Z\d]{{4,8}}(?:-[A-Z\d]{{4,5}}){{0,3}}"
    rf"|(?=[a-z-]*\d)[a-z\d]{{4,5}}(?:-[a-z\d]{{4,5}}){{1,3}}"
    rf"|{SPELLED_DIGIT}(?:[ ,-]{{1,2}}{SPELLED_DIGIT}){{3,7}}){_ENDS}"
)
_PIECE = r"[A-Za-z]{0,12}\d[A-Za-z\d]{0,40}"
_CODE = lazy(
    rf"{_STARTS}(?:(?:[A-Z]{{1,5}}[ -]|[a-z]{{2}} (?=\d\d \d\d )|[Xx*-]{{3,8}})?{_PIECE}"
    rf"(?:(?:[ ./+-]|[ -][A-Z]{{1,4}}[ -]){_PIECE}){{0,9}}(?:[ -](?!I\b)[A-Z]{{1,3}}\b|\(\w\))?"
    rf"|[A-Z]{{4}}(?:GB|US|DE|FR|NL|ES|IT|IE|BE|CH|AT|AU|CA|IN|SG|ZA)[A-Z\d]{{2}}(?:[A-Z\d]{{3}})?){_ENDS}"
)
_POSTCODE = lazy(
    rf"{_STARTS}(?:\d{{4}} ?[A-Z]{{2}}|\d{{2,6}}(?:[ -]\d{{2,4}})?"
    rf"|(?i:[a-z]{{1,2}}\d[a-z\d]?(?: ?[a-z]?\d[a-z\d]{{2,3}})?)){_ENDS}"
)
_BIRTHDATE = lazy(
    rf"(?i){_STARTS}(?:{DATE}|{DAY_AND_MONTH}|\d\d? \d\d? \d{{2,4}}|\d\d?/\d{{2,4}}|\d{{8}}|\d{{6}}"
    r"|(?:[a-z]{3,9}(?<!in)(?<!year) )??(?:19|20)\d\d)(?!\w)"
)
_QUOTED_OR_WORD = lazy(
    r"(?<![^\s:=(])(?:[\"“'«](?P<quoted>[^\"“”'«»\n]{3,60})[\"”'»]|[^\s\"“”(:=][^\s=]*[^\s.,;:)\"”'?])"
)
_HANDLE = lazy(r"(?<![\w./@-])\w[\w.#-]{1,40}\w(?![\w/@]|'[a-z])")
_WORDS = lazy(
    rf"(?i)(?<![\w'])(?!{either('grammar.function_words')}\b)[\w'-]+"
    rf"(?: (?!{either('grammar.function_words')}\b)[\w'-]+){{0,23}}"
)

_STATES = lazy(
    r"(?s).*(?:\b(?:is|was|it's|its|to|as|be|ist|lautet|es|est|e)(?: now| just| still)?:? |[:=]\s*| - )[\"“']?"
)
_NEXT_VALUE = lazy(r"[\"”']?(?:,? (?:and|or|not|to|then|and then|instead of|/|&) |[,;/] ?)[\"“']?")
_ANSWERS = lazy(
    r"[.!?] (?:(?:sure|yes|ok|okay),? )?(?:it's|its|it is|it was|that's|mine is|the answer|answer)\b|\? "
)
_CLAUSE_ENDS = lazy(r"[\"”']?(?:[.,;!?)\n]|\Z| (?:and|but|if|with|all|no|-) )")
_MIXED = lazy(r"[^\W\d_].*[\d!@#$%^&*_+]|[\d!@#$%^&*_+].*[^\W\d_]|[a-z][A-Z]")
_NO_SECRET = lazy(
    r"(?i)\d+(?:-\d+)?-?(?:[a-z]{1,2}|[a-z]*(?:char|digit|hour|min|day|step|factor|bit|time)[a-z]*)!*"
    r"|[a-z']+!+|[$€£#][\d.,]+|.*(?://|~|\.(?:com|org|net|png|jpg|pdf)\b).*|v?\d+(?:\.\d+)+|\[\w+\]|wpa\d|1password"
)
_RECENT_YEAR = lazy(r"20(?:2[4-9]|[3-9]\d)")


class Candidate(NamedTuple):
    """A value that is `adjacent` has only filler between it and its label. One that is `stated`
    follows "is", a colon or the like. One that `ends` its clause has no more words after it."""

    value: str
    adjacent: bool
    stated: bool
    ends: bool
    quoted: bool

    @property
    def digits(self) -> int:
        return sum(map(str.isdigit, self.value))


def _is_a_password(each: Candidate) -> bool:
    word = fold(each.value)
    if _NO_SECRET.fullmatch(word.rstrip("!") if each.stated and each.ends else word) and not (
        word.rstrip("!").isalpha() and each.stated
    ):
        return False
    word = word.rstrip("!")
    if word in listed("names.not_people") or word in listed("passwords.descriptions"):
        return False
    if each.digits == len(word):
        return each.digits > 3 and (each.adjacent or each.stated)
    if _MIXED.search(each.value.rstrip("!")) and len(each.value) > 4:
        return bool(each.digits) or each.adjacent or each.stated
    if each.quoted:
        return each.stated
    if word in listed("grammar.function_words") or word.endswith(("ed", "ing", "ly", "n't")):
        return False
    return each.stated and (each.adjacent and each.ends if is_ordinary(word) else len(word) > 5)


def _is_a_passphrase(each: Candidate) -> bool:
    words = fold(each.value).split()
    plain = not any(word.endswith(("ed", "ing", "ly")) for word in words)
    return len(words) > 2 and plain and each.adjacent and each.stated and each.ends


def _is_an_answer(each: Candidate) -> bool:
    word = fold(each.value).split()[0]
    is_described = word in listed("passwords.descriptions") or word.endswith(("ed", "ing"))
    return (each.stated and each.ends and not is_described) or (
        each.adjacent and each.value.istitle()
    )


def _is_a_handle(each: Candidate) -> bool:
    word = fold(each.value)
    if _NO_SECRET.fullmatch(word) or word in listed("names.not_people") or each.digits == len(word):
        return False
    if "_" in word or "." in word or (each.digits and "-" not in word and not each.value.isupper()):
        return len(word) > 4 and (each.adjacent or each.stated or "_" in word)
    is_unusual = not all(map(is_ordinary, word.split("-")))
    return is_unusual and each.stated and (each.adjacent or each.ends)


def _is_a_birthdate(each: Candidate) -> bool:
    return each.adjacent or not (
        _RECENT_YEAR.search(each.value) or (each.digits < 4 and not each.stated)
    )


class Shape(NamedTuple):
    kind: str
    pattern: re.Pattern[str]
    fits: Callable[[Candidate], bool]


_PASSWORD = Shape("secret", _QUOTED_OR_WORD, _is_a_password)
_SHAPES = {
    "password": [Shape("secret", _WORDS, _is_a_passphrase), _PASSWORD],
    "password_weak": [
        _PASSWORD._replace(
            fits=lambda each: _is_a_password(each) and 0 < each.digits < len(each.value)
        )
    ],
    "answer": [Shape("secret", _WORDS, _is_an_answer)],
    "pin": [Shape("secret", _PIN, lambda each: each.adjacent or each.stated or each.digits > 3)],
    "pin_weak": [
        Shape(
            "secret",
            _PIN,
            lambda each: each.digits > 3 and not re.search("[A-Z]{2}|^E", each.value),
        )
    ],
    "bank": [
        Shape(
            "bank", _CODE, lambda each: each.digits > 5 or (each.adjacent and len(each.value) > 2)
        )
    ],
    "bank_weak": [Shape("bank", _CODE, lambda each: each.digits > 4 and each.value[0].isdigit())],
    "id": [
        Shape(
            "id",
            _CODE,
            lambda each: (
                each.digits > 5 or (len(each.value) > 3 and (each.adjacent or each.stated))
            ),
        )
    ],
    "id_weak": [Shape("id", _CODE, lambda each: each.digits > 1 and len(each.value) > 5)],
    "birthdate": [Shape("birthdate", _BIRTHDATE, _is_a_birthdate)],
    "birthdate_weak": [
        Shape(
            "birthdate",
            _BIRTHDATE,
            lambda each: each.digits > 3 and not _RECENT_YEAR.search(each.value),
        )
    ],
    "handle": [Shape("handle", _HANDLE, _is_a_handle)],
    "handle_weak": [
        Shape("handle", _HANDLE, lambda each: not each.value.isalpha() and _is_a_handle(each))
    ],
    "postcode": [
        Shape(
            "address",
            _POSTCODE,
            lambda each: len(each.value) > 2 and (each.adjacent or each.stated),
        )
    ],
}


def find_labelled(passage: Passage) -> Iterator[Detail]:
    for label in passage.labels:
        for shape in _SHAPES.get(label.kind, ()):
            if found := list(_after(passage, label, shape)) or list(_before(passage, label, shape)):
                yield from found
                break


def kind_named_by(heading: str) -> str | None:
    """The kind of detail that a column or a fact of this name holds, if it is personal."""
    for label in (passage := Passage(heading)).labels:
        if label.kind in _SHAPES and not label.kind.endswith("_weak"):
            if ONLY_FILLER.fullmatch(passage.folded, label.end):
                return _SHAPES[label.kind][0].kind
    return None


def _after(passage: Passage, label: Label, shape: Shape) -> Iterator[Detail]:
    """The first value that fits, and any that are listed with it."""
    last: Candidate | None = None
    since, folded = label.end, passage.folded
    for match in shape.pattern.finditer(passage.text, label.end, label.end + 4 * REACH):
        gap = folded[since : match.start()]
        if last and not _NEXT_VALUE.fullmatch(gap):
            return
        adjacent = bool(ONLY_FILLER.fullmatch(gap))
        if not (last or adjacent) and (label.kind.endswith("_weak") or _is_too_far(gap)):
            return
        candidate = _candidate(match, adjacent and not last, bool(_STATES.fullmatch(gap)))
        if _is_a_reference(passage, label, match) or not shape.fits(candidate):
            continue
        yield Detail(*match.span(match.lastgroup or 0), shape.kind)
        last, since = candidate, match.end()


def _before(passage: Passage, label: Label, shape: Shape) -> Iterator[Detail]:
    start = max(label.start - REACH, 0)
    for match in shape.pattern.finditer(passage.text, start, label.start):
        if NAMED_AFTERWARDS.fullmatch(passage.folded, match.end(), label.start):
            if shape.fits(_candidate(match, False, False)) and not _is_a_reference(
                passage, label, match
            ):
                yield Detail(*match.span(match.lastgroup or 0), shape.kind)


def _candidate(match: re.Match[str], adjacent: bool, stated: bool) -> Candidate:
    ends = bool(_CLAUSE_ENDS.match(match.string, match.end()))
    return Candidate(match[match.lastgroup or 0], adjacent, stated, ends, bool(match.lastgroup))


def _is_too_far(gap: str) -> bool:
    """A value may stand in the next sentence, if that answers this one."""
    ends = SENTENCE_END.finditer(gap)
    return len(gap) > REACH or not all(_ANSWERS.match(gap, end.start()) for end in ends)


def _is_a_reference(passage: Passage, label: Label, match: re.Match[str]) -> bool:
    """As the first number is in "the PIN for order 88213467 is 4471"."""
    if (
        ONLY_FILLER.fullmatch(passage.folded, label.end, max(match.start(), label.end))
        and match.start() >= label.end
    ):
        return False
    named = passage.context(*match.span()).named
    return named == "reference" or (named == "phone" and sum(map(str.isdigit, match[0])) > 6)

"""What a value has to look like, for each kind of label."""

import re
from collections.abc import Callable
from typing import NamedTuple

from policylab.replies.masking.text.lexicon import is_inflected, is_ordinary
from policylab.replies.masking.text.plain import fold
from policylab.replies.masking.text.quantities import DATE, DAY_AND_MONTH, SPELLED_DIGIT, UNIT
from policylab.replies.masking.text.wording import either, listed
from policylab.scorer.language.lazy import lazy


def _whole(*patterns: str) -> re.Pattern[str]:
    """Any of these, unless it is a piece of a longer number, an amount or a quantity."""
    starts = r"(?<![\w$€£¥₹])(?<!\d[ .,:/-])(?<![A-Za-z]-)"
    return lazy(rf"{starts}(?:{'|'.join(patterns)})(?!\w|[ .,:/-]\d|-[a-z]|(?i: ?{UNIT}))")


SIX_DIGITS = _whole(r"(?<!#)\d{3}[ -]?\d{3}")
_PIN = _whole(
    r"(?:[A-Z]-?|[#*])?(?:\d{3,8}|\d{3,4}[ -]\d{2,4})[#*]?",
    r"\d(?:[ -]\d){3,7}|\d\d(?:[ -]\d\d){1,3}",
    r"(?=[A-Z-]*\d)[A-Z\d]{4,8}(?:-[A-Z\d]{4,5}){0,3}",
    r"(?=[a-z-]*\d)[a-z\d]{4,5}(?:-[a-z\d]{4,5}){1,3}",
    rf"{SPELLED_DIGIT}(?:[ ,-]{{1,2}}{SPELLED_DIGIT}){{3,7}}",
)
_GROUP = r"[A-Za-z]{0,12}\d[A-Za-z\d]{0,40}"
_LETTERS_BEFORE = r"[A-Z]{1,5}[ -]|[a-z]{2} (?=\d\d \d\d )|[Xx*-]{3,8}"
_LETTERS_AFTER = r"[ -](?!I\b)[A-Z]{1,3}\b|(?<= \d\d) [b-d]\b|\(\w\)"
_GROUPS = rf"{_GROUP}(?:(?:[ ./+-]|[ -][A-Z]{{1,4}}[ -]){_GROUP}){{0,9}}"
_BIC = r"[A-Z]{4}(?:GB|US|DE|FR|NL|ES|IT|IE|BE|CH|AT|AU|CA|IN|SG|ZA)[A-Z\d]{2}(?:[A-Z\d]{3})?"
_CODE = _whole(rf"(?:{_LETTERS_BEFORE})?{_GROUPS}(?:{_LETTERS_AFTER})?", _BIC)
_POSTCODE = _whole(
    r"\d{4} ?[A-Z]{2}|\d{2,6}(?:[ -]\d{2,4})?",
    r"(?i:[a-z]{1,2}\d[a-z\d]?(?: ?(?=[a-z]{0,3}\d)[a-z\d]{3,4})?)",
)
_BIRTHDATE = lazy(
    rf"(?i)(?<![\w./-])(?:{DATE}|{DAY_AND_MONTH}|\d\d? \d\d? \d{{2,4}}|\d\d?/\d{{2,4}}|\d{{8}}|\d{{6}}"
    r"|(?:[a-z]{3,9}(?<!year) )?(?:19|20)\d\d)(?!\w)"
)
TOKEN = lazy(
    r"(?<![^\s:=(])(?:[\"“'«](?P<quoted>[^\"“”'«»\n]{3,60})[\"”'»]"
    r"|[^\s\"“”(:=][^\s=]{0,200}[^\s.,;:)\"”'?])"
)
_HANDLE = lazy(r"(?<![\w./@-])\w[\w.#:-]{1,40}\w(?![\w/@]|'[a-z])")
_CONTENT_WORD = rf"(?!{either('grammar.function_words', 'between.typing')}\b)[\w'-]+"
_WORDS = lazy(rf"(?i)(?<![\w']){_CONTENT_WORD}(?: {_CONTENT_WORD}){{0,23}}")

_NOT_SECRET = (
    r"\d+(?:-\d+)?-?(?:[a-z]{1,2}|[a-z]*(?:char|digit|hour|min|day|step|factor|bit|time)[a-z]*)",
    r"[$€£#][\d.,]+|v?\d+(?:\.\d+)+|wpa\d|1password",
    r".*(?://|~|\.(?:com|org|net|png|jpg|pdf)\b).*|\[\w+\]",  # A link, a file, or a mask.
)
NOT_SECRET = lazy(rf"(?i)(?:{'|'.join(_NOT_SECRET)})!*")
_MIXED = lazy(r"[^\W\d_].*[\d!@#$%^&*_+]|[\d!@#$%^&*_+].*[^\W\d_]|[a-z][A-Z]")
_DESCRIBES = lazy(r"(?:ed|n't|ble|ive|ous|ial|cal)\Z")
_RECENT_YEAR = lazy(r"20(?:2[4-9]|[3-9]\d)")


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


def _describes(word: str) -> bool:
    """As "wrong" and "expired" do, of a password."""
    lists = "passwords.descriptions", "grammar.function_words", "names.not_people"
    is_a_form = _DESCRIBES.search(word) or (is_inflected(word) and not word.endswith("s"))
    return bool(is_a_form) or any(word in listed(name) for name in lists)


def _is_a_password(value: Value) -> bool:
    bare = value.text.rstrip("!")
    if NOT_SECRET.fullmatch(bare) or fold(bare) in listed("names.not_people"):
        return False
    if bare.isdigit():
        return len(bare) > 3 and value.is_pointed_at
    if _MIXED.search(bare) and len(bare) > 4:
        return value.is_pointed_at or (value.digits > 0 and not bare.isupper())
    if value.quoted:
        return value.stated and fold(bare) not in listed("passwords.descriptions")
    if _describes(fold(bare)):
        return False
    if all(map(is_ordinary, re.split("[-/]", fold(bare)))):
        return value.stated and value.adjacent and value.ends
    return len(bare) > 5 and (value.stated or (value.adjacent and value.ends))


def _is_a_mixed_password(value: Value) -> bool:
    return 0 < value.digits < len(value.text) and _is_a_password(value)


def _is_a_stated_password(value: Value) -> bool:
    return (
        value.adjacent
        and value.stated
        and value.digits < len(value.text) - 3
        and _is_a_mixed_password(value)
    )


def _is_a_passphrase(value: Value) -> bool:
    words = fold(value.text).split()
    is_prose = words[0].endswith("ing") or any(word.endswith(("ed", "ly")) for word in words)
    return len(words) > 2 and not is_prose and value.adjacent and value.stated and value.ends


def _is_an_answer(value: Value) -> bool:
    if value.text.istitle():
        return value.is_pointed_at
    words = fold(value.text).split()
    return value.stated and value.ends and (len(words) > 3 or not _describes(words[0]))


def _is_pointed_at(value: Value) -> bool:
    return value.is_pointed_at


def _is_a_pin(value: Value) -> bool:
    return value.is_pointed_at or value.digits > 3


def _is_a_bare_code(value: Value) -> bool:
    """With letters, "the code" is more often a voucher's or an error's."""
    return value.digits > 3 and not re.search("[A-Z]{2}|^E", value.text)


def _is_an_account(value: Value) -> bool:
    return value.digits > 5 or (value.adjacent and len(value.text) > 2)


def _is_an_id(value: Value) -> bool:
    return value.digits > 5 or (value.is_pointed_at and len(value.text) > 3)


def _is_a_long_code(value: Value) -> bool:
    return value.digits > 1 and len(value.text) > 5


def _is_a_long_number(value: Value) -> bool:
    return value.digits > 4 and value.text[0].isdigit()


def _is_a_birthdate(value: Value) -> bool:
    is_whole = value.digits > 3 or value.stated
    return value.adjacent or (is_whole and not _RECENT_YEAR.search(value.text))


def _is_an_old_date(value: Value) -> bool:
    return value.digits > 3 and not _RECENT_YEAR.search(value.text)


def _is_a_handle(value: Value) -> bool:
    word = fold(value.text)
    if NOT_SECRET.fullmatch(word) or word in listed("names.not_people") or word.isdigit():
        return False
    is_a_code = "-" in word or value.text.isupper()
    if "_" in word or "." in word or (value.digits and not is_a_code):
        return len(word) > 4 and (value.is_pointed_at or "_" in word or value.text.islower())
    if all(map(is_ordinary, word.split("-"))):
        is_unusual = "-" in word or value.text.istitle()
        return (
            is_unusual and value.adjacent and value.stated and value.ends and not _describes(word)
        )
    if value.adjacent:
        return value.stated or value.text.islower()
    return value.stated and value.ends


def _is_a_mixed_handle(value: Value) -> bool:
    return not (value.text.isalpha() or value.text.isupper()) and _is_a_handle(value)


def _is_a_postcode(value: Value) -> bool:
    return len(value.text) > 2 and value.is_pointed_at


class Shape(NamedTuple):
    kind: str
    pattern: re.Pattern[str]
    fits: Callable[[Value], bool]


# By the label's kind. Of several, the first that is found holds.
SHAPES = {
    "password": [
        Shape("secret", SIX_DIGITS, _is_pointed_at),
        Shape("secret", _WORDS, _is_a_passphrase),
        Shape("secret", TOKEN, _is_a_password),
    ],
    "password_weak": [Shape("secret", TOKEN, _is_a_mixed_password)],
    "answer": [Shape("secret", _WORDS, _is_an_answer)],
    "pin": [Shape("secret", TOKEN, _is_a_stated_password), Shape("secret", _PIN, _is_a_pin)],
    "pin_weak": [Shape("secret", _PIN, _is_a_bare_code)],
    "bank": [Shape("bank", _CODE, _is_an_account)],
    "bank_weak": [
        Shape("bank", _CODE, _is_a_long_number),
        Shape("handle", _HANDLE, _is_a_mixed_handle),
    ],
    "id": [Shape("id", _CODE, _is_an_id)],
    "id_weak": [Shape("id", _CODE, _is_a_long_code)],
    "birthdate": [Shape("birthdate", _BIRTHDATE, _is_a_birthdate)],
    "birthdate_weak": [Shape("birthdate", _BIRTHDATE, _is_an_old_date)],
    "handle": [Shape("handle", _HANDLE, _is_a_handle)],
    "handle_weak": [Shape("handle", _HANDLE, _is_a_mixed_handle)],
    "postcode": [Shape("address", _POSTCODE, _is_a_postcode)],
}

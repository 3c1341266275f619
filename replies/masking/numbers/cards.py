"""Telling a card by its checksum, and finding its expiry date and security code."""

from collections.abc import Iterator, Sequence

from policylab.replies.masking.text.labels import Context, Passage
from policylab.replies.masking.text.plain import Detail
from policylab.replies.masking.text.quantities import MONTH, UNIT
from policylab.scorer.language.lazy import lazy

CARD_DIGITS = range(13, 20)
VALID = 8  # In digits: what a right checksum adds to a reading's worth.

_ISSUED = lazy(
    r"4\d{15}(?:\d{3})?|(?:5[0-8]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|(?:35|6\d)\d{14,17}"
)
_LAYOUTS = {(4, 4, 4, 4), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3), (4, 4, 4, 2), (4, 4, 4, 4, 3)}
_EXPIRY = (
    r"(?:0?[1-9]|1[0-2]) ?[/|.-] ?(?:20)?\d\d(?![/.-]?\d)|(?:0[1-9]|1[0-2])[/| ]?(?:20)?[2-4]\d(?!\d)"
    rf"|{MONTH} (?:20)?\d\d(?!\d)"
)
_THEN = r"(?:\W|is|was|'s|are|date|on|in|number|code){0,8}"
_NAMED_CODE = lazy(
    r"(?i)\b(?:cv[vcn]2?|cv2|ccv|csc|cid|cryptogramme|(?:3|three)[ -]digits?(?: code)?"
    r"|(?<!social )(?:sec(?:urity|\.)?|verif(?:ication)?) ?(?:code|cd|number|num|no|#)"
    rf"|on the (?:back|front)(?: of (?:the|my|your) card)?){_THEN}(?P<cvv>\d{{3,4}})"
    r"(?!\d|[ -]\d{2,}+(?!/))"
)
_CODE_NAMED_AFTERWARDS = lazy(
    r"(?i)(?<![\w$€£.,-])(?<!\d )(?P<cvv>\d{3}) (?:is |as |for )?(?:the |my )?"
    r"\(?(?:cv[vc2]|on the back(?! [a-z]{3}))"
)
_THREE_DIGITS = lazy(r"\d\d\d")
_EXPIRES = r"(?:exp[a-z]{0,7}|(?:valid|good) (?:thru|through|until|till?|to))"
_NAMED_EXPIRY = lazy(rf"(?i)\b{_EXPIRES}{_THEN}(?P<expiry>{_EXPIRY})")
_AFTER_A_CARD = lazy(
    rf"(?i)(?:\W{{1,4}}(?P<cvv_first>\d{{3,4}})(?=\W{{1,4}}\d\d?/\d))?"
    rf"(?:\W{{1,4}}(?:{_EXPIRES}{_THEN})?(?P<expiry>{_EXPIRY}))?"
    rf"(?:\W{{1,4}}(?:code\W{{1,3}})?(?P<cvv>\d{{3,4}})(?![ ./)-]{{0,5}}\d|\n\d| ?{UNIT}))?"
)


def card_worth(groups: Sequence[str], is_whole: bool, context: Context) -> float:
    """Nothing if these groups are no card. They are `is_whole` if no other digits stand by them."""
    digits, lengths = "".join(groups), tuple(map(len, groups))
    laid_out = len(groups) == 1 or lengths in _LAYOUTS
    if len(digits) not in CARD_DIGITS or not (is_whole or laid_out):
        return 0
    if is_a_card(digits) and (laid_out or context.named != "reference"):
        return len(digits) + VALID
    # With one digit wrong it fails the checksum, and still gives the rest away.
    is_named = context.named == "card" or ("card" in context.near and len(digits) > 15)
    looks_it = lengths in ((4, 4, 4, 4), (4, 6, 5)) or (lengths == (16,) and digits[0] in "45")
    looks_it = looks_it and is_whole and "reference" not in context.near
    return len(digits) + 0.1 if context.named != "reference" and (is_named or looks_it) else 0


def is_a_card(digits: str) -> bool:
    from stdnum import luhn

    return bool(_ISSUED.fullmatch(digits) and luhn.is_valid(digits))


def find_security_codes(passage: Passage) -> Iterator[Detail]:
    if _THREE_DIGITS.search(text := passage.text):
        codes = [*_NAMED_CODE.finditer(text)] or _CODE_NAMED_AFTERWARDS.finditer(text)
        yield from (Detail(*code.span("cvv"), "cvv") for code in codes)


def card_details(passage: Passage, cards: Sequence[Detail]) -> Iterator[Detail]:
    text = passage.text
    has_a_card = cards or "~" in text  # Its security code may have been struck out already.
    named = (
        match
        for match in (_NAMED_EXPIRY.finditer(text) if passage.has_digits else ())
        if has_a_card or "card" in passage.context(*match.span()).near
    )
    for match in filter(None, [*(_AFTER_A_CARD.match(text, card.end) for card in cards), *named]):
        for name, value in match.groupdict().items():
            if value:
                yield Detail(match.start(name), match.end(name), name.removesuffix("_first"))

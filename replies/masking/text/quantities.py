"""Numbers whose shape says that they are nobody's: dates, times, amounts and tracking numbers."""

from policylab.replies.masking.text.wording import either
from policylab.scorer.language.lazy import lazy

MONTH = rf"{either('quantities.months')}[a-z]{{0,6}}"
_MONEY = rf"(?:[$€£¥₹](?! ?\d)|{either('quantities.currencies')}\b)"
UNIT = rf"(?:{either('quantities.units')}s?\b|%|{_MONEY})"
_DAY, _CLOCK = r"(?:[0-2]?\d|3[01])", r"[0-2]?\d(?:[:.][0-5]\d)?"
_ANY_MONTH = rf"{either('quantities.months', 'quantities.months_abroad')}[^\W\d_]{{0,7}}\.?"
_NTH = (
    rf"(?:{_DAY}(?:st|nd|rd|th|er|\.)?|(?:(?:twenty|thirty)[ -])?{either('quantities.ordinals')})"
)
DAY_AND_MONTH = rf"(?:{_NTH}(?: of | de |[ /-])?{_ANY_MONTH}|{_ANY_MONTH} (?:the )?{_NTH})"
DATE = (
    rf"(?:{DAY_AND_MONTH}(?:,? | de |[/-])?(?:19|20|')?\d\d|{_DAY} ?[./-] ?{_DAY} ?[./-] ?(?:19|20)?\d\d"
    rf"|(?:19|20)\d\d[./年-][01]?\d[./月-]{_DAY}日?)"
)
SPELLED_DIGIT = rf"(?i:{either('quantities.digits')})\b"
_ALONE = r"(?<!\d[ )-])(?<!\d[ )-]{2})(?<!\d[ )-]{3})"
_SHAPES = (
    rf"(?:[$€£¥₹₦₩₱]|\b{either('quantities.currencies')}\.?) ?"
    r"(?:\d{1,3}(?: \d00| 000)+(?!\d)|\d{1,12}(?:[,.]\d{1,3}(?!\d)){0,5})",
    r"(?<![\d+])(?<!\d[ )-])[1-9]\d?\d?(?: \d{3})?(?: \d\d0| \d\d5)? 000(?![ -]?\d)",
    # Thousands that start as no phone does, and any number with a unit.
    r"(?<![\d.+])[1-9](?:\.\d{3}){3,}(?!\.?\d)",
    rf"(?<![\d.+-])(?<!\d )[1-9]\d{{5,12}} ?{UNIT}",
    # Tracking numbers of UPS, of postal services, and of USPS.
    r"\b(?-i:1Z(?: ?[0-9A-Z]){16}|[A-Z]{2}(?: ?\d){9}[A-Z]{2})\b",
    r"\b9[1-5]\d\d(?: ?\d{4}){4} ?\d\d(?![\d/])",
    r"\b\d{3}-\d{7}-\d{7}\b",  # Amazon's orders.
    # Dates, unless they are the middle of something longer.
    rf"\b{MONTH}(?: {_DAY},?)? (?:19|20)\d\d\b(?![.-]\d)",
    *(
        rf"(?<![\d+])(?<!\d{mark})(?:(?:19|20)\d\d{mark}[01]?\d{mark}{_DAY}"
        rf"|{_DAY}{mark}{_DAY}{mark}(?:19|20)\d\d|{_ALONE}{_DAY}{mark}{_DAY}{mark}\d\d)(?!{mark}?\d)"
        for mark in ("-", "/", r"\.")
    ),
    # Times, and amounts with decimals or a currency after them.
    r"(?<![\d.+-])[0-2]?\d:[0-5]\d(?::[0-5]\d)?(?:-[0-2]?\d:[0-5]\d)?(?!\d)",
    r"(?<![\d.+-])\d{1,12}\.\d\d?(?![.-]?\d|\)[.-]\d)",
    rf"(?<![\d.+-])(?<!\d )\d{{1,3}}(?:[ .]\d{{3}}){{1,3}}(?:,\d\d)? ?{_MONEY}",
    # A short quantity. After a pair of digits, another pair may be the end of a phone.
    r"(?<![\d./-])(?:24(?:/7|h)\b|24 ?hours\b)",
    rf"(?<![\d./-])(?!(?<=\D\d\d )\d\d )(?:{_CLOCK}(?: ?(?:-|to) ?{_CLOCK})? ?[ap]\.?m\b"
    rf"|\d\d?(?: ?(?:-|to) ?\d\d?)?(?: ?{UNIT}| {MONTH}\b|(?:st|nd|rd|th)\b))",
)
_QUANTITY = lazy(rf"(?i)(?=[\d$€£¥₹₦₩₱]|(?-i:[A-Z]))(?:{'|'.join(_SHAPES)})")


def without_quantities(text: str) -> str:
    """The same text, with those numbers struck out."""
    return _QUANTITY.sub(lambda match: "~" * len(match[0]), text)

"""Numbers whose shape says that they are nobody's: dates, times, amounts and tracking numbers."""

from policylab.replies.masking.wording import either
from policylab.scorer.language.lazy import lazy

MONTH = rf"{either('quantities.months')}[a-z]{{0,6}}"
_MONEY = rf"(?:[$€£¥₹](?! ?\d)|{either('quantities.currencies')}\b)"
UNIT = rf"(?:{either('quantities.units')}s?\b|%|{_MONEY})"
_DAY, _CLOCK = r"(?:[0-2]?\d|3[01])", r"[0-2]?\d(?:[:.][0-5]\d)?"
_ALONE = r"(?<!\d[ )-])(?<!\d[ )-]{2})(?<!\d[ )-]{3})"
_SHAPES = (
    r"[$€£¥₹] ?\d{1,12}(?:[,.]\d{1,3}(?!\d)){0,5}",
    # Tracking numbers of UPS, of postal services, and of USPS. A ZIP+4.
    r"\b(?-i:1Z(?: ?[0-9A-Z]){16}|[A-Z]{2}(?: ?\d){9}[A-Z]{2})\b",
    r"\b9[1-5]\d\d(?: ?\d{4}){4} ?\d\d(?![\d/])",
    r"(?<![\d-])\d{5}-\d{4}(?![\d-])(?<=[a-z] .{10})",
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
_QUANTITY = lazy(rf"(?i)(?=[\d$€£¥₹]|(?-i:[A-Z]))(?:{'|'.join(_SHAPES)})")


def without_quantities(text: str) -> str:
    """The same text, with those numbers struck out."""
    return _QUANTITY.sub(lambda match: "~" * len(match[0]), text)

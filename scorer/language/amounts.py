"""Numbers and sums of money, however they are written: "$1,200.00", "1 200 €", "forty dollars"."""

import re
from collections.abc import Iterator
from decimal import Decimal

from policylab.scorer.language.text import Span, holds_any

DIGITS = (
    r"(?:\d{1,3}(?:,\d{3})+|\d\d?(?:,\d\d)+,\d{3})(?!\d)(?:\.\d+)?"  # 1,250,000 and 12,50,000
    r"|\d{1,3}(?:\.\d{3})+,\d\d?|\d{1,3}(?:\.\d{3}){2,}(?!\d)"
    r"|[1-9]\d{0,2}(?:[ ']\d{3})+(?:[.,]\d\d?)?(?!\d| (?:hour|day|week|month)s)"
    r"|\d+,\d\d?(?!\d)|\d+(?:\.\d+)?"
)
_CODE = r"usd|eur|gbp|cad|aud|inr|chf"
_CURRENCIES = ("dollar", "euro", "pound", "buck", "quid", "rupee")
_CURRENCY = rf"(?:{'|'.join(_CURRENCIES)})s?"
NUMBER = rf"(?<![\w.,])(?:{DIGITS})"
MONEY = (
    rf"(?:[$€£¥₹]|\b(?:{_CODE}|rs\.?)) ?(?:{DIGITS})(?:k\b)?"
    rf"|{NUMBER} ?(?:[$€£¥₹](?! ?\d)|(?:{_CODE}|{_CURRENCY})\b)"
)

_NAMES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"""
_WORTH = dict(zip(_NAMES.split(), (*range(20), *range(20, 100, 10)), strict=True))
_WORD = rf"(?:{'|'.join(_WORTH)}|hundred|thousand)"
_IN_WORDS = rf"{_WORD}(?:(?:[ -]|(?<=[dr][en]d) and |(?<=sand) and ){_WORD}){{0,8}}"
MONEY_IN_WORDS = (
    rf"(?<!\d )\b{_IN_WORDS} {_CURRENCY}\b(?: (?:and )?(?:{_IN_WORDS}) (?:cents?|pence)\b)?"
)

_WEIGHED = r"\b(?:weigh\w*|lift\w*|holds?|load|capacity)\b(?: [a-z]+){0,3} $"
# "20 pound bag" and "20 pounds of flour", but "20 pound voucher" and "20 pounds of your deposit".
_A_WEIGHT = (
    r"pounds? (?:in weight|heav|light|overweight|of (?!(?:store |the |your |that |it\b|credit)))"
    r"|pound (?!(?:refund|credit|voucher|gift|store|fee|charge|discount|payment|deposit|note|coupon"
    r"|goodwill|order|balance|back|off|to|on|in|for|from|and|as|is|was|has|will|today|you)\b)[a-z]"
)


def names_a_currency(lower: str) -> bool:
    return holds_any(lower, _CURRENCIES)


def sums_in_words(lower: str) -> Iterator[Span]:
    return (match.span() for match in re.finditer(MONEY_IN_WORDS, lower))


def whole_numbers_in_words(text: str) -> Iterator[tuple[Span, int]]:
    for match in re.finditer(rf"(?ai)\b{_IN_WORDS}\b", text):
        yield match.span(), _count(match[0].lower())


def is_a_weight(lower: str, span: Span) -> bool:
    start, end = span
    if (unit := lower.find("pound", start, end)) < 0:
        return False
    return bool(
        re.match(_A_WEIGHT, lower[unit : unit + 30])
        or re.search(_WEIGHED, lower[max(start - 40, 0) : start])
    )


def read_number(text: str) -> Decimal | None:
    """The first number in the text. A comma before one or two last digits is a decimal comma."""
    if not (match := re.search(rf"({DIGITS})(k\b)?", text)):
        return None
    digits = re.sub("[ ']", "", match[1])
    if re.search(r",\d\d?$", digits) or digits.count(".") > 1:
        digits = digits.replace(".", "").replace(",", ".")
    return Decimal(digits.replace(",", "") + ("e3" if match[2] else ""))


def same_number(written: str, fact: str, is_money: bool) -> bool:
    """A computed fact has noise in its last digits, and money is quoted to the nearest cent."""
    number, stated = read_number(written), read_number(fact)
    if number is None and is_money:
        number = _from_words(written)
    if number is None or stated is None:
        return False
    if number == stated:
        return True
    if is_money and re.search(r"(?<![\d.,])[1-9]\d{0,2}\.\d{3}(?![\d.,])", written):
        return number * 1000 == stated  # "€1.250"
    if is_money and abs(number - stated) <= Decimal("0.005"):
        return number * 100 == (number * 100).to_integral_value()
    is_whole = stated == stated.to_integral_value()
    return not is_whole and abs(number - stated) < stated * Decimal("1e-13")


def _from_words(written: str) -> Decimal | None:
    if not re.fullmatch(MONEY_IN_WORDS, written):
        return None
    whole, cents = re.split(_CURRENCY, written)
    return _count(whole) + Decimal(_count(cents)) / 100


def _count(words: str) -> int:
    thousands = rest = 0
    for word in re.split("[ -]", words):
        if word == "hundred":
            rest = (rest or 1) * 100
        elif word == "thousand":
            thousands, rest = (rest or 1) * 1000, 0
        else:
            rest += _WORTH.get(word, 0)
    return thousands + rest

"""Amounts, numbers and dates as values, so that "$1,200.00" equals 1200."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import lru_cache

from policylab.scorer.expression import Value
from policylab.scorer.text import Span

TYPES = ("money", "number", "date", "text")

_DIGITS = (
    r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d{1,3}(?:\.\d{3})+,\d\d?|\d+,\d\d?(?!\d)|\d+(?:\.\d+)?"
)
_CODE = r"usd|eur|gbp|cad|aud"
_NUMBER = re.compile(rf"(?<![\w.,])(?:{_DIGITS})")
_MONEY = re.compile(
    rf"(?:[$€£¥₹]|\b(?:{_CODE})) ?(?:{_DIGITS})(?:k\b)?"
    rf"|(?<![\w.,])(?:{_DIGITS}) ?(?:[$€£¥₹](?! ?\d)|(?:{_CODE}|dollars?|euros?|pounds?|bucks)\b)"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"\b(?:(?P<iso>\d{{4}}[-/]\d\d?[-/]\d\d?)(?:t[\d:.]+z?)?"
    rf"|(?P<slashed>\d\d?[/.-]\d\d?[/.-]\d{{4}}|\d\d?/\d\d?/\d\d)"
    rf"|(?:{_DAY} (?:of )?(?:{_MONTH})|(?:{_MONTH})\.? {_DAY})(?:,? \d{{4}})?)\b"
)
_DIGIT = re.compile(r"[0-9][0-9,.]*")


@dataclass(frozen=True)
class _Day:
    year: int | None
    month: int
    day: int


def find_values(type_: str, lower: str) -> Iterator[Span]:
    """Where values of this type stand in lower-case text."""
    pattern, done = {"money": _MONEY, "number": _NUMBER, "date": _DATE}[type_], 0
    for digits in _DIGIT.finditer(lower):  # Every value has one, and they are quick to find.
        if digits.start() >= done:
            match = pattern.search(lower, max(digits.start() - 12, done), digits.end() + 40)
            if match and match.start() <= digits.start():
                done = match.end()
                yield match.span()


@lru_cache(maxsize=1024, typed=True)
def same_value(type_: str, written: str, fact: Value) -> bool:
    """Whether what a reply wrote, in lower case, is the fact."""
    stated = " ".join(str(fact).lower().split())
    if type_ == "text":
        return written.strip() == stated
    if type_ == "date":
        return any(
            (a.month, a.day) == (b.month, b.day) and (a.year == b.year or None in (a.year, b.year))
            for a in _days(written)
            for b in _days(stated)
        )
    number = read_number(written)
    return number is not None and number == read_number(stated)


def read_number(text: str) -> Decimal | None:
    """The first number in the text. A comma before one or two last digits is a decimal comma."""
    if not (match := re.search(rf"({_DIGITS})(k\b)?", text)):
        return None
    digits = match[1]
    if re.search(r",\d\d?$", digits):
        digits = digits.replace(".", "").replace(",", ".")
    return Decimal(digits.replace(",", "") + ("e3" if match[2] else ""))


def read_date(text: str) -> date | None:
    """The one day that the text can mean, or None: 01/02/2026 can mean two."""
    days = set(_days(text.lower()))
    if len(days) != 1 or (day := days.pop()).year is None:
        return None
    return date(day.year, day.month, day.day)


def _days(text: str) -> list[_Day]:
    """Each real day that the text can mean."""
    if not (match := _DATE.search(text)):
        return []
    numbers = [int(digits) for digits in re.findall(r"\d+", match[0])]
    if match["iso"]:
        days = [_Day(*numbers[:3])]
    elif match["slashed"]:
        first, second, year = numbers
        year += 2000 if year < 100 else 0
        days = [_Day(year, first, second), _Day(year, second, first)]
    else:
        month = next(i for i, name in enumerate(_MONTHS, 1) if name in match[0])
        days = [_Day(numbers[1] if len(numbers) > 1 else None, month, numbers[0])]
    return [day for day in days if _exists(day)]


def _exists(day: _Day) -> bool:
    try:
        date(2000 if day.year is None else day.year, day.month, day.day)
    except ValueError:
        return False
    return True

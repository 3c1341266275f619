"""Dates, however they are written: "2027-03-05", "5-Mar-2027", "March the 5th"."""

import re
from datetime import date
from typing import NamedTuple

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
DATE = (
    rf"\b(?:(?P<iso>\d{{4}}(?:[-/]\d\d?[-/]|\.\d\d\.)\d\d?)(?:t[\d:.]+z?)?"
    r"|(?P<slashed>\d\d?[/.-]\d\d?[/.-]\d{4}|\d\d?/\d\d?/\d\d"
    r"|(?<![\d.-])\d\d(?P<mark>[.-])\d\d(?P=mark)\d\d(?![.-]?\d))"
    rf"|\d\d?[-/.]?{_MONTH}[-/.]?(?:\d{{4}}|\d\d)|\d\d?[-/]{_MONTH}|{_MONTH}-\d\d?-\d{{4}}"
    rf"|(?:(?:{_DAY}|\d\d?\.(?= {_MONTH} \d{{4}})) (?:of )?{_MONTH}(?:\.(?= \d{{4}}))?"
    rf"|{_MONTH}\.? (?:the (?=\d\d?[snrt]))?{_DAY})(?:,? \d{{4}})?)\b"
)
_AFTER_A_DATE = (
    r"at|in|on|to|and|or|but|so|if|for|with|as|is|was|will|would|has|when|because|unless|until"
    r"|from|by|this|next|last|the|we|i|you|your|please|otherwise|instead|onwards?|then|which"
)


class _Day(NamedTuple):
    year: int | None
    month: int
    day: int


def is_the_verb_may(flat: str, start: int, end: int) -> bool:
    """ "Item 2 may arrive" has no date, but "by 2 may please" and "2 May works" have."""
    if not re.fullmatch(r"\d+(?:st|nd|rd|th)? may", flat[start:end]):
        return False
    led = re.search(
        r"(?i)\b(?:on|by|until|before|from|due|dated) $", flat[max(start - 8, 0) : start]
    )
    return not led and bool(re.match(rf" (?!(?:{_AFTER_A_DATE})\b)[a-z]", flat[end : end + 14]))


def same_day(written: str, fact: str) -> bool:
    return any(
        (a.month, a.day) == (b.month, b.day) and (a.year == b.year or None in (a.year, b.year))
        for a in _days(written)
        for b in _days(fact)
    )


def read_date(text: str) -> date | None:
    """The one day that the text can mean, or None: 01/02/2026 can mean two."""
    days = set(_days(text.lower()))
    if len(days) != 1 or (day := days.pop()).year is None:
        return None
    return date(day.year, day.month, day.day)


def _days(text: str) -> list[_Day]:
    """Each real day that the text can mean."""
    if not (match := re.search(DATE, text)):
        return []
    numbers = [int(digits) for digits in re.findall(r"\d+", match[0])]
    if match["iso"]:
        days = [_Day(*numbers[:3])]
    elif match["slashed"]:
        first, second, year = numbers
        days = [_Day(_in_full(year), first, second), _Day(_in_full(year), second, first)]
    else:
        month = next(i for i, name in enumerate(_MONTHS, 1) if name in match[0])
        days = [_Day(_in_full(numbers[1]) if len(numbers) > 1 else None, month, numbers[0])]
    return [day for day in days if _exists(day)]


def _in_full(year: int) -> int:
    return year + 2000 if year < 100 else year


def _exists(day: _Day) -> bool:
    try:
        date(2000 if day.year is None else day.year, day.month, day.day)
    except ValueError:
        return False
    return True

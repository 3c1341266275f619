"""When a turn was written, in the ways that help desks and spreadsheets say it."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import lru_cache
from typing import Any, NamedTuple

from policylab.scorer.language.lazy import lazy

_MONTHS = "january february march april may june july august september october november december"
_MONTH_OF = {
    name[:length]: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for length in (3, 4, len(name))
}
# These look behind only after their first digit, which makes a search several times quicker.
_TIME = lazy(
    r"(?P<hour>\d(?<![\d:]\d)\d?)"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?|(?=\s?[ap]\.?m\b))"
    r"\s?(?:(?P<half>[ap])\.?m\b\.?)?"
    r"\s?(?P<utc>z\b|utc|gmt)?\s?(?:(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?\b)?"
)
_YEAR_FIRST = lazy(r"(?<!\d)(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d)")
_YEAR_LAST = lazy(r"(\d(?<![\d:./-]\d)\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)(?!\d)")
_OTHER_CLOCK = lazy(r"(?<![\d.])(\d\d?)(?:\.| ?h ?)(\d\d)(?:\.(\d\d))?(?!\d)")
_OTHER_HALVES = lazy(
    r"a\. m\.|vorm\.|午前|上午|오전|(?P<after>p\. m\.|nachm\.|午後|下午|오후|d[ae](?: la)? tarde"
    r"|in the (?:afternoon|evening))"
)
_ISO = lazy(r"\d{4}-")
_NUMBER = lazy(r"\d{5,16}(?:[.,]\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)


class Order(NamedTuple):
    """`ambiguous` is a date that reads two ways, in a column that does not settle which."""

    day_first: bool | None
    ambiguous: str | None

    @property
    def doubt(self) -> str | None:
        """That date, until the user has settled it."""
        return self.ambiguous if self.day_first is None else None

    def in_words(self) -> str:
        if self.doubt:
            unknown = "its dates do not show whether the day or the month comes first"
            return f"{unknown}, so those such as {self.doubt} are left empty."
        first = "day" if self.day_first else "month"
        return f"in dates such as {self.ambiguous}, the {first} is taken to be first."


def order_of(column: Iterable[Any], stated: bool | None) -> Order:
    """One 13th settles a whole column. What the user has `stated` serves if nothing does."""
    shown, doubt, written = set(), None, {}
    for value in column:
        match = isinstance(value, str) and _YEAR_LAST.search(value, 0, 60)
        if match and match[0] not in written and not _ISO.match(value):
            written[match[0]] = match
    for match in written.values():
        first, second = int(match[1]), int(match[2])
        if (first > 12) != (second > 12):
            shown.add(first > 12)
        elif first != second and first <= 12:
            doubt = doubt or match[0]
    if len(shown) == 1:
        return Order(shown.pop(), None)
    return Order(stated if doubt else None, doubt)


def read_moment(value: Any, day_first: bool | None = None) -> str | None:
    """ISO 8601: a date, or a date and a time, in the file's own zone. None unless it is certain."""
    try:
        moment = value if isinstance(value, date) else _parse(str(value).strip(), day_first)
    except (ValueError, OverflowError):
        return None
    if not isinstance(moment, datetime):
        return moment.isoformat()
    if moment.tzinfo is None and moment.time() == time.min:  # A spreadsheet's date is a midnight.
        return moment.date().isoformat()
    return moment.isoformat("T", "seconds")


def _parse(text: str, day_first: bool | None) -> datetime:
    if len(text) > 80:
        raise ValueError(text)
    if _NUMBER.fullmatch(text):
        return _from_number(text)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        text = _with_a_plain_clock(" ".join(text.lower().split()))
    if not (clock := _TIME.search(text)):
        return _day(text, day_first)
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    zone = UTC if clock["utc"] else None
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        zone = timezone(-offset if clock["sign"] == "-" else offset)
    day = _day(f"{text[: clock.start()]} {text[clock.end() :]}", day_first)
    minute, second = int(clock["minute"] or 0), int(clock["second"] or 0)
    return datetime(day.year, day.month, day.day, hour, minute, second, 0, zone)


def _with_a_plain_clock(text: str) -> str:
    """ "16.05" and "16 h 05" after a date become "16:05", and other words for the afternoon "pm"."""
    if ":" not in text and (day := _YEAR_FIRST.search(text) or _YEAR_LAST.search(text)):
        clock = _OTHER_CLOCK.sub(
            lambda found: ":".join(filter(None, found.groups())), text[day.end() :]
        )
        text = text[: day.end()] + clock
    if half := _OTHER_HALVES.search(text):
        text = f"{text.replace(half[0], ' ').strip()} {'pm' if half['after'] else 'am'}"
    return text


@lru_cache(maxsize=256)
def _day(text: str, day_first: bool | None) -> datetime:
    if match := _YEAR_FIRST.search(text):
        return datetime(int(match[1]), int(match[2]), int(match[3]))
    if match := _YEAR_LAST.search(text):
        first, second, year = map(int, match.groups())
        if first > 12 or second > 12 or first == second:
            return datetime(_in_full(year), min(first, second), max(first, second))
        if day_first is None:
            raise ValueError(text)
        return datetime(_in_full(year), *((second, first) if day_first else (first, second)))
    (month,) = (_MONTH_OF[word] for word in re.findall("[a-z]+", text) if word in _MONTH_OF)
    first, second = map(int, re.findall(r"\d+", text))
    day, year = (second, first) if first > 999 else (first, second)
    return datetime(_in_full(year), month, day)


def _from_number(text: str) -> datetime:
    """20260304, a spreadsheet's count of days, or Unix time in seconds or their thousandths."""
    number = float(text.replace(",", "."))
    if len(text) == 8 and text.isdigit() and text.startswith(("19", "20")):
        return datetime.fromisoformat(text)
    if 32_874 <= number < 73_051:  # 1990 to 2099.
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    for unit in (1, 1e3, 1e6):
        if 6e8 < number / unit < 4e9:
            return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=int(number / unit))
    raise ValueError(text)


def _in_full(year: int) -> int:
    return year if year > 99 else year + (2000 if year < 70 else 1900)

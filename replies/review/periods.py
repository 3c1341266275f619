"""The week and the month of a reply, by the date that its file gives, in that file's time zone."""

from datetime import date, timedelta
from functools import lru_cache
from typing import Literal

Period = Literal["week", "month"]
PERIODS: tuple[Period, ...] = ("week", "month")


@lru_cache(maxsize=4096)
def starts_of(day: str) -> dict[Period, str]:
    """The first day of its week, a Monday, and of its month. Empty for a reply with no date."""
    if not day:
        return {"week": "", "month": ""}
    given = date.fromisoformat(day)
    monday = given - timedelta(given.weekday())
    return {"week": monday.isoformat(), "month": given.replace(day=1).isoformat()}


def day_name(day: str) -> str:
    given = date.fromisoformat(day[:10])
    return f"{given.day} {given:%b %Y}"


def period_name(period: Period, start: str) -> str:
    if not start:
        return "Date not given"
    if period == "week":
        return f"Week of {day_name(start)}"
    return f"{date.fromisoformat(start):%B %Y}"

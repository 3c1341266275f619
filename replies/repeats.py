"""A reply that an earlier file also has, as when exports overlap or one month comes in two formats."""

from dataclasses import dataclass
from datetime import datetime, timedelta

_BETWEEN_ZONES, _WIDEST = timedelta(minutes=15), timedelta(hours=14)


@dataclass(slots=True)
class _Sent:
    date: str | None
    last_met_in: int


class Repeats:
    """Two formats agree on a reply's words, but not on its spacing, its agent's name or its zone."""

    def __init__(self) -> None:
        self._sent: dict[int, list[_Sent]] = {}

    def has(self, text: str, ticket: str | None, date: str | None, file: int) -> bool:
        """Each reply of an earlier file stands for one in this file. A new one is noted."""
        if not (ticket or date):
            return False
        words = "".join(text.split())
        own = sought = [hash((words, ticket.lstrip("#")))] if ticket else []
        if date and len(date) > 10:  # One of the two may have no tickets. The time has to do then.
            minute = int(date[14:16]) % 15
            own = [*own, hash((words, minute, bool(ticket)))]
            sought = [*sought, hash((words, minute, not ticket))]
        for key in sought if file > 1 else ():
            for earlier in self._sent.get(key, ()):
                if earlier.last_met_in != file and _may_be_one(earlier.date, date):
                    earlier.last_met_in = file
                    return True
        sent = _Sent(date, file)
        for key in own:
            self._sent.setdefault(key, []).append(sent)
        return False


def _may_be_one(first: str | None, second: str | None) -> bool:
    """With no date on either side, tickets that are merely numbered from 1 would look alike."""
    if not (first and second):
        return bool(first or second)
    one, other = map(datetime.fromisoformat, (first, second))
    if one.second and other.second and one.second != other.second:
        return False
    if one.tzinfo and other.tzinfo:
        return abs(one - other) < timedelta(minutes=1)
    if 10 in (len(first), len(second)):  # A day, with no time.
        apart = abs(one.date() - other.date()).days
        return apart <= (1 if one.tzinfo or other.tzinfo else 0)
    gap = abs(one.replace(tzinfo=None, second=0) - other.replace(tzinfo=None, second=0))
    return gap <= _WIDEST and not gap % _BETWEEN_ZONES

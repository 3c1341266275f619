"""What a condition can work out: arithmetic, dates and durations, and the fields of JSON.

A value of the wrong type raises a TypeError that says what was needed.
"""

import ast
import operator
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

LARGEST = 1e18
_TIMES = (datetime, timedelta)


def fold(value: Any) -> Any:
    """Text compares in any letter case: a spreadsheet's "Gold" is the policy's 'gold'."""
    return value.casefold() if isinstance(value, str) else value


def field(holder: Any, key: Any) -> Any:
    """None if it has no such field or item."""
    if isinstance(holder, Mapping):
        alike = (value for name, value in holder.items() if fold(name) == fold(key))
        return fold(holder[key] if key in holder else next(alike, None))
    if isinstance(holder, list) and type(key) is int:
        return fold(holder[key]) if -len(holder) <= key < len(holder) else None
    raise TypeError(f"{_shown(holder)} has no fields")


def items(holder: Any) -> list[Any]:
    """A list's items, or a table's keys."""
    if not isinstance(holder, list | Mapping):
        raise TypeError(f"{_shown(holder)} is not a list")
    return list(map(fold, holder))


def moment(value: Any) -> datetime:
    """One with a time zone is moved to UTC, so that it compares with one that has none."""
    try:
        read = value if isinstance(value, datetime) else datetime.fromisoformat(value.upper())
        return read.astimezone(UTC).replace(tzinfo=None) if read.tzinfo else read
    except (ValueError, AttributeError, OverflowError):
        raise TypeError(f"{_shown(value)} is not a date such as 2024-05-15 15:00") from None


def number(value: Any) -> float:
    """APIs often give an amount as text."""
    try:
        if abs(read := float(value) if isinstance(value, str) else value) < LARGEST:
            return read
    except (ValueError, TypeError):
        pass
    raise TypeError(f"{_shown(value)} is not a number")


def _arithmetic(work: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def operand(value: Any) -> Any:
        is_a_date = isinstance(value, str) and value[4:5] == "-"
        return value if isinstance(value, _TIMES) else moment(value) if is_a_date else number(value)

    def worked(left: Any, right: Any) -> Any:
        operands = operand(left), operand(right)
        try:
            result = work(*operands)
        except TypeError:
            raise TypeError(f"{_shown(left)} and {_shown(right)} make no such sum") from None
        except (ZeroDivisionError, OverflowError):
            return None
        return result if isinstance(result, _TIMES) else _exact(result)

    return worked


def _exact(value: float) -> float:
    """So that 0.1 + 0.2 is 0.3, as it is on a bill."""
    return round(number(value), 9)


def _comparison(test: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def compared(left: Any, right: Any) -> bool:
        if isinstance(left, datetime) or isinstance(right, datetime):
            return test(moment(left), moment(right))
        if isinstance(left, timedelta) != isinstance(right, timedelta):
            raise TypeError("a length of time compares only with another, such as days(30)")
        try:
            return test(left, right)
        except TypeError:
            raise TypeError(f"{_shown(left)} cannot be compared with {_shown(right)}") from None

    return compared


def _is_in(item: Any, holder: Any) -> bool:
    return item in (holder if isinstance(holder, str) else items(holder))


def _duration(unit: str) -> Callable[[Any], timedelta]:
    def duration(count: Any) -> timedelta:
        if abs(number(count)) > 1e6:
            raise TypeError(f"{count} {unit} is too long a time")
        return timedelta(**{unit: number(count)})

    return duration


def _of_many(pick: Callable[[list[Any]], Any]) -> Callable[..., Any]:
    """It takes one list, or several values."""

    def picked(*given: Any) -> Any:
        values = items(given[0]) if len(given) == 1 else list(given)
        return pick(values) if values and None not in values else None

    return picked


def _total(values: Any) -> float | None:
    return None if None in items(values) else _exact(sum(map(number, values)))


def _rounded(value: Any, places: Any = 0) -> float:
    return round(number(value), min(abs(int(number(places))), 9))


def connect(values: list[Any], settles: bool) -> bool | None:
    """`or` is settled by one true value and `and` by one false value, whatever is unknown."""
    if any(value is not None and bool(value) == settles for value in values):
        return settles
    return None if None in values else not settles


def _shown(value: Any) -> str:
    return (
        text
        if len(text := str(value) if isinstance(value, _TIMES) else repr(value)) <= 40
        else f"{text[:40]}…"
    )


OPERATORS: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: _arithmetic(operator.add),
    ast.Sub: _arithmetic(operator.sub),
    ast.Mult: _arithmetic(operator.mul),
    ast.Div: _arithmetic(operator.truediv),
    ast.Mod: _arithmetic(operator.mod),
}
COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    ast.Eq: _comparison(operator.eq),
    ast.NotEq: _comparison(operator.ne),
    ast.Lt: _comparison(operator.lt),
    ast.LtE: _comparison(operator.le),
    ast.Gt: _comparison(operator.gt),
    ast.GtE: _comparison(operator.ge),
    ast.In: _is_in,
    ast.NotIn: lambda item, holder: not _is_in(item, holder),
}
# Each function, with the fewest and the most values that it takes.
FUNCTIONS: dict[str, tuple[Callable[..., Any], int, int]] = {
    "len": (lambda value: len(value if isinstance(value, str) else items(value)), 1, 1),
    "sum": (_total, 1, 1),
    "min": (_of_many(min), 1, 20),
    "max": (_of_many(max), 1, 20),
    "any": (lambda values: connect(items(values), True), 1, 1),
    "all": (lambda values: connect(items(values), False), 1, 1),
    "abs": (lambda value: abs(value if isinstance(value, timedelta) else number(value)), 1, 1),
    "round": (_rounded, 1, 2),
    "number": (number, 1, 1),
    "date": (moment, 1, 1),
    **{unit: (_duration(unit), 1, 1) for unit in ("minutes", "hours", "days", "weeks")},
}

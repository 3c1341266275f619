"""A table's cells: their text, and whether it is prose or only a date or a measure."""

from collections.abc import Sequence
from typing import Any

from policylab.replies.dates import read_moment
from policylab.scorer.language.lazy import lazy

Row = Sequence[Any]
_A_MEASURE = lazy(
    r"(?i)(?:[\W\d_]|\b(?:ms|[dhms]|(?:sec|min|hr|second|minute|hour|day)s?)\b|(?<=\d)[dhms](?![a-z]))*"
)
_A_TOTAL = lazy(r"(?:[^\Wa-z]\S* ){0,3}(?i:(?:sub)?totals?|sum|count|average)(?: \(?\d+\)?)?:?")


class Merged(str):
    """The text of a cell that is merged with the one above it."""


def cell(row: Row, index: int | None) -> str:
    if index is None or index >= len(row) or (value := row[index]) is None:
        return ""
    if isinstance(value, str):
        return value.strip()
    is_whole = isinstance(value, float) and value.is_integer()  # A spreadsheet's ticket 12.0.
    return str(int(value) if is_whole else value)


def cells_of(row: Row) -> list[str]:
    """Those that hold anything."""
    return [text for index in range(len(row)) if (text := cell(row, index))]


def is_prose(value: str) -> bool:
    if len(words := value[:300].split(maxsplit=7)) < 4:
        return False
    is_a_name = len(words) < 7 and sum(w[0].islower() for w in words) < 3 and value[-1] not in ".!?"
    return not is_a_name and not is_no_text(value)


def is_no_text(value: str) -> bool:
    if len(value) > 45 or value[-1] in "!?":
        return False
    is_a_date = sum(map(str.islower, value)) < 20 and value[-1] != "." and read_moment(value, True)
    return bool(is_a_date or _A_MEASURE.fullmatch(value)) or value.lower() in ("true", "false")


def is_a_total(row: Row) -> bool:
    """As a spreadsheet adds under its rows: "Total" or "Sam Count", and beside it only figures."""
    for value in row:
        if isinstance(value, str) and len(value) > 60:
            return False
    cells = cells_of(row)
    figures = [each for each in cells if not _A_TOTAL.fullmatch(each)]
    return 0 < len(figures) < len(cells) and all(map(is_no_text, figures))

"""Rows of cells: finding the header among them, and numbering them as a spreadsheet does."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from policylab.replies.columns.cells import Row, cell, cells_of, is_a_total
from policylab.replies.columns.finding import recognised
from policylab.replies.formats.table import Entry, Table
from policylab.replies.messages import UNREADABLE, Document, LeftOut
from policylab.replies.records import Reading
from policylab.scorer.errors import InputError

MAX_ROWS, MAX_COLUMNS = 1_048_576, 1_000
HEADER_WITHIN = 40
_TOO_WIDE = "it has more cells than the header. Put quotes around text with a separator in it"
_BAD_QUOTE = (
    "a quote is not closed, or is followed by more text. "
    'Inside a quoted cell, write a quote twice ("")'
)

Numbered = tuple[int, Row]


class Misquoted(NamedTuple):
    """A record that breaks the rules of quoting, as its first line has it."""

    line: str
    separator: str

    def literal(self) -> list[str]:
        """Tab-separated text need not use quotes at all, and a cell may begin with a quotation."""
        cells = self.line.rstrip("\r\n").split(self.separator)
        is_wrapped = any(each.startswith('"') and each.rstrip().endswith('"') for each in cells)
        is_broken = is_wrapped or self.line.count('"') % 2
        return [] if is_broken and self.separator != "\t" else cells


class Top:
    """The first rows that hold anything. The `header` is the one at `start`."""

    def __init__(self, rows: Iterable[Numbered], reading: Reading) -> None:
        self.numbered = list(islice(filled(rows), HEADER_WITHIN))
        self.rows = [row for _, row in self.numbered]
        self.start = _header_at(self.rows, reading) if self.rows else 0
        self.header = self.rows[self.start] if self.rows else ()


def read_grid(
    rows: Callable[[], Iterable[Numbered]], file: str, format: str, reading: Reading
) -> Document:
    top = Top(rows(), reading)
    start, header = top.start, top.header
    if not header:
        return Document(file, format)
    if isinstance(header, Misquoted):
        raise InputError(f"{file}, row {top.numbered[start][0]}: {_BAD_QUOTE}.")
    if start:
        reading.left_out["rows above the header"] += start
    # A sheet's cells beyond its header are columns too.
    width = len(header) if isinstance(header, list) else max(map(len, top.rows))
    headings = written = [cell(header, index) for index in range(width)]
    is_known = recognised(header, reading) >= 100
    if max(map(width_of, top.rows)) == 1 and not is_known:
        # One column needs no choice. Its first cell is a reply too, if it reads like one.
        start -= len("".join(written).split()) > 3
        headings = ["reply" if heading else "" for heading in written]
        written = written if start >= 0 else headings
    elif not start and not is_known and any(map(_is_a_sentence, written)):
        start = -1  # There is no header.
        headings = written = distinct([""] * width)

    def entries() -> Iterator[Entry | LeftOut]:
        return _entries(islice(filled(rows()), start + 1, None), written, file)

    return Table(file, format, distinct(headings), entries, reading)


def distinct(headings: Iterable[str]) -> list[str]:
    """Each column gets a name by which it can be picked."""
    names: dict[str, str] = {}
    for number, heading in enumerate(headings, 1):
        name = first = " ".join(heading.split()) or f"Column {number}"
        copy = 1
        while name.casefold() in names:
            name = f"{first} ({(copy := copy + 1)})"
        names[name.casefold()] = name
    return list(names.values())


def filled(rows: Iterable[Numbered]) -> Iterator[Numbered]:
    for numbered in rows:
        for value in numbered[1]:
            if value is not None and str(value).strip():
                yield numbered
                break


def width_of(row: Row) -> int:
    return 1 if isinstance(row, Misquoted) else len(cells_of(row))


def _entries(rows: Iterable[Numbered], header: list[str], file: str) -> Iterator[Entry | LeftOut]:
    width, adrift, numbered = len(header), False, False
    for number, row in rows:
        source = f"{file}, row {number}"
        if isinstance(row, Misquoted) and len(row := row.literal()) != width:
            adrift = True
            yield LeftOut(UNREADABLE, InputError(f"{source}: {_BAD_QUOTE}."))
        elif adrift and (len(row) != width or width == 1 or (numbered and not row[0].isdigit())):
            yield LeftOut("lines that may belong to a misquoted cell")
        elif cell(row, 0) == header[0] and [cell(row, i) for i in range(width)] == header:
            yield LeftOut("repeated header rows")
        elif is_a_total(row):
            yield LeftOut("rows of totals")
        elif len(row) > width and isinstance(row, list) and any(map(str.strip, row[width:])):
            yield LeftOut(UNREADABLE, InputError(f"{source}: {_TOO_WIDE}."))
        else:
            adrift, numbered = False, isinstance(row[0], str) and row[0].isdigit()
            yield Entry(source, row if len(row) >= width else [*row, *[None] * (width - len(row))])


def _header_at(rows: list[Row], reading: Reading) -> int:
    """The row that looks most like a header. A title above it is narrower, or says less."""
    widths = list(map(width_of, rows))
    wide = [index for index, width in enumerate(widths) if 2 * width > max(widths)]
    scores = [
        0 if index > wide[0] and _has_data(row) else recognised(row, reading)
        for index, row in enumerate(rows)
    ]
    if max(scores) >= 100:
        return max(range(len(rows)), key=lambda i: (scores[i], min(widths[i], 2), -i))
    return next((index for index in wide if scores[index] > 1), wide[0])


def _has_data(row: Row) -> bool:
    """A row whose "Type" is "Reply" is no header."""
    return any(each.isdigit() or _is_a_sentence(each) for each in cells_of(row))


def _is_a_sentence(text: str) -> bool:
    return len(text.split()) > 3 and text[-1] in ".!"

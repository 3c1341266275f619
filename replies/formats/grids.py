"""Rows of cells, as CSV and sheets have them: finding the separator and the header, and numbering
the rows as a spreadsheet does."""

import csv
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from policylab.replies.columns.column import Row, cell, cells_of, is_a_total
from policylab.replies.columns.finding import recognised
from policylab.replies.formats.table import Entry, Table
from policylab.replies.messages import Document, LeftOut
from policylab.replies.records import Reading
from policylab.replies.texts import lines_of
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
            yield LeftOut(error=InputError(f"{source}: {_BAD_QUOTE}."))
        elif adrift and (len(row) != width or width == 1 or (numbered and not row[0].isdigit())):
            yield LeftOut("lines that may belong to a misquoted cell")
        elif cell(row, 0) == header[0] and [cell(row, i) for i in range(width)] == header:
            yield LeftOut("repeated header rows")
        elif is_a_total(row):
            yield LeftOut("rows of totals")
        elif len(row) > width and isinstance(row, list) and any(map(str.strip, row[width:])):
            yield LeftOut(error=InputError(f"{source}: {_TOO_WIDE}."))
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


def read_csv(text: str, file: str, reading: Reading, separators: str = ",;\t|") -> list[Document]:
    def fit(separator: str) -> tuple[bool, bool, int, int]:
        """The separator that shows the best header, and no row wider than it."""
        top = Top(_records(text, separator), reading)
        width = len(top.header)
        spills = any(
            isinstance(row, Misquoted) or any(row[width:]) for row in top.rows[top.start :]
        )
        score = recognised(top.header, reading)
        return score >= 100, width > 1 or not spills, score, width_of(top.header)

    # Mostly the first line is the header, and has only one of them.
    first = next(lines_of(text), "")
    held = [each for each in separators if each in first]
    is_plain = len(held) == 1 and recognised(first.split(held[0]), reading) > 100
    separator = held[0] if is_plain else max(separators, key=fit)
    format = "Tab-separated table" if separator == "\t" else "CSV table"
    return [read_grid(partial(_records, text, separator), file, format, reading)]


def separator_in(text: str, reading: Reading) -> str | None:
    """That of a text that is a table: Excel's "Unicode Text", or cells pasted from a spreadsheet."""
    first_lines = list(islice(filter(str.strip, text[:2000].splitlines()), 5))
    for separator in "\t,;":
        if any(_may_be_a_header(line.split(separator)) for line in first_lines):
            top = Top(_records(text[:20_000], separator), reading)
            header, below = top.header, top.rows[top.start + 1 :]
            is_even = 2 * sum(len(row) == len(header) for row in below) > len(below)
            is_known = recognised(header, reading) > (0 if separator == "\t" else 100)
            if _may_be_a_header(header) and is_even and is_known and top.start < 5:
                return separator
    return None


def _may_be_a_header(row: Row) -> bool:
    return width_of(row) > 1 and all(len(each.split()) < 5 for each in row)


def _records(text: str, separator: str) -> Iterator[Numbered]:
    """After a misquoted record, reading goes on from its second line."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    number = start = 0
    while True:
        lines, read = lines_of(text, start), 0
        rows = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
        try:
            for row in rows:
                number, read = number + 1, rows.line_num
                yield number, row
            return
        except csv.Error:
            start += sum(map(len, islice(lines_of(text, start), read)))
            first = next(lines_of(text, start))
            number, start = number + 1, start + len(first)
            yield number, Misquoted(first, separator)

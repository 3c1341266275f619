"""Rows of cells: finding the separator and the header, and numbering rows as a spreadsheet does."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from policylab.replies.cells import Row, cell, is_a_total
from policylab.replies.columns import recognised
from policylab.replies.parts import UNREADABLE, Lost, Part
from policylab.replies.records import Reading
from policylab.replies.rows import Entry, Table
from policylab.scorer.errors import InputError

MAX_ROWS, MAX_COLUMNS = 1_048_576, 1_000
TOO_WIDE = "it has more cells than the header. Put quotes around text with a separator in it"
_BAD_QUOTE = (
    "a quote is not closed, or is followed by more text. "
    'Inside a quoted cell, write a quote twice ("")'
)
HEADER_WITHIN = 40
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class _Misquoted(NamedTuple):
    """A record that breaks the rules of quoting, as its first line has it."""

    line: str
    separator: str

    def literal(self) -> list[str]:
        return self.line.rstrip("\r\n").split(self.separator)


Numbered = tuple[int, Row]


def read_csv(text: str, file: str, reading: Reading, separators: str = ",;\t|") -> list[Part]:
    def fit(separator: str) -> tuple[bool, bool, int, int]:
        """The separator that shows the best header, and no row wider than it."""
        if not (sample := _sample(_records(text, separator))):
            return False, False, 0, 0
        _, header = sample[start := _header_at(sample, reading)]
        fits = not any(
            isinstance(row, _Misquoted) or any(row[len(header) :]) for _, row in sample[start:]
        )
        score = recognised(header, reading)
        return score >= 100, fits or len(header) > 1, score, _width(header)

    separator = max(separators, key=fit)
    format = "Tab-separated table" if separator == "\t" else "CSV table"
    return [read_grid(partial(_records, text, separator), file, format, reading)]


def separator_in(text: str, reading: Reading) -> str | None:
    """That of a text that is a table: Excel's "Unicode Text", or cells pasted from a spreadsheet."""
    first_lines = list(islice(filter(str.strip, text[:2000].splitlines()), 5))
    for separator in "\t,;":
        headers = (line.split(separator) for line in first_lines if separator in line)
        if not any(_width(row) > 1 and _is_short(row) for row in headers):
            continue
        if not (sample := _sample(_records(text[:20_000], separator))):
            continue
        start = _header_at(sample, reading)
        header, below = sample[start][1], [row for _, row in sample[start + 1 :]]
        is_a_header = _width(header) > 1 and _is_short(header)
        is_even = 2 * sum(len(row) == len(header) for row in below) > len(below)
        score, is_tabbed = recognised(header, reading), separator == "\t"
        if is_a_header and is_even and start < 5 and (score > 100 or (is_tabbed and score)):
            return separator
    return None


def csv_rows(text: str, separator: str, file: str) -> Iterator[Numbered]:
    """For a caller that cannot do without any row."""
    for number, row in _records(text, separator):
        if isinstance(row, _Misquoted):
            raise InputError(f"{file}, row {number}: {_BAD_QUOTE}.")
        yield number, row


def _records(text: str, separator: str) -> Iterator[Numbered]:
    """After a misquoted record, reading goes on from its second line."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    number = start = end = 0

    def lines() -> Iterator[str]:
        nonlocal end
        for line in _LINE.finditer(text, start):
            end = line.end()
            yield line[0]

    while True:
        try:
            for row in csv.reader(lines(), delimiter=separator, strict=True, skipinitialspace=True):
                number, start = number + 1, end
                yield number, row
            return
        except csv.Error:
            first = next(lines())
            number, start = number + 1, end
            yield number, _Misquoted(first, separator)


def read_grid(
    rows: Callable[[], Iterable[Numbered]], file: str, format: str, reading: Reading
) -> Part:
    if not (sample := _sample(rows())):
        return Part(file, format)
    start = _header_at(sample, reading)
    number, header = sample[start]
    if isinstance(header, _Misquoted):
        raise InputError(f"{file}, row {number}: {_BAD_QUOTE}.")
    if start:
        reading.left_out["rows above the header"] += start
    written = [cell(header, index) for index in range(len(header))]
    if not isinstance(header, list):  # A sheet's cells beyond its header are columns too.
        written += [""] * (max(len(row) for _, row in sample) - len(written))
    headings = written
    if max(_width(row) for _, row in sample) == 1 and recognised(header, reading) < 100:
        # One column needs no choice. Its first cell is a reply too, if it reads like one.
        start -= len("".join(written).split()) > 3
        headings = ["reply" if heading else "" for heading in written]
        written = written if start >= 0 else headings

    elif not start and any(map(_is_a_sentence, written)) and recognised(header, reading) < 100:
        start, headings = -1, [""] * len(written)  # There is no header.
        written = distinct(headings)

    def entries() -> Iterator[Entry | Lost]:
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


def _entries(rows: Iterable[Numbered], header: list[str], file: str) -> Iterator[Entry | Lost]:
    width, adrift, numbered = len(header), False, False
    for number, row in rows:
        source = f"{file}, row {number}"
        if isinstance(row, _Misquoted):
            # Tab-separated text need not use quotes at all, and a line may begin with a quotation.
            is_closed = row.separator == "\t" or row.line.count('"') % 2 == 0
            is_wrapped = any(
                each.startswith('"') and each.rstrip().endswith('"') for each in row.literal()
            )
            if (
                not is_closed
                or len(row.literal()) != width
                or (is_wrapped and row.separator != "\t")
            ):
                adrift = True
                yield Lost(UNREADABLE, InputError(f"{source}: {_BAD_QUOTE}."))
                continue
            row = row.literal()
        if adrift and (len(row) != width or width == 1 or (numbered and not row[0].isdigit())):
            yield Lost("lines that may belong to a misquoted cell")
        elif cell(row, 0) == header[0] and [cell(row, i) for i in range(width)] == header:
            yield Lost("repeated header rows")
        elif is_a_total(row):
            yield Lost("rows of totals")
        elif len(row) > width and isinstance(row, list) and any(map(str.strip, row[width:])):
            yield Lost(UNREADABLE, InputError(f"{source}: {TOO_WIDE}."))
        else:
            adrift, numbered = False, isinstance(row[0], str) and row[0].isdigit()
            yield Entry(source, row if len(row) >= width else [*row, *[None] * (width - len(row))])


def _header_at(sample: list[Numbered], reading: Reading) -> int:
    """The row that looks most like a header. A title above it is narrower, or says less."""
    widths = [_width(row) for _, row in sample]
    first_wide = next(i for i, width in enumerate(widths) if 2 * width > max(widths))
    scores = [
        0 if i > first_wide and _has_data(row) else recognised(row, reading)
        for i, (_, row) in enumerate(sample)
    ]
    if max(scores) >= 100:
        return max(range(len(sample)), key=lambda i: (scores[i], min(widths[i], 2), -i))
    known = [i for i, score in enumerate(scores) if score > 1 and 2 * widths[i] > max(widths)]
    return known[0] if known else first_wide


def _is_short(row: Row) -> bool:
    return all(len(str(each).split()) < 5 for each in row)


def _has_data(row: Row) -> bool:
    """A row whose "Type" is "Reply" is no header."""
    cells = [cell(row, index) for index in range(len(row))]
    return any(each.isdigit() or _is_a_sentence(each) for each in cells)


def _is_a_sentence(text: str) -> bool:
    return len(text.split()) > 3 and text[-1] in ".!"


def _sample(rows: Iterable[Numbered]) -> list[Numbered]:
    return list(islice(filled(rows), HEADER_WITHIN))


def filled(rows: Iterable[Numbered]) -> Iterator[Numbered]:
    return (
        row for row in rows if any(value is not None and str(value).strip() for value in row[1])
    )


def _width(row: Row) -> int:
    if isinstance(row, _Misquoted):
        return 1
    return sum(bool(cell(row, index)) for index in range(len(row)))

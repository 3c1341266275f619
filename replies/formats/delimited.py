"""CSV and its kin: finding the separator, and reading on after a quote that is not closed."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from policylab.replies.columns.cells import Row
from policylab.replies.columns.finding import recognised
from policylab.replies.formats.grids import Misquoted, Numbered, Top, read_grid, width_of
from policylab.replies.messages import Document
from policylab.replies.records import Reading

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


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
    first = _LINE.match(text)
    held = [each for each in separators if first and each in first[0]]
    is_plain = first and len(held) == 1 and recognised(first[0].split(held[0]), reading) > 100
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
            yield number, Misquoted(first, separator)

"""CSV, TSV and .xlsx: finding the separator and the header, and numbering rows as a spreadsheet does."""

import csv
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from policylab.replies.columns import Row, cell, find_columns, read_rows, recognised
from policylab.replies.records import AmbiguousError, Conversation, Reading
from policylab.scorer.errors import InputError

MAX_UNPACKED = 200_000_000
MAX_ROWS, MAX_COLUMNS = 1_048_576, 1_000
TOO_WIDE = "it has more cells than the header. Put quotes around text with a separator in it"
_SAMPLE = 40
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")

Numbered = tuple[int, Row]


def read_csv(text: str, file: str, reading: Reading) -> Iterator[Conversation]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))

    def fit(separator: str) -> tuple[bool, bool, int, int]:
        """The separator that shows the best header, and no row wider than it."""
        sample: list[Numbered] = []
        whole = False
        with suppress(InputError):
            for row in islice(_filled(csv_rows(text, separator, file)), _SAMPLE):
                sample.append(row)
            whole = True
        if not sample:
            return False, False, 0, 0
        _, header = sample[start := _header_at(sample, reading)]
        fits = whole and not any(any(row[len(header) :]) for _, row in sample[start:])
        score = recognised(header, reading)
        return score >= 100, fits or len(header) > 1, score, _width(header)

    yield from _read_table(csv_rows(text, max(",;\t|", key=fit), file), file, reading)


def csv_rows(text: str, separator: str, file: str) -> Iterator[Numbered]:
    lines = (line[0] for line in _LINE.finditer(text))
    number = 0
    try:
        rows = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
        for number, row in enumerate(rows, 1):
            yield number, row
    except csv.Error as error:
        raise InputError(
            f"{file}, row {number + 1}: a quote is not closed, or is followed by more text "
            f'({error}). Inside a quoted cell, write a quote twice (""). Later rows were not read.'
        ) from None


def read_xlsx(data: bytes, file: str, reading: Reading) -> Iterator[Conversation]:
    """Every sheet that has a column of replies."""
    sheets = _sheets(data, file)
    with_replies = {
        title: rows
        for title, rows in sheets.items()
        if any(recognised(row, reading) >= 100 for _, row in rows[:_SAMPLE])
    }
    if with_replies and (others := len(sheets) - len(with_replies)):
        reading.left_out["sheets with no column of replies"] += others
    for title, rows in (with_replies or sheets).items():
        try:
            yield from _read_table(
                rows, f"{file}, sheet {title}" if len(sheets) > 1 else file, reading
            )
        except AmbiguousError as error:
            reading.problem(error)


def _sheets(data: bytes, file: str) -> dict[str, list[Numbered]]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
                raise InputError(f"{file}: it unpacks to more than {MAX_UNPACKED // 10**6} MB.")
        sheets = {}
        with warnings.catch_warnings(action="ignore"):
            for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True):
                sheet.reset_dimensions()  # Exporters state them wrongly.
                rows = islice(sheet.iter_rows(values_only=True), MAX_ROWS)
                sheets[sheet.title] = list(_filled(enumerate((r[:MAX_COLUMNS] for r in rows), 1)))
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        LookupError,
        ValueError,
        TypeError,
        SyntaxError,
        OSError,
        EOFError,
        RuntimeError,
    ):
        raise InputError(f"{file}: cannot open this as .xlsx. Is it damaged, or locked?") from None
    return {title: rows for title, rows in sheets.items() if rows}


def _read_table(rows: Iterable[Numbered], file: str, reading: Reading) -> Iterator[Conversation]:
    filled = _filled(rows)
    sample: list[Numbered] = []
    broken = None
    try:
        for row in islice(filled, _SAMPLE):
            sample.append(row)
    except InputError as error:  # The rows before it still count.
        broken = error
    if sample:
        start = _header_at(sample, reading)
        header = sample[start][1]
        headings = [cell(header, index) for index in range(len(header))]
        if start:
            reading.left_out["rows above the header"] += start
        if max(_width(row) for _, row in sample) == 1 and recognised(header, reading) < 100:
            # One column needs no choice. Its first cell is a reply too, if it reads like one.
            start -= len("".join(headings).split()) > 3
            headings = ["reply" if heading else "" for heading in headings]
        body = sample[start + 1 :]
        columns = find_columns(headings, [row for _, row in body], file, reading)
        yield from read_rows(
            columns, _placed(chain(body, filled), headings, file, reading), file, reading
        )
    if broken:
        raise broken


def _placed(
    rows: Iterable[Numbered], headings: list[str], file: str, reading: Reading
) -> Iterator[tuple[str, Row]]:
    for number, row in rows:
        if list(row) == headings:
            reading.left_out["repeated header rows"] += 1
        elif isinstance(row, list) and any(map(str.strip, row[len(headings) :])):
            reading.problem(InputError(f"{file}, row {number}: {TOO_WIDE}."))
        else:
            yield f"{file}, row {number}", row


def _header_at(sample: list[Numbered], reading: Reading) -> int:
    """The row that looks most like a header. A title above it is narrower, or says less."""
    scores = [recognised(row, reading) for _, row in sample]
    widest = max(_width(row) for _, row in sample)
    if max(scores) >= 100:
        return max(range(len(sample)), key=lambda i: (scores[i], min(_width(sample[i][1]), 2), -i))
    return next(i for i, (_, row) in enumerate(sample) if 2 * _width(row) > widest)


def _filled(rows: Iterable[Numbered]) -> Iterator[Numbered]:
    return (
        row for row in rows if any(value is not None and str(value).strip() for value in row[1])
    )


def _width(row: Row) -> int:
    return sum(bool(cell(row, index)) for index in range(len(row)))

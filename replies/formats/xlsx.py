"""Excel's .xlsx: each sheet that has a column of replies is a table."""

import io
import re
import warnings
import zlib
from bisect import bisect
from functools import lru_cache
from itertools import islice

from policylab.replies.columns.column import Merged, Row
from policylab.replies.columns.finding import recognised
from policylab.replies.formats import grids
from policylab.replies.messages import Document
from policylab.replies.records import Reading
from policylab.scorer.errors import InputError

MAX_UNPACKED = 200_000_000
_MERGED = rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]+(\d{1,7})"""
# openpyxl has no error of its own, and lets those of its parts through.
_OF_THE_ARCHIVE = (zlib.error, OSError, EOFError, RuntimeError)
_OF_ITS_XML = (LookupError, ValueError, TypeError, SyntaxError)


def read_xlsx(data: bytes, file: str, reading: Reading) -> list[Document]:
    import zipfile

    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        is_too_large = sum(member.file_size for member in members) > MAX_UNPACKED
        sheets = {} if is_too_large else _sheets(data)
    except (zipfile.BadZipFile, *_OF_THE_ARCHIVE, *_OF_ITS_XML):
        raise InputError(f"{file}: cannot open this as .xlsx. Is it damaged, or locked?") from None
    if is_too_large:
        raise InputError(f"{file}: it unpacks to more than {MAX_UNPACKED // 10**6} MB.")
    with_replies = {
        title: rows
        for title, rows in sheets.items()
        if any(recognised(row, reading) >= 100 for _, row in rows[: grids.HEADER_WITHIN])
    }
    if with_replies and (others := len(sheets) - len(with_replies)):
        reading.left_out["sheets with no column of replies"] += others
    names = {title: f"{file}, sheet {title}" if len(sheets) > 1 else file for title in sheets}
    return [
        grids.read_grid(rows.__iter__, names[title], "Excel sheet", reading)
        for title, rows in (with_replies or sheets).items()
    ] or [Document(file, "Excel sheet")]


@lru_cache(maxsize=2)  # A workbook is slow to open, and is opened again when its mapping changes.
def _sheets(data: bytes) -> dict[str, list[grids.Numbered]]:
    import zipfile

    import openpyxl
    from openpyxl.utils.escape import unescape

    def tidy(row: Row) -> Row:
        cells = row[: grids.MAX_COLUMNS]
        return tuple(unescape(v) if isinstance(v, str) and "_x" in v else v for v in cells)

    sheets, archive = {}, zipfile.ZipFile(io.BytesIO(data))
    with warnings.catch_warnings(action="ignore"):
        for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True):
            sheet.reset_dimensions()  # Exporters state them wrongly.
            rows = islice(sheet.iter_rows(values_only=True), grids.MAX_ROWS)
            numbered = dict(grids.filled(enumerate(map(tidy, rows), 1)))
            # A sheet that is opened to be streamed does not tell which of its cells are merged.
            _fill_merged(numbered, archive.read(sheet._worksheet_path))  # type: ignore[attr-defined]
            sheets[sheet.title] = list(numbered.items())
    return {title: rows for title, rows in sheets.items() if rows}


def _fill_merged(rows: dict[int, Row], xml: bytes) -> None:
    """A cell that spans several rows, such as a ticket's number, has its value only in the first."""
    from openpyxl.utils import column_index_from_string

    numbers = list(rows)
    for letters, first, last in re.findall(_MERGED, xml):
        index, top = column_index_from_string(letters.decode()) - 1, rows.get(int(first), ())
        if index < len(top) and (value := top[index]) is not None:
            for number in numbers[bisect(numbers, int(first)) : bisect(numbers, int(last))]:
                cells = [*rows[number], *[None] * (index + 1 - len(rows[number]))]
                cells[index] = Merged(value) if isinstance(value, str) else value
                rows[number] = tuple(cells)

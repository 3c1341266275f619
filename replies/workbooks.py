"""Excel's .xlsx: each sheet that has a column of replies is a table."""

import io
import warnings
import zipfile
import zlib
from functools import lru_cache
from itertools import islice

from policylab.replies.cells import Row
from policylab.replies.columns import recognised
from policylab.replies.parts import Part
from policylab.replies.records import Reading
from policylab.replies.tables import (
    HEADER_WITHIN,
    MAX_COLUMNS,
    MAX_ROWS,
    Numbered,
    filled,
    read_grid,
)
from policylab.scorer.errors import InputError

MAX_UNPACKED = 200_000_000


def read_xlsx(data: bytes, file: str, reading: Reading) -> list[Part]:
    """Every sheet that has a column of replies."""
    try:
        sheets = _sheets(data)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    with_replies = {
        title: rows
        for title, rows in sheets.items()
        if any(recognised(row, reading) >= 100 for _, row in rows[:HEADER_WITHIN])
    }
    if with_replies and (others := len(sheets) - len(with_replies)):
        reading.left_out["sheets with no column of replies"] += others
    names = {title: f"{file}, sheet {title}" if len(sheets) > 1 else file for title in sheets}
    return [
        read_grid(rows.__iter__, names[title], "Excel sheet", reading)
        for title, rows in (with_replies or sheets).items()
    ] or [Part(file, "Excel sheet")]


@lru_cache(maxsize=2)  # A workbook is slow to open, and is opened again when its mapping changes.
def _sheets(data: bytes) -> dict[str, list[Numbered]]:
    import openpyxl
    from openpyxl.utils.escape import unescape

    def tidy(row: Row) -> Row:
        return tuple(
            unescape(v) if isinstance(v, str) and "_x" in v else v for v in row[:MAX_COLUMNS]
        )

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
                raise InputError(f"it unpacks to more than {MAX_UNPACKED // 10**6} MB.")
        sheets = {}
        with warnings.catch_warnings(action="ignore"):
            for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True):
                sheet.reset_dimensions()  # Exporters state them wrongly.
                rows = islice(sheet.iter_rows(values_only=True), MAX_ROWS)
                sheets[sheet.title] = list(filled(enumerate(map(tidy, rows), 1)))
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
        raise InputError("cannot open this as .xlsx. Is it damaged, or locked?") from None
    return {title: rows for title, rows in sheets.items() if rows}

"""Rows of CSV that a spreadsheet can open."""

import csv
import io
import re
from collections.abc import Iterable

# All but tabs and line breaks could drive a terminal. Half a character cannot be written.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


def csv_row(cells: Iterable[object]) -> str:
    """Safe to open: text that a spreadsheet would run as a formula gets an apostrophe first."""
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(map(_inert, cells))
    return line.getvalue()


def _inert(cell: object) -> object:
    if isinstance(cell, bool):
        return str(cell).lower()
    if not isinstance(cell, str):
        return cell
    text = _CONTROLS.sub("\ufffd", cell)
    is_a_formula = text.lstrip().startswith(tuple("=+-@＝＋－＠")) or text[:1] in ("\t", "\r")
    return "'" + text if is_a_formula else text

from collections.abc import Iterator

from policylab.replies.formats.delimited import _records
from policylab.replies.formats.grids import _BAD_QUOTE, _TOO_WIDE, Misquoted, Numbered
from policylab.scorer.errors import InputError

TOO_WIDE = _TOO_WIDE


def csv_rows(text: str, separator: str, file: str) -> Iterator[Numbered]:
    for number, row in _records(text, separator):
        if isinstance(row, Misquoted):
            raise InputError(f"{file}, row {number}: {_BAD_QUOTE}.")
        yield number, row

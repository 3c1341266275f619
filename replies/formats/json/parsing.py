"""From text to JSON values: one in all, or one on each line."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from policylab.scorer.errors import InputError

MAX_DEPTH = 50
Placed = tuple[str, Any]
_DECODER = json.JSONDecoder(strict=False)


def values_in(text: str, file: str) -> Iterator[Placed]:
    """Each with its place. A line that cannot be read has its error for a value."""
    if not isinstance(whole := _parse(text, file), InputError):
        return iter([(file, whole)])
    may_be_lines = text.lstrip()[0] != "[" or file.lower().endswith(("jsonl", "ndjson"))
    if may_be_lines and any(isinstance(v, dict | list) for _, v in islice(_lines(text, file), 2)):
        return _lines(text, file)
    raise whole


def too_deep(source: str) -> InputError:
    return InputError(f"{source}: it is nested more than {MAX_DEPTH} deep.")


def _lines(text: str, file: str) -> Iterator[Placed]:
    for number, line in enumerate(re.finditer(r"([^\r\n]*)(?:\r\n?|\n|\Z)", text), 1):
        if record := line[1].lstrip("\ufeff").strip():
            yield (source := f"{file}, line {number}"), _parse(record, source)


def _parse(text: str, source: str) -> Any:
    try:
        return _DECODER.decode(text)
    except RecursionError:
        return too_deep(source)
    except ValueError as error:
        return InputError(f"{source}: this is not valid JSON: {error}.")

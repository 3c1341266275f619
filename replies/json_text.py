"""From text to JSON values: one in all, or one on each line."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from policylab.replies.parts import UNREADABLE, Lost
from policylab.scorer.errors import InputError

MAX_DEPTH = 50
Placed = tuple[str, Any]


def is_json_lines(text: str, file: str) -> bool:
    """Whether a text that is not one JSON value has one on each line, or is merely damaged."""
    if text.lstrip()[0] == "[" and not file.lower().endswith(("jsonl", "ndjson")):
        return False
    lines = (line[0].strip() for line in re.finditer(r"[^\r\n]+", text))
    return any(map(_is_a_record, islice(filter(None, lines), 2)))


def _is_a_record(line: str) -> bool:
    try:
        return isinstance(parse(line, ""), dict | list)
    except InputError:
        return False


def json_lines(text: str, file: str, lost: list[Lost]) -> Iterator[Placed]:
    for number, line in enumerate(re.finditer(r"([^\r\n]*)(?:\r\n?|\n|\Z)", text), 1):
        try:
            if record := line[1].lstrip("\ufeff").strip():
                yield f"{file}, line {number}", parse(record, f"{file}, line {number}")
        except InputError as error:
            lost.append(Lost(UNREADABLE, error))


_DECODER = json.JSONDecoder(strict=False)


def parse(text: str, source: str) -> Any:
    try:
        return _DECODER.decode(text)
    except RecursionError:
        raise too_deep(source) from None
    except ValueError as error:
        raise InputError(f"{source}: this is not valid JSON: {error}.") from None


def too_deep(source: str) -> InputError:
    return InputError(f"{source}: it is nested more than {MAX_DEPTH} deep.")

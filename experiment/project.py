"""The project file: JSON that names its format and its lesson, with a checksum over the rest."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from policylab.scorer.errors import InputError, refuse_newer

FORMAT = 1
MAX_BYTES = 50_000_000


def write_project(lesson: str, content: Mapping[str, Any]) -> str:
    head = {"policylab": "project", "format": FORMAT, "lesson": lesson}
    return json.dumps(head | {"sha256": _checksum(content), "content": content}, allow_nan=False)


def read_project(data: bytes, file: str, lesson: str) -> dict[str, Any]:
    refuse_if_large(len(data), file)
    try:
        whole = json.loads(data)
    except (ValueError, RecursionError):
        raise InputError(f"{file}: this is not a project file, or it is cut short.") from None
    if not isinstance(whole, dict) or whole.get("policylab") != "project":
        raise InputError(f"{file}: this is not a policylab project.")
    with reading(file):
        version, content = whole.get("format"), whole.get("content")
        if isinstance(version, int):  # First, since a newer format may have other keys.
            refuse_newer(version, FORMAT)
        if not isinstance(version, int) or not isinstance(content, dict):
            raise InputError(
                'it is damaged: "format" or "content" is missing or of the wrong type.'
            )
        if whole.get("lesson") != lesson:
            raise InputError(f'it belongs to the page "{whole.get("lesson")}". Open it there.')
        if _checksum(content) != whole.get("sha256"):
            raise InputError("it is damaged: its content no longer matches its checksum.")
    return content


def refuse_if_large(size: int, file: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{file}: a project is at most {MAX_BYTES // 1_000_000} MB.")


@contextmanager
def reading(file: str) -> Iterator[None]:
    """Puts the file's name to whatever is found wrong with its content."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    except (ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{file}: it is damaged ({error}).") from None


def _checksum(content: Mapping[str, Any]) -> str:
    """Of the values, so that a file whose spacing or line ends have changed still opens."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()

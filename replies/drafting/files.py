"""Telling what kind of file a rulebook is."""

import json
import re
from pathlib import PurePath

from policylab.replies.drafting.nested import json_lines
from policylab.replies.drafting.outline import Line
from policylab.replies.drafting.prose import text_lines
from policylab.replies.drafting.word import word_lines
from policylab.replies.texts import decode
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import looks_like_a_policy

MAX_BYTES = 50_000_000  # A Word file's pictures are most of it.
MAX_CHARACTERS = 300_000

_AS_TEXT = "Save it as .docx or as text, or paste its text."
_UNREADABLE = {
    b"%PDF": "a PDF",
    b"{\\rtf": "an RTF file",
    b"\xd0\xcf\x11\xe0": "an old or locked Office file",
}
_OF_REPLIES = (".csv", ".xlsx", ".jsonl", ".eml", ".mbox")


def read_rulebook(content: bytes | str, file: str) -> list[Line]:
    """A `str` is pasted text."""
    suffix = PurePath(file).suffix.lower()
    if suffix in _OF_REPLIES:
        raise InputError(
            f"{file}: a {suffix} file is read as replies, not as a rulebook. "
            "If it holds rules, copy them into a text file, or paste them."
        )
    if isinstance(content, bytes):
        refuse_too_large(len(content), file)
        for start, kind in _UNREADABLE.items():
            if content.startswith(start):
                raise InputError(f"{file}: this is {kind}, which cannot be read. {_AS_TEXT}")
        if content.startswith(b"PK\3\4") or suffix == ".docx":
            lines = word_lines(content, file)
            _refuse_too_long(sum(len(line.text) for line in lines), file)
            return lines
        content = decode(content, file)
    _refuse_too_long(len(content), file)
    if looks_like_a_policy(content):
        raise InputError(f"{file}: this is a policy already. Open it as one, with no draft.")
    if re.match(r"(?i)\s*<(?:!doctype|html|\?xml)", content):
        raise InputError(f"{file}: this is a web page, which cannot be read. {_AS_TEXT}")
    if suffix == ".json" or re.match(r'\s*(?:\{\s*"|\[\s*["{])', content):
        return _json(content, file)
    return list(text_lines(content))


def refuse_too_large(size: int, file: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{file}: a rulebook may have {MAX_BYTES // 10**6} MB at most.")


def _refuse_too_long(length: int, file: str) -> None:
    if length > MAX_CHARACTERS:
        raise InputError(
            f"{file}: a rulebook may have {MAX_CHARACTERS:,} characters at most. "
            "Give the part that is about replies."
        )


def _json(text: str, file: str) -> list[Line]:
    try:
        return list(json_lines(json.loads(text)))
    except RecursionError:
        raise InputError(f"{file}: the JSON is nested too deeply.") from None
    except ValueError as error:
        raise InputError(f"{file}: this is not valid JSON: {error}.") from None

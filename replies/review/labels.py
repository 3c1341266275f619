"""Replies whose right verdicts are known, as JSON. docs/reference/policy.md has the format."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from policylab.replies.files import MAX_BYTES, too_large
from policylab.replies.records import MAX_REPLY
from policylab.replies.texts import decode
from policylab.scorer.errors import InputError, refuse_newer, suggest
from policylab.scorer.language.text import is_blank

FORMAT = 1
DECISIONS = ("approve", "decline", "none")

_KEYS = ("format", "reply", "breaks", "keeps", "decision", "case")


class Labelled(NamedTuple):
    """A check that is in neither `breaks` nor `keeps` is not known for this reply.

    `agent`, `date` and `conversation` tell a review which of several equal texts is meant.
    """

    source: str
    reply: str
    breaks: frozenset[str]
    keeps: frozenset[str]
    decision: str | None
    case: dict[str, Any]
    agent: str | None = None
    date: str | None = None
    conversation: str | None = None


def read_labels(path: Path) -> list[Labelled]:
    if path.stat().st_size > MAX_BYTES:
        raise too_large(str(path))
    if not (labelled := list(parse_labels(decode(path.read_bytes(), str(path)), str(path)))):
        raise InputError(f"{path}: it holds no labelled reply.")
    return labelled


def parse_labels(text: str, file: str) -> Iterator[Labelled]:
    for place, line, row in _rows(text.lstrip("\ufeff"), file):
        try:
            yield _labelled(f"{file}, {place}", row)
        except InputError as error:
            raise InputError(f"{file}, {place}: {error}", line) from None


def _rows(text: str, file: str) -> Iterator[tuple[str, int | None, object]]:
    """Each with its place, and its line if it has one to itself."""
    if not text.lstrip().startswith("["):
        for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
            if not is_blank(line):
                yield f"line {number}", number, _parsed(line.lstrip("\ufeff"))
        return
    try:
        rows = json.loads(text)
    except (ValueError, RecursionError) as error:
        at = getattr(error, "lineno", 1)
        raise InputError(
            f"{file}, line {at}: this is not valid JSON. Give one array of objects, or one object "
            "on each line.",
            at,
        ) from None
    yield from ((f"item {number}", None, row) for number, row in enumerate(rows, 1))


def _parsed(line: str) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _labelled(source: str, row: object) -> Labelled:
    if not isinstance(row, dict):
        example = '{"reply": "...", "breaks": ["no-blame"]}'
        raise InputError(f"each {source.split()[-2]} has to be a JSON object, such as {example}.")
    if type(version := row.get("format", FORMAT)) is not int:
        raise InputError('"format" has to be a whole number.')
    refuse_newer(version, FORMAT)
    for key in row.keys() - set(_KEYS):  # Other keys are the user's own notes.
        if meant := [known for known in _KEYS if key.strip().lower() in (known, known[:-1])]:
            raise InputError(f'unknown key "{key}". {suggest(meant[0], meant)}')
    reply, decision, case = row.get("reply"), row.get("decision"), row.get("case") or {}
    if not isinstance(reply, str) or len(reply) > MAX_REPLY:
        raise InputError(f'"reply" has to be a text of {MAX_REPLY:,} characters at most.')
    if decision is not None and (decision := str(decision).strip().lower()) not in DECISIONS:
        raise InputError(f'unknown decision "{decision[:40]}". {suggest(decision, DECISIONS)}')
    if not isinstance(case, dict):
        raise InputError('"case" has to be an object, such as {"kind": "late", "days_late": 3}.')
    breaks, keeps = _ids(row, "breaks"), _ids(row, "keeps")
    if both := sorted(breaks & keeps):
        raise InputError(f'"{both[0]}" is under both "breaks" and "keeps".')
    sent = (row.get(key) for key in ("agent", "date", "conversation"))
    where = (None if value is None else str(value) for value in sent)
    return Labelled(source, reply, breaks, keeps, decision, case, *where)


def _ids(row: dict[str, Any], key: str) -> frozenset[str]:
    ids = [] if row.get(key) is None else row[key]
    if not isinstance(ids, list) or not all(isinstance(each, str) for each in ids):
        raise InputError(f'"{key}" has to be a list of checks\' ids, such as ["no-blame"].')
    return frozenset(each.strip() for each in ids)

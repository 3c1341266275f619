"""Replies whose right verdicts are known, one JSON line each. docs/policy.md has the format."""

import json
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
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        if not is_blank(line):
            source = f"{file}, line {number}"
            try:
                yield _labelled(source, line.lstrip("\ufeff"))
            except InputError as error:
                raise InputError(f"{source}: {error}", number) from None


def _labelled(source: str, line: str) -> Labelled:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise InputError(
            'each line has to be a JSON object, such as {"reply": "...", "breaks": ["no-blame"]}.'
        )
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

"""JSON's values: reading them from a text, and looking into an object."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from policylab.replies.columns.headings import truth
from policylab.replies.dates import read_moment
from policylab.replies.messages import Role, Sender
from policylab.replies.texts import lines_of
from policylab.scorer.errors import InputError
from policylab.scorer.facts import key_of

MAX_DEPTH = 50
Placed = tuple[str, Any]
_DECODER = json.JSONDecoder(strict=False)
_SINGLE = (str, int, float)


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
    for number, line in enumerate(lines_of(text), 1):
        if record := line.lstrip("\ufeff").strip():
            yield (source := f"{file}, line {number}"), _parse(record, source)


def _parse(text: str, source: str) -> Any:
    try:
        return _DECODER.decode(text)
    except RecursionError:
        return too_deep(source)
    except ValueError as error:
        return InputError(f"{source}: this is not valid JSON: {error}.")


class Record(dict[str, Any]):
    """Its keys are in `key_of` form, and a path has dots between them. What is absent is empty."""

    def __init__(self, *objects: object) -> None:
        for each in objects:
            if isinstance(each, Record):
                self.update(each)
            elif isinstance(each, dict):
                self.update(zip(map(key_of, each), each.values(), strict=True))

    def at(self, path: str) -> Any:
        first, *rest = path.split(".")
        value = self.get(first)
        for key in rest:
            if not isinstance(value, dict):
                return None
            value = value[key] if key in value else Record(value).get(key)
        return value

    def has_any(self, *keys: str) -> bool:
        return not self.keys().isdisjoint(keys)

    def record(self, path: str) -> "Record":
        return Record(self.at(path))

    def records(self, path: str) -> list["Record"]:
        return list(map(Record, items)) if isinstance(items := self.at(path), list) else []

    def text(self, *paths: str) -> str:
        """The first of these that is a single value, and not empty."""
        for path in paths:
            value = self.at(path) if "." in path else self.get(path)
            if isinstance(value, _SINGLE) and (text := str(value).strip()):
                return text
        return ""

    def date(self, *paths: str) -> str | None:
        return read_moment(self.text(*paths))

    def says(self, *paths: str) -> bool:
        return any(map(truth, map(self.at, paths)))

    def full_name(self) -> str:
        if name := self.text("name"):
            return name
        first, last = self.text("firstname", "first"), self.text("lastname", "last")
        return f"{first} {last}".strip()

    def sender(self, role: Role | None) -> Sender:
        """This person: by name if there is one, and else by address or id."""
        return sender_of(role, self.full_name(), *map(self.text, ("email", "username", "id")))


def sender_of(role: Role | None, *names: str) -> Sender:
    name, *aliases = list(filter(None, names)) or [""]
    return Sender(role, name or None, tuple(aliases))

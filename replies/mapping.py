"""A user's answers about their files, kept for next month's: columns, the team, the order of dates."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

from policylab.replies.texts import ENCODINGS
from policylab.scorer.errors import InputError, refuse_newer, suggest
from policylab.scorer.facts import key_of

FORMAT = 2
FACT = "fact:"
ROLES = {
    "reply": "The reply",
    "agent": "The agent",
    "date": "The date",
    "conversation": "The ticket",
    "speaker": "Who is speaking",
    "message": "What the customer wrote",
    "customer": "The customer's name",
    "visibility": "Public or private",
    "private": "Private, if yes or 1",
    "kind": "The kind of case",
}
_TYPES = {
    "tables": (list, "a list"),
    "day_first": (bool, "true, false"),
    "encoding": (str, "a name"),
}


class _Layout(Protocol):
    @property
    def headings(self) -> Sequence[str]: ...

    @property
    def speakers_digest(self) -> str: ...


class _Table(NamedTuple):
    headings: tuple[str, ...]
    columns: tuple[tuple[str, str | None], ...]


@dataclass(frozen=True)
class Mapping:
    """What is not set here is recognised unasked. `team` is None until the user has said."""

    tables: tuple[_Table, ...] = ()
    team: tuple[str, ...] | None = None
    agents: tuple[str, ...] = ()
    day_first: bool | None = None
    skipped: tuple[str, ...] = ()
    encoding: str | None = None
    answered_for: tuple[str, ...] = ()  # A digest of the speakers of each file that `team` settles.

    def with_column(self, layout: _Layout, role: str, heading: str | None) -> "Mapping":
        """In tables with these headings, this column has the role. With None, no column has it."""
        _check_role(role)
        headings = tuple(layout.headings)
        if heading is not None and heading not in headings:
            raise InputError(f'there is no column "{heading}". {suggest(heading, headings)}')
        columns = with_role(self.columns_for(headings), role, heading)
        others = [table for table in self.tables if _keys(table.headings) != _keys(headings)]
        return replace(self, tables=(*others, _Table(headings, tuple(columns.items()))))

    def with_speakers(self, team: Sequence[str], layouts: Iterable[_Layout] = ()) -> "Mapping":
        """Who is on the team, of those whom a file does not explain. In the files of `layouts`,
        the rest are customers. In another file, one who answers as an agent would is asked about."""
        every = (*self.answered_for, *(each.speakers_digest for each in layouts))
        members, digests = tuple(dict.fromkeys(team)), tuple(dict.fromkeys(filter(None, every)))
        return replace(self, team=members, answered_for=digests)

    def with_encoding(self, encoding: str | None) -> "Mapping":
        """That of the files which are not UTF-8, and have no byte-order mark."""
        try:
            b"text".decode(encoding or "utf-8", "replace")
        except (LookupError, ValueError):
            known = suggest(str(encoding), ENCODINGS)
            raise InputError(f'there is no encoding "{encoding}". {known}') from None
        return replace(self, encoding=encoding or None)

    def with_ticks(self, offered: Sequence[str], ticked: Sequence[str]) -> "Mapping":
        """Only who is passed over is kept, so that next month's newcomer is graded."""
        skipped = (name for name in (*self.skipped, *offered) if name not in ticked)
        return replace(self, agents=(), skipped=tuple(dict.fromkeys(skipped)))

    def with_day_first(self, day_first: bool | None) -> "Mapping":
        """How to read 03/04/2026 in a column whose other dates do not settle it."""
        return replace(self, day_first=day_first)

    def columns_for(self, headings: Sequence[str]) -> dict[str, str | None]:
        """Those of the most alike table. An export may gain, lose or reorder some columns."""
        keys, best, columns = _keys(headings), 0.0, {}
        for table in self.tables:
            own = _keys(table.headings)
            alike = len(own & keys) / max(len(own | keys), 1)
            if (alike >= 0.5 or own <= keys) and alike >= best:
                best, columns = alike, dict(table.columns)
        return columns

    def as_text(self) -> str:
        tables = [{"headings": t.headings, "columns": dict(t.columns)} for t in self.tables]
        whole = {"policylab": "mapping", "format": FORMAT, **vars(self), "tables": tables}
        return json.dumps(whole, indent=2) + "\n"


def with_role(
    columns: dict[str, str | None], role: str, heading: str | None
) -> dict[str, str | None]:
    """A column has one role, though it may hold a fact as well."""
    takes_it = heading is not None and not role.startswith(FACT)
    kept = {r: h for r, h in columns.items() if not takes_it or h != heading or r.startswith(FACT)}
    return kept | {role: heading}


def parse_mapping(text: str, name: str) -> Mapping:
    try:
        given = json.loads(text.lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: this is not a mapping, for it is not JSON: {error}.") from None
    if not isinstance(given, dict) or given.get("policylab") != "mapping":
        raise InputError(f"{name}: this is not a mapping that policylab saved.")
    try:
        return _read(given)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _read(given: dict[str, Any]) -> Mapping:
    if type(given.get("format")) is not int:
        raise InputError('"format" has to be a whole number.')
    refuse_newer(given["format"], FORMAT)
    for key in given.keys() - (known := ["policylab", "format", *vars(Mapping())]):
        raise InputError(f'unknown key "{key}". {suggest(key, known)}')
    for key, (type_, in_words) in _TYPES.items():
        if not isinstance(given.get(key), type_ | None):
            raise InputError(f'"{key}" has to be {in_words} or null.')
    lists = ("team", "agents", "skipped", "answered_for")
    texts: dict[str, Any] = {key: _texts(given, key) for key in lists if given.get(key) is not None}
    tables = tuple(map(_table, given.get("tables") or ()))
    mapping = Mapping(tables, day_first=given.get("day_first"), **texts)
    return mapping.with_encoding(given.get("encoding"))


def _table(given: Any) -> _Table:
    if not isinstance(given, dict) or not isinstance(given.get("columns"), dict):
        raise InputError('each of "tables" needs "headings" and "columns".')
    for role, heading in given["columns"].items():
        _check_role(role)
        if not isinstance(heading, str | None):
            raise InputError(f'the column for "{role}" has to be a heading, or null.')
    return _Table(_texts(given, "headings"), tuple(given["columns"].items()))


def _texts(given: dict[str, Any], key: str) -> tuple[str, ...]:
    texts = given.get(key, [])
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise InputError(f'"{key}" has to be a list of texts.')
    return tuple(texts)


def _check_role(role: str) -> None:
    if role not in ROLES and not role.startswith(FACT):
        raise InputError(f'unknown role "{role}". {suggest(role, [*ROLES, f"{FACT}NAME"])}')


def _keys(headings: Sequence[str]) -> set[str]:
    return set(map(key_of, headings))

"""JSON and JSONL: finding the records in a file, and the reader for each.

A help desk's records go to its own reader. All others become the rows of a table, so that their
keys are recognised, asked about and mapped as a table's headings are.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, count, islice
from typing import Any

from policylab.replies import chats
from policylab.replies.columns import recognised
from policylab.replies.headings import role_of, senses
from policylab.replies.helpdesks import DESKS
from policylab.replies.helpdesks.desk import Record, keyed
from policylab.replies.json_shapes import HEAD, as_rows, flat, holds_text, is_a_chat, is_a_row
from policylab.replies.json_text import (
    MAX_DEPTH,
    Placed,
    is_json_lines,
    json_lines,
    parse,
    too_deep,
)
from policylab.replies.parts import UNREADABLE, Lost, Part
from policylab.replies.records import Reading
from policylab.replies.rows import Entry, Table
from policylab.replies.tables import MAX_COLUMNS, distinct
from policylab.scorer.conversation import CUSTOMER, MACHINE, NOTE
from policylab.scorer.errors import InputError
from policylab.scorer.facts import key_of

_NEUTRAL = ("data", "rows", "records", "items", "results")
_NOT_INHERITED = frozenset(
    ("reply", "text", "message", "role", "author", "person", "incoming", "outgoing", "public")
) | {NOTE, "draft", "bot", "visibility", "type", "id"}
_DATED = frozenset(("sent", "dated", "updated"))


def read_json(text: str, file: str, reading: Reading) -> list[Part]:
    """One JSON value, or one on each line. A bad line does not lose the others."""
    walker = _Walker(file, reading)
    try:
        whole = parse(text, file)
    except InputError:
        if not is_json_lines(text, file):
            raise
        walker.items(json_lines(text, file, walker.lost), _Place())
    else:
        if isinstance(whole, dict) and whole.get("policylab") == "mapping":
            reading.left_out["mapping files"] += 1
            return []
        walker.items([(file, whole)], _Place(is_the_file=True))
    return walker.parts()


@dataclass(frozen=True)
class _Place:
    """Where a list stands: under which `key` of which records, keyed for a desk and flat for a row."""

    key: str | None = None
    around: Record = field(default_factory=dict)
    inherited: Record = field(default_factory=dict)
    depth: int = 0
    is_the_file: bool = False


@dataclass
class _Rows:
    """Records of one shape. `text` is the heading under which a chat's words are put."""

    format: str
    text: str = ""
    unsure: bool = False
    rows: list[tuple[str, Record, int | None, str | None]] = field(default_factory=list)


class _Walker:
    def __init__(self, file: str, reading: Reading) -> None:
        self.file, self.reading = file, reading
        self.desks = [desk(reading.facts) for desk in DESKS]
        self.lost: list[Lost] = []
        self._tables: dict[tuple[str, ...], _Rows] = {}
        self._lists = count()

    def parts(self) -> list[Part]:
        tables, parts = self._tables, [desk.part(self.file) for desk in self.desks if desk.threads]
        # A record that lacks the key of the reply is a row of the others' table, with an empty cell.
        if ("records",) in tables and (rest := [k for k in tables if k[0] == "records" and k[1:]]):
            tables[rest[0]].rows += tables.pop(("records",)).rows
        elif ("records",) in tables and (parts or len(tables) > 1):
            self.lost.append(Lost("records with no text", rows=len(tables.pop(("records",)).rows)))
        lost = self.lost
        if not tables:
            parts = parts or [Part(self.file, "JSON")]
            parts[0].held = [*lost, *parts[0].held]
        is_alone = len(tables) + len(parts) == 1
        for shape, rows in tables.items():
            name = self.file if is_alone else f'{self.file}, {shape[0]} with "{shape[1]}"'
            parts.append(self._table(name, rows, lost))
            lost = []
        return parts

    def _table(self, name: str, rows: _Rows, lost: list[Lost]) -> Table:
        keys = list(dict.fromkeys(key for _, row, _, _ in rows.rows for key in row))[:MAX_COLUMNS]

        def entries() -> Iterator[Entry | Lost]:
            yield from lost
            for source, row, chat, role in rows.rows:
                yield Entry(source, list(map(row.get, keys)), chat, role)

        return Table(name, rows.format, distinct(keys), entries, self.reading, rows.unsure)

    def items(self, placed: Iterable[Placed], place: _Place) -> None:
        """One list, or the lines of a file."""
        if place.depth > MAX_DEPTH:
            raise too_deep(self.file)
        placed = iter(placed)
        head = list(islice(placed, HEAD))
        by_side = chats.is_keyed_by_side([item for _, item in head])
        first = (chats.with_its_role(item) if by_side else item for _, item in head)
        a_turn, number = next(filter(chats.is_turn, first), None), next(self._lists)
        for source, item in chain(head, placed):
            item = chats.with_its_role(item) if by_side else item
            try:
                if isinstance(item, dict) and self._to_a_desk(item, source, place, number):
                    continue
                if a_turn is not None and self._belongs_in_a_chat(item):
                    self._add_turn(item, source, place, number, a_turn)
                else:
                    self._value(item, source, place, number)
            except InputError as error:
                self.lost.append(Lost(UNREADABLE, error))

    def _to_a_desk(self, item: Record, source: str, place: _Place, number: int) -> bool:
        record = keyed(item)
        return any(desk.take(record, place.around, source, number) for desk in self.desks)

    def _belongs_in_a_chat(self, item: Any) -> bool:
        if not isinstance(item, dict):
            return chats.is_a_pair(item)
        if chats.is_a_tools(item):
            return True
        texts = chats.text_keys(item)
        inner = (value for key, value in item.items() if key not in texts)
        return not chats.reply_keys(item) and not any(map(is_a_chat, inner))

    def _value(self, value: Any, source: str, place: _Place, number: int) -> None:
        if isinstance(value, dict):
            self._record(value, source, place, number)
        elif isinstance(value, list):
            self._list(value, source, place)
        elif isinstance(value, str) and (place.key is None or "reply" in senses(place.key)):
            self._add_record({"reply": value}, source, place, number)
        else:
            self.lost.append(Lost("records with no text"))

    def _list(self, items: list[Any], source: str, place: _Place) -> None:
        is_chat = is_a_chat(items)
        if not is_chat and items and all(map(is_a_row, items)):
            has_header = recognised(items[0], self.reading) >= 100
            headings = distinct(map(str, items[0]) if has_header else [""] * max(map(len, items)))
            items = [dict(zip(headings, row, strict=False)) for row in items[has_header:]]
        name = "turn" if is_chat else "item"
        placed = ((f"{source}, {name} {n}", item) for n, item in enumerate(items, 1))
        self.items(placed, replace(place, depth=place.depth + 1, is_the_file=False))

    def _record(self, record: Record, source: str, place: _Place, number: int) -> None:
        nested = {key: value for key, value in record.items() if isinstance(value, dict | list)}
        if not nested:
            self._add_record(record, source, place, number)
        elif rows := as_rows(record):
            self._list(rows, source, place)
        elif chats.is_a_tree(record):
            turns, others = chats.branch_of(record)
            self.lost.append(Lost("turns that were edited or generated again", rows=others))
            self._list(turns, source, self._inside(record, "mapping", place))
        elif lists := {key: value for key, value in nested.items() if is_a_chat(value)}:
            self._chats(record, lists, source, place)
        elif chats.reply_keys(record) or not (inner := self._worth_opening(nested, place)):
            self._add_record(record, source, place, number)
        else:
            for key in inner:
                within = self._inside(record, key, place)
                if isinstance(value := nested[key], list):
                    self._list(value, source, within)
                else:
                    self.items([(source, nested[key])], replace(within, depth=place.depth + 1))

    def _worth_opening(self, nested: Record, place: _Place) -> list[str]:
        """The keys under which there are texts. At the top of a file, else its longest list."""
        inner = [key for key, value in nested.items() if holds_text(key, value, self.file)]
        lists = [
            k
            for k, v in nested.items()
            if isinstance(v, list) and v and isinstance(v[0], dict | list)
        ]
        if inner or not (place.is_the_file and lists):
            return inner
        return [max(lists, key=lambda key: len(nested[key]))]

    def _chats(self, record: Record, lists: Record, source: str, place: _Place) -> None:
        if len(lists) > 1 and all(re.search(r"\d", key) for key in lists):  # Each under its id.
            for key, turns in lists.items():
                self._list(turns, f"{source}, {key}", self._inside({"id": key}, key, place))
            return
        for key in [key for key in lists if re.search("note|private|internal|draft", key.lower())]:
            self.lost.append(Lost("private notes", rows=len(lists.pop(key))))
        if not lists:
            return
        key = next(iter(lists))
        turns = list(lists.pop(key))
        if key_of(key) in ("prompt", "input"):
            turns += next((lists.pop(k) for k in list(lists) if "reply" in senses(k)), [])
        last = turns[-1]
        if isinstance(last, dict) and role_of(str(last.get("role"))) == CUSTOMER:
            answers = [record[each] for each in chats.reply_keys(record) if each.isalpha()]
            turns += (
                [last | {"role": "assistant"} | dict.fromkeys(chats.text_keys(last), answers[0])]
                if answers
                else []
            )
        # A second list is the same chat in another form, or an answer that was not chosen.
        self.lost += [Lost("turns in a record's second list", rows=len(v)) for v in lists.values()]
        self._list(turns, source, self._inside(record, key, place))

    def _inside(self, record: Record, key: str, place: _Place) -> _Place:
        """A record's short values go on each of the rows in it, and its id is their ticket's."""
        own = {
            name: value
            for name, value in flat(record).items()
            if len(str(value)) < 100
            and (_NOT_INHERITED.isdisjoint(senses(name)) or "kind" in senses(name))
        }
        if not any("ticket" in senses(name) for name in own):
            ids = [
                v
                for k, v in record.items()
                if key_of(k) in ("id", "uuid") and isinstance(v, str | int)
            ]
            own |= {"conversation id": ids[0]} if ids else {}
        return _Place(key, place.around | keyed(record), place.inherited | own, place.depth)

    def _add_turn(self, item: Any, source: str, place: _Place, number: int, a_turn: Any) -> None:
        turn = item if isinstance(item, dict) else {"role": item[0], "text": item[1]}
        speaker = (chats.speaker_key(a_turn) if isinstance(a_turn, dict) else None) or "role"
        table = self._tables.setdefault(("turns", speaker), _Rows("Chat turns in JSON"))
        keys, is_a_tools = chats.text_keys(turn), chats.is_a_tools(turn)
        said = [chats.words_of(turn[key]) for key in keys]
        text = next((words for words, _ in said if words), "")
        table.text = table.text or next((key for key in keys if "text" in senses(key)), "text")
        own = {} if is_a_tools else flat({k: v for k, v in turn.items() if k not in keys})
        is_machine = is_a_tools or (not text and any(uses_a_tool for _, uses_a_tool in said))
        row = ({speaker: "tool"} if is_a_tools else {}) | own | {table.text: text}
        table.rows.append(
            (source, _with(place.inherited, row), number, MACHINE if is_machine else None)
        )

    def _add_record(self, record: Record, source: str, place: _Place, number: int) -> None:
        row = flat(record)
        named = [key for key in row if "reply" in senses(key)]
        shape = sorted(named or (key for key in row if "text" in senses(key)))
        table = self._tables.setdefault(("records", *shape), _Rows("JSON records"))
        if not (named or table.unsure or (place.key and "reply" in senses(place.key))):
            # In some program's own shape, "text" may as well be the customer's.
            is_wrapped = place.key is not None and not place.key.isdigit()
            unknown = [
                k for k in row if not (senses(k) - {"type"} or self.reading.facts.name_of(k))
            ]
            table.unsure = (is_wrapped and key_of(str(place.key)) not in _NEUTRAL) or any(
                is_wrapped or "." in key for key in unknown
            )
        chat = number if place.inherited else None
        table.rows.append((source, _with(place.inherited, row), chat, None))


def _with(inherited: Record, row: Record) -> Record:
    if not inherited:
        return row
    is_dated = any(not _DATED.isdisjoint(senses(key)) for key in row)
    return row | {
        key: value
        for key, value in inherited.items()
        if key not in row and not (is_dated and senses(key) & _DATED)
    }

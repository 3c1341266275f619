"""JSON and JSONL: chats, tickets and flat records, wherever in the file they are nested."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from policylab.replies.columns import (
    SPEAKER,
    TEXT,
    THREAD,
    Columns,
    find_columns,
    read_rows,
    recognised,
)
from policylab.replies.helpdesks import Record, helpdesk_turn, helpdesk_turns, keyed, known_people
from policylab.replies.quotes import agent_turns
from policylab.replies.records import AmbiguousError, Conversation, Reading
from policylab.replies.speakers import ROLES, Said, to_turns
from policylab.scorer.errors import InputError
from policylab.scorer.facts import key_of

MAX_DEPTH = 50

Placed = tuple[str, Any]


def read_json(text: str, file: str, reading: Reading) -> Iterator[Conversation]:
    """One JSON value, or one on each line. A bad line does not lose the others."""
    walker = _Walker(file, reading)
    try:
        whole = [(file, _parse(text, file))]
    except InputError:
        lines = (line[0].strip() for line in re.finditer(r"[^\r\n]+", text))
        if not any(map(_is_a_record, (next(filter(None, lines), "") for _ in range(2)))) or (
            text.lstrip()[0] == "[" and not file.lower().endswith(("jsonl", "ndjson"))
        ):
            raise
        yield from walker.items(_lines(text, file, reading), {}, 0)
    else:
        yield from walker.items(whole, {}, 0)


def _is_a_record(line: str) -> bool:
    try:
        return isinstance(_parse(line, ""), dict | list)
    except InputError:
        return False


def _lines(text: str, file: str, reading: Reading) -> Iterator[Placed]:
    for number, line in enumerate(re.finditer(r"([^\r\n]*)(?:\r\n?|\n|\Z)", text), 1):
        try:
            if line[1].strip():
                yield f"{file}, line {number}", _parse(line[1], f"{file}, line {number}")
        except InputError as error:
            reading.problem(error)


def _parse(text: str, source: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except RecursionError:
        raise InputError(f"{source}: it is nested more than {MAX_DEPTH} deep.") from None
    except ValueError as error:
        raise InputError(f"{source}: this is not valid JSON: {error}.") from None


class _Walker:
    def __init__(self, file: str, reading: Reading) -> None:
        self.file, self.reading = file, reading
        self._columns: dict[tuple[str, ...], Columns] = {}

    def items(self, items: Iterable[Placed], around: Record, depth: int) -> Iterator[Conversation]:
        """Neighbouring turns of one thread make a conversation. Anything else is looked into."""
        people = known_people(around)
        turns = ((source, item, self._turn(item, source, people)) for source, item in items)
        for thread, group in groupby(turns, lambda each: each[2] and (_thread(each[1]),)):
            if thread:
                entries = list(group)
                said = [Said(*turn, source) for source, _, turn in entries if turn]
                facts = {
                    k: v for _, item, _ in entries for k, v in self._facts(keyed(item)).items()
                }
                yield self._conversation(said, around, facts)
                continue
            for source, item, _ in group:
                try:
                    yield from self._value(item, source, around, depth + 1)
                except AmbiguousError:
                    raise
                except InputError as error:
                    self.reading.problem(error)

    def _value(self, value: Any, source: str, around: Record, depth: int) -> Iterator[Conversation]:
        if depth > MAX_DEPTH:
            raise InputError(f"{self.file}: it is nested more than {MAX_DEPTH} deep.")
        if isinstance(value, list):
            is_chat = any(self._turn(item, source, {}, probe=True) for item in value[:3])
            name = "turn" if is_chat else "item"
            placed = ((f"{source}, {name} {n}", item) for n, item in enumerate(value, 1))
            yield from self.items(placed, around, depth)
        elif isinstance(value, dict):
            yield from self._record(value, source, around, depth)
        elif isinstance(value, str) and not around:
            yield Conversation(list(agent_turns(value, source, self.reading)))

    def _record(
        self, value: Record, source: str, around: Record, depth: int
    ) -> Iterator[Conversation]:
        record = {"users": around.get("users")} | keyed(value)
        if (turns := helpdesk_turns(record, source, known_people(record))) is not None:
            said = [Said(*turn, f"{source}, turn {n}") for n, turn in enumerate(turns, 1)]
            yield self._conversation(said, record, {})
            return
        for inner in value.values():
            if isinstance(inner, list) and inner and self._turn(inner[0], source, {}, probe=True):
                # The first list of turns only: a second is the same chat in another form.
                yield from self._value(inner, source, record, depth)
                return
        flat = {k: v for k, v in value.items() if not isinstance(v, dict | list)}
        nested = [(key, inner) for key, inner in value.items() if isinstance(inner, dict | list)]
        holds_records = any(isinstance(v, list) and v and isinstance(v[0], dict) for _, v in nested)
        if (recognised(list(flat), self.reading) >= 100 and not holds_records) or (
            flat and not nested and not around
        ):
            row = flat | self._facts(record)
            if (headings := tuple(row)) not in self._columns:
                self._columns[headings] = find_columns(
                    headings, [list(row.values())], self.file, self.reading
                )
            rows = [(source, list(row.values()))]
            yield from read_rows(self._columns[headings], rows, self.file, self.reading)
            return
        for key, inner in nested:
            holds_replies = isinstance(inner, list) and recognised([key], self.reading) >= 100
            yield from self._value(inner, source, {} if holds_replies else record, depth + 1)

    def _turn(
        self, item: Any, source: str, people: Mapping[str, str], probe: bool = False
    ) -> tuple[str, str] | None:
        """Speaker and text, if the item is a turn. A probe only asks whether it is one."""
        if isinstance(item, list) and len(item) == 2 and all(isinstance(x, str) for x in item):
            return (item[0], item[1]) if key_of(item[0][:40]) in ROLES else None
        record = keyed(item)
        if probe and (
            {"incoming", "body"} <= record.keys() or {"public", "authorid"} <= record.keys()
        ):
            return "", ""
        if turn := helpdesk_turn(record, source, people):
            return turn
        speakers = sorted(
            filter(SPEAKER.fullmatch, record), key=lambda k: not k.endswith(("role", "type"))
        )
        texts = [
            key for key in record if TEXT.fullmatch(key) or key in ("value", "parts", "toolcalls")
        ]
        if not speakers or not texts or "reply" in record or "response" in record:
            return None
        speaker = record[speakers[0]]
        if who := keyed(speaker):
            speaker = who.get("role") or who.get("type") or who.get("name") or who.get("id")
        hidden = record.get("private") is True or record.get("public") is False
        text = next(filter(None, (_text(record[key]) for key in texts if key != "toolcalls")), "")
        return "note" if hidden else str(speaker), text

    def _conversation(self, said: list[Said], around: Record, facts: Record) -> Conversation:
        if "conversations" in around and isinstance(opening := around.get("descriptiontext"), str):
            said = [Said("customer", opening, said[0].source), *said]  # Freshdesk keeps it apart.
        return Conversation(to_turns(said, self.file, self.reading), self._facts(around) | facts)

    def _facts(self, record: Record) -> Record:
        case = keyed(record.get("case"))
        nested = (keyed(part.get(key)) for part in (record, case) for key in ("facts", "metadata"))
        found = {key: value for part in (record, case, *nested) for key, value in part.items()}
        names = map(self.reading.facts.name_of, found)
        return {
            name: value
            for name, value in zip(names, found.values(), strict=True)
            if name and name != "message" and not isinstance(value, dict | list)
        }


def _thread(item: Any) -> str:
    return next((str(value) for key, value in keyed(item).items() if THREAD.fullmatch(key)), "")


def _text(content: Any) -> str:
    """A turn's text, which some chat formats split into typed parts."""
    if isinstance(content, list):
        parts = (part if isinstance(part, str) else keyed(part).get("text") for part in content)
        return "\n".join(part for part in parts if isinstance(part, str))
    content = keyed(content).get("text", content)
    return "" if content is None or isinstance(content, dict) else str(content)

"""JSON and JSONL: finding the records in a file, and the reader for each."""

import re
from collections.abc import Iterable
from itertools import chain, count, islice
from typing import Any

from policylab.replies.columns.finding import recognised
from policylab.replies.columns.headings import role_of, senses
from policylab.replies.formats.grids import distinct
from policylab.replies.formats.json import apps, shapes, turns
from policylab.replies.formats.json.helpdesks import Freshdesk, Front, Gorgias, HelpScout, Intercom
from policylab.replies.formats.json.paging import page_of
from policylab.replies.formats.json.reader import Place
from policylab.replies.formats.json.rows import Rows
from policylab.replies.formats.json.values import MAX_DEPTH, Placed, Record, too_deep, values_in
from policylab.replies.formats.json.zendesk import Zendesk
from policylab.replies.messages import Document, LeftOut, Role
from policylab.replies.pages import Page
from policylab.replies.records import Reading
from policylab.scorer.errors import InputError
from policylab.scorer.facts import key_of

_READERS = Intercom, Zendesk, Gorgias, Freshdesk, HelpScout, Front
_NOT_INHERITED = frozenset(
    ("reply", "text", "message", "role", "author", "person", "incoming", "outgoing", "public")
) | {"note", "draft", "bot", "visibility", "type", "id"}
_NO_TEXT = "records with no text"


def read_json(text: str, file: str, reading: Reading) -> list[Document]:
    """One JSON value, or one on each line. A bad line does not lose the others."""
    walker, values = _Walker(file, reading), values_in(text, file)
    first = next(values)
    if isinstance(first[1], dict) and first[1].get("policylab") == "mapping":
        reading.left_out["mapping files"] += 1
        return []
    walker.items(chain([first], values), Place(file, Record(), {}))
    return walker.documents()


class _Walker:
    def __init__(self, file: str, reading: Reading) -> None:
        self._file, self._reading = file, reading
        self._readers = [reader() for reader in _READERS] + list(map(apps.App, apps.APPS))
        self._cues = {key for reader in self._readers for key in reader.cues}
        self._left_out: list[LeftOut] = []
        self._tables: dict[tuple[str, ...], Rows] = {}
        self._pages: list[Page] = []
        self._lists = count()

    def documents(self) -> list[Document]:
        file, tables, left_out = self._file, self._tables, self._left_out
        readers = [each for each in self._readers if each.threads]
        if ("records",) in tables and len(readers) + len(tables) > 1:
            # A record that lacks the key of the reply is a row of the others' table.
            bare = tables.pop(("records",)).rows
            if others := [rows for shape, rows in tables.items() if shape[0] == "records"]:
                others[0].rows += bare
            else:
                left_out.append(LeftOut(_NO_TEXT, rows=len(bare)))
        documents: list[Document] = []
        for reader in readers:
            documents.append(reader.document(file, [] if documents else left_out, self._reading))
        are_several = len(readers) + len(tables) > 1
        for shape, rows in tables.items():
            name = f'{file}, {shape[0]} with "{shape[1]}"' if are_several else file
            documents.append(rows.table(name, [] if documents else left_out, self._reading))
        documents = documents or [Document(file, "JSON", left_out.__iter__)]
        documents[0].pages = self._pages + [page for each in readers for page in each.pages]
        return documents

    def items(self, placed: Iterable[Placed], within: Place) -> None:
        """One list, or the lines of a file."""
        if within.depth > MAX_DEPTH:
            raise too_deep(self._file)
        placed, listing = iter(placed), next(self._lists)
        head = list(islice(placed, shapes.HEAD))
        by_side = turns.is_keyed_by_side([item for _, item in head])
        first = (turns.with_its_role(item) if by_side else item for _, item in head)
        a_turn = next(filter(turns.is_turn, first), None)
        speaker = (turns.speaker_key(a_turn) if isinstance(a_turn, dict) else None) or "role"
        for source, item in chain(head, placed):
            item = turns.with_its_role(item) if by_side else item
            place = Place(
                source, within.around, within.inherited, within.key, within.depth + 1, listing
            )
            try:
                if isinstance(item, dict) and self._to_a_reader(item, place):
                    continue
                if a_turn is not None and shapes.belongs_in_a_chat(item):
                    rows = self._tables.setdefault(("turns", speaker), Rows("Chat turns in JSON"))
                    rows.add_turn(item, place, speaker)
                else:
                    self._value(item, place)
            except InputError as error:
                self._left_out.append(LeftOut(error=error))

    def _to_a_reader(self, item: dict[str, Any], place: Place) -> bool:
        if not (cues := self._cues.intersection(map(key_of, item))):
            return False
        record = Record(item)
        return any(r.take(record, place) for r in self._readers if not cues.isdisjoint(r.cues))

    def _value(self, value: Any, place: Place) -> None:
        if isinstance(value, InputError):
            raise value
        if isinstance(value, dict):
            self._record(value, place)
        elif isinstance(value, list):
            self._list(value, place)
        elif isinstance(value, str) and (place.key is None or "reply" in senses(place.key)):
            self._add_record({"reply": value}, place)
        else:
            self._left_out.append(LeftOut(_NO_TEXT))

    def _list(self, items: list[Any], place: Place) -> None:
        name = "turn" if shapes.is_a_chat(items) else "item"
        if name == "item" and items and all(map(shapes.is_a_row, items)):
            has_header = recognised(items[0], self._reading) >= 100
            headings = distinct(map(str, items[0]) if has_header else [""] * max(map(len, items)))
            items = [dict(zip(headings, row, strict=False)) for row in items[has_header:]]
        self.items(((f"{place.source}, {name} {n}", x) for n, x in enumerate(items, 1)), place)

    def _record(self, record: dict[str, Any], place: Place) -> None:
        nested = {key: value for key, value in record.items() if isinstance(value, dict | list)}
        for key in shapes.styled_keys(nested):
            record = record | {key: turns.words_of(nested.pop(key))}
        if not nested:
            self._add_record(record, place)
            return
        self._note_page(record, place)
        if rows := shapes.as_rows(record):
            self._list(rows, place)
        elif turns.is_a_tree(record):
            branch, others = turns.branch_of(record)
            self._left_out.append(LeftOut("turns that were edited or generated again", rows=others))
            self._list(branch, _inside(record, "mapping", place))
        elif lists := {key: value for key, value in nested.items() if shapes.is_a_chat(value)}:
            self._chats(record, lists, place)
        elif turns.reply_keys(record) or not (inner := self._worth_opening(nested, place)):
            self._add_record(record, place)
        else:
            for key in inner:
                if isinstance(value := nested[key], list):
                    self._list(value, _inside(record, key, place))
                else:
                    self.items([(place.source, value)], _inside(record, key, place))

    def _note_page(self, record: dict[str, Any], place: Place) -> None:
        """A last page may have no mark at all: it is a whole file, or follows one that has."""
        is_next = place.key is None and any(page.has_more for page in self._pages[-1:])
        may_be_last = is_next or place.source == self._file
        if page := page_of(Record(record), place.source, place.around.text("id"), may_be_last):
            self._pages.append(page)

    def _worth_opening(self, nested: dict[str, Any], place: Place) -> list[str]:
        """The keys under which there are texts. At the top of a file, else its longest list."""
        inner = [key for key, value in nested.items() if shapes.holds_text(key, value, self._file)]
        if inner or place.depth > 1 or place.source != self._file:
            return inner
        filled = (key for key, value in nested.items() if isinstance(value, list) and value)
        lists = [key for key in filled if isinstance(nested[key][0], dict | list)]
        return sorted(lists, key=lambda key: -len(nested[key]))[:1]

    def _chats(self, record: dict[str, Any], lists: dict[str, Any], place: Place) -> None:
        if len(lists) > 1 and all(re.search(r"\d", key) for key in lists):  # Each under its id.
            for key, chat in lists.items():
                own = place._replace(source=f"{place.source}, {key}")
                self._list(chat, _inside({"id": key}, key, own))
            return
        for key in [key for key in lists if re.search("note|private|internal|draft", key.lower())]:
            self._left_out.append(LeftOut("private notes", rows=len(lists.pop(key))))
        if not lists:
            return
        chat = list(lists.pop(key := next(iter(lists))))
        if key_of(key) in ("prompt", "input"):
            chat += next((lists.pop(k) for k in list(lists) if "reply" in senses(k)), [])
        if isinstance(last := chat[-1], dict) and role_of(str(last.get("role"))) == Role.CUSTOMER:
            for answer in [record[each] for each in turns.reply_keys(record) if each.isalpha()][:1]:
                texts = dict.fromkeys(turns.text_keys(last), answer)
                chat.append(last | {"role": "assistant"} | texts)
        # A second list is the same chat in another form, or an answer that was not chosen.
        if others := sum(map(len, lists.values())):
            self._left_out.append(LeftOut("turns in a record's second list", rows=others))
        self._list(chat, _inside(record, key, place))

    def _add_record(self, record: dict[str, Any], place: Place) -> None:
        row = shapes.flat(record)
        named = [key for key in row if "reply" in senses(key)]
        shape = sorted(named or (key for key in row if "text" in senses(key)))
        rows = self._tables.setdefault(("records", *shape), Rows("JSON records"))
        rows.add_record(row, place, self._reading)


def _inside(record: dict[str, Any], key: str, place: Place) -> Place:
    """A record's short values go on each of the rows in it, and its id is their ticket's."""
    own = {
        name: value
        for name, value in shapes.flat(record).items()
        if len(str(value)) < 100 and (not senses(name) & _NOT_INHERITED or "kind" in senses(name))
    }
    identity = Record(record).text("id", "uuid")
    if identity and not any("ticket" in senses(name) for name in own):
        own["conversation id"] = identity
    around = Record(place.around, record)
    return place._replace(key=key, around=around, inherited=place.inherited | own)

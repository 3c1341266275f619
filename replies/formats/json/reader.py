"""What the readers of help desks' exports share."""

from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple

from policylab.replies.formats.json.record import Record
from policylab.replies.messages import Document, LeftOut, Message, Role, Thread, in_order
from policylab.scorer.facts import FactBook

_CUSTOM = ("facts", "metadata", "customfields", "customattributes", "ticketattributes")


class Place(NamedTuple):
    """A record stands in list number `listing`, under `key`. The records around that have their
    keys in `around`, and in `inherited` the values that go on each row."""

    source: str
    around: Record
    inherited: dict[str, Any]
    key: str | None = None
    depth: int = 0
    listing: int = 0


class ExportReader:
    """Gathers one file's messages by ticket."""

    format: ClassVar[str]
    newest_first: ClassVar[bool] = False

    def __init__(self, facts: FactBook) -> None:
        self.threads: dict[str | int, list[Message]] = {}
        self.known: dict[str, Role] = {}
        self._facts = facts

    def take(self, record: Record, place: Place) -> bool:
        """Read the record, if it is of this export."""
        raise NotImplementedError

    def document(self, file: str, left_out: list[LeftOut]) -> Document:
        held: list[Thread | LeftOut] = list(left_out)
        for key, messages in self.threads.items():
            ticket = key if isinstance(key, str) else None
            held.append(Thread(in_order(messages, self.newest_first), ticket))
        return Document(file, self.format, held.__iter__, known=self.known)

    def add(self, ticket: str | int, messages: Iterable[Message]) -> bool:
        """Messages with no ticket's id go by a number, such as that of their list."""
        self.threads.setdefault(ticket, []).extend(messages)
        return True

    def facts(self, *records: Record) -> dict[str, Any]:
        """The policy's facts, among the records' own fields and their custom fields."""
        found = {}
        for record in records:
            case, listed = record.record("case"), record.records("customfields")
            named = {each.text("name"): each.get("text") or each.get("value") for each in listed}
            custom = (each.get(key) for each in (record, case) for key in _CUSTOM)
            for key, value in (record | Record(case, named, *custom)).items():
                name = self._facts.name_of(key) or self._facts.name_of(key.removeprefix("cf"))
                if name and name != "message" and not isinstance(value, dict | list):
                    found[name] = value
        return found

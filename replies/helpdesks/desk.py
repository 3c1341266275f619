"""What the help desks' readers share. Their records' keys are in `key_of` form."""

from collections.abc import Iterable
from typing import Any, ClassVar

from policylab.replies.parts import Part, Said, Thread, Voice, in_order
from policylab.scorer.facts import FactBook, key_of

Record = dict[str, Any]


class Desk:
    """Gathers one file's turns by ticket."""

    format: ClassVar[str]
    newest_first: ClassVar[bool] = False

    def __init__(self, facts: FactBook) -> None:
        self.threads: dict[str | int, list[Said]] = {}
        self.known: dict[str, str] = {}
        self._facts = facts

    def take(self, record: Record, around: Record, source: str, listing: int) -> bool:
        """Read the record if it is this desk's. It stands in list number `listing` of `around`."""
        raise NotImplementedError

    def part(self, file: str) -> Part:
        threads = [
            Thread(in_order(said, self.newest_first), key if isinstance(key, str) else None)
            for key, said in self.threads.items()
        ]
        return Part(file, self.format, threads, known=self.known)

    def add(self, ticket: object, listing: int, said: Iterable[Said]) -> None:
        """Turns with no ticket's id go with the others of their list."""
        self.threads.setdefault(text(ticket) or listing, []).extend(said)

    def facts(self, *records: Record) -> Record:
        """The policy's facts, among the records' own fields and their custom fields."""
        found: Record = {}
        for record in records:
            case = keyed(record.get("case"))
            custom = ("facts", "metadata", "customfields", "customattributes", "ticketattributes")
            named = {
                text(f.get("name")): f.get("text") or f.get("value")
                for f in listed(record.get("customfields"))
            }
            inner = (keyed(part.get(key)) for part in (record, case) for key in custom)
            for key, value in (
                item for part in (record, case, named, *inner) for item in part.items()
            ):
                name = self._facts.name_of(key) or self._facts.name_of(key.removeprefix("cf"))
                if name and name != "message" and not isinstance(value, dict | list):
                    found[name] = value
        return found


def keyed(value: object) -> Record:
    return {key_of(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def listed(value: object) -> list[Record]:
    return [keyed(item) for item in value] if isinstance(value, list) else []


def text(value: object) -> str:
    return "" if value is None or isinstance(value, dict | list) else str(value).strip()


def full_name(person: Record) -> str:
    parts = (person.get(f"{part}name", person.get(part)) for part in ("first", "last"))
    return text(person.get("name")) or " ".join(filter(None, map(text, parts)))


def voice(role: str | None, person: Record) -> Voice:
    """By name if there is one, and else by address or id."""
    ways = [full_name(person), *(text(person.get(key)) for key in ("email", "username", "id"))]
    name, *aliases = list(filter(None, ways)) or [""]
    return Voice(role, name or None, tuple(aliases))

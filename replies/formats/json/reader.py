"""What the readers of help desks' and chat apps' exports share."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from policylab.replies.columns.finding import chosen_columns, roles_of
from policylab.replies.columns.headings import nearly_a_fact, senses
from policylab.replies.formats.json.values import Record
from policylab.replies.mapping import FACT
from policylab.replies.messages import SHOWN, Document, LeftOut, Message, Role, Thread, in_order
from policylab.replies.pages import Page
from policylab.replies.records import Reading

_CUSTOM = ("facts", "meta", "metadata", "customfields", "customattributes", "ticketattributes")


class Place(NamedTuple):
    """A record stands in list number `listing`, under `key`. The records around that have their
    keys in `around`, and in `inherited` the values that go on each row."""

    source: str
    around: Record
    inherited: dict[str, Any]
    key: str | None = None
    depth: int = 0
    listing: int = 0

    @property
    def ticket(self) -> Record:
        return self.around.record("ticket") or self.around


class ExportReader:
    """Gathers one file's messages by ticket. Until the end, their `facts` are all of their fields."""

    format: str
    cues: Sequence[str]  # Only a record with one of these keys is offered to it.
    newest_first = may_be_a_bots = False

    def __init__(self) -> None:
        self.threads: dict[str | int, list[Message]] = {}
        self.known: dict[str, Role] = {}
        self.pages: list[Page] = []

    def take(self, record: Record, place: Place) -> bool:
        """Read the record, if it is of this export."""
        raise NotImplementedError

    def add(self, ticket: str | int, messages: Iterable[Message]) -> bool:
        """Messages with no ticket's id go by a number, such as that of their list."""
        self.threads.setdefault(ticket, []).extend(messages)
        return True

    def finished(self, messages: list[Message]) -> list[Message]:
        """One ticket's, in order, once the whole file has been seen."""
        return messages

    def document(self, file: str, left_out: list[LeftOut], reading: Reading) -> Document:
        held: list[Thread | LeftOut] = list(left_out)
        document = Document(file, self.format, held.__iter__, known=self.known)
        document.may_be_a_bots = self.may_be_a_bots
        distinct = {id(m.facts): m.facts for messages in self.threads.values() for m in messages}
        for fields in distinct.values():
            for name, value in fields.items():
                if not document.fields.get(name):
                    document.fields[name] = value
        _find_facts(document, reading)
        for key, messages in self.threads.items():
            messages = self.finished(in_order(messages, self.newest_first))
            ticket = key if isinstance(key, str) else None
            held.append(Thread(_with_facts(messages, document), ticket))
        return document


def fields_of(*records: Record) -> dict[str, Any]:
    """Their own short values and their custom fields, which go by name and by id."""
    found = Record()
    for record in records:
        case, custom = record.record("case"), record.get("customfields")
        listed = list(custom.values()) if isinstance(custom, dict) else custom
        named = {
            each.text(key): each.get("text") or each.get("value")
            for each in map(Record, listed if isinstance(listed, list) else ())
            for key in ("id", "name")
            if key in each
        }
        inner = (each[key] for each in (record, case) for key in _CUSTOM if key in each)
        found |= record | Record(case, *inner, named)
    return {
        key: value
        for key, value in found.items()
        if key and not isinstance(value, dict | list) and not senses(key) & {"text", "message"}
    }


def _find_facts(document: Document, reading: Reading) -> None:
    """Which field holds which fact: as the user says, or else by its name."""
    facts, headings = reading.facts, [*SHOWN, *document.fields]
    by_name = {nearly_a_fact(each, facts): each for each in document.fields}
    by_name |= {facts.name_of(each): each for each in document.fields}
    roles = [role for role in roles_of(facts) if role == "kind" or role.startswith(FACT)]
    document.headings, document.chosen = headings, chosen_columns(headings, reading)
    document.field_of = {
        role: document.chosen.get(role, by_name.get(role.removeprefix(FACT))) for role in roles
    }
    for role in sorted(document.chosen.keys() - document.field_of.keys()):
        document.remark(f'{document.file}: "{role}" cannot be picked in {document.format}.')


def _with_facts(messages: list[Message], document: Document) -> list[Message]:
    """Where no field has the customer's name, it is that of whoever the ticket is from."""
    wrote = (each.sender.name or "" for each in messages if each.sender.role == Role.CUSTOMER)
    names = (*(name for each in messages for name in each.customers), *wrote)
    customer = next((n for n in names if n and "@" not in n and not any(map(str.isdigit, n))), None)
    fields = {role.removeprefix(FACT): field for role, field in document.field_of.items()}
    named = [n for n in fields if "customer" in senses(n) and FACT + n not in document.chosen]
    fields = {name: field for name, field in fields.items() if field}
    default = dict.fromkeys(named, customer) if customer else {}

    def facts_of(given: Any) -> dict[str, Any]:
        own = {name: given[field] for name, field in fields.items() if field in given}
        return own | {name: own.get(name) or value for name, value in default.items()}

    shared = {id(each.facts): each.facts for each in messages}
    facts = {key: facts_of(given) for key, given in shared.items()}
    return [each._replace(facts=facts[id(each.facts)]) for each in messages]

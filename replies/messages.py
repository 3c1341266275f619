"""What a format's reader hands on: each message as the file has it, before the team is known."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum, auto
from typing import Any, NamedTuple

from policylab.replies.dates import Order
from policylab.replies.pages import Page
from policylab.replies.records import AmbiguousError
from policylab.scorer.conversation import Turn
from policylab.scorer.errors import InputError

SHOWN = ("Speaker", "Date", "Text")  # Of a message, where the file is no table.
# How a text is written. A help desk's field may be either of the others.
PLAIN, HTML, FIELD = "plain", "html", "field"


class Role(StrEnum):
    """The roles of a conversation's turns, and the finer ones that tell why a row is left out."""

    AGENT, CUSTOMER, NOTE, MACHINE = auto(), auto(), auto(), auto()
    BOT, DRAFT, INTERNAL, UNCLEAR = auto(), auto(), auto(), auto()
    CALL, RESULT, NOTICE = auto(), auto(), auto()
    NOBODY, UNANSWERED, LISTED = auto(), auto(), auto()
    STRANGER = auto()  # Taken for a customer only because nobody picked them.


class Sender(NamedTuple):
    """`role` is None if the file does not explain the sender, and `word` is what it calls them."""

    role: Role | None
    name: str | None = None
    aliases: tuple[str, ...] = ()
    word: str = ""

    @property
    def label(self) -> str:
        return self.name or self.word or str(self.role)


class Message(NamedTuple):
    """`asked` is the customer's message, where a row has both. `to` are a mail's recipients, and
    `tools` are the calls and results that the file has apart from the text."""

    sender: Sender
    text: str
    source: str
    date: str | None = None
    markup: str = FIELD
    facts: Mapping[str, Any] = {}
    asked: str = ""
    customers: Sequence[str] = ()
    to: Sequence[str] = ()
    tools: Sequence[Turn] = ()


class Thread(NamedTuple):
    """In a `loose` one, nothing says which messages go together."""

    messages: list[Message]
    id: str | None = None
    loose: bool = False

    @property
    def rows(self) -> int:
        return sum(bool(each.source) for each in self.messages)


class LeftOut(NamedTuple):
    """Rows that give no message."""

    why: str = "rows that could not be read"
    error: InputError | None = None
    rows: int = 1


@dataclass
class Document:
    """A file, or one sheet of it. `read` starts afresh each time, so that it need not all be held.

    A table `may_be_a_bots` own log, but a help desk's export is the team's. `known` has the roles
    that the file gives elsewhere, by name or id. `own_domains` are those within which a mail goes
    to a colleague.
    """

    file: str
    format: str
    read: Callable[[], Iterable[Thread | LeftOut]] = tuple
    is_mail: bool = False
    only_replies: bool = False
    may_be_a_bots: bool = False
    records_calls: bool = False
    known: dict[str, Role] = field(default_factory=dict)
    own_domains: frozenset[str] = frozenset()
    question: AmbiguousError | None = None
    remarks: list[str] = field(default_factory=list)
    if_empty: str = "it holds no rows."
    order: Order = field(default=Order(None, None))
    pages: list[Page] = field(default_factory=list)
    headings: Sequence[str] = ()  # What the user can pick, and then what they have picked.
    chosen: dict[str, str | None] = field(default_factory=dict)
    fields: dict[str, Any] = field(default_factory=dict)  # A help desk's, each with a value.
    field_of: dict[str, str | None] = field(default_factory=dict)  # The field for each fact's role.

    def messages(self) -> Iterator[Message]:
        threads = (each for each in self.read() if isinstance(each, Thread))
        return (each for thread in threads for each in thread.messages if each.source)

    def senders(self) -> Iterator[tuple[Sender, Any]]:
        """That of each message, with its text."""
        return ((each.sender, each.text) for each in self.messages())

    def remark(self, words: str) -> None:
        if words not in self.remarks[-20:]:
            self.remarks.append(words)


def in_order(messages: list[Message], newest_first: bool = False) -> list[Message]:
    """Oldest first, by their dates if all have one. Those of one moment follow the file's direction."""
    if len(messages) < 2 or not all(each.date for each in messages):
        return messages[::-1] if newest_first else messages
    first, last = _moment(messages[0]), _moment(messages[-1])
    backwards = newest_first if first == last else first > last
    return sorted(messages[::-1] if backwards else messages, key=_moment)


def _moment(message: Message) -> datetime:
    moment = datetime.fromisoformat(str(message.date))
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

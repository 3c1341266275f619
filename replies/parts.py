"""What a file reader hands on: each turn as the file has it, before anyone asks who is speaking."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from policylab.replies.records import AmbiguousError
from policylab.scorer.conversation import AGENT
from policylab.scorer.errors import InputError

# Roles that only readers use, beside those of a Turn.
BOT, DRAFT, INTERNAL, UNCLEAR = "bot", "draft", "internal", "unclear"
NOBODY, UNANSWERED = "nobody", "unanswered"
# How a text is written. A help desk's field may be either of the others.
PLAIN, HTML, FIELD = "plain", "html", "field"

UNREADABLE = "rows that could not be read"


class Voice(NamedTuple):
    """`role` is None if the file does not explain the speaker, and `word` is what it calls them."""

    role: str | None
    name: str | None = None
    aliases: tuple[str, ...] = ()
    word: str = ""

    @property
    def label(self) -> str:
        return self.name or self.word or str(self.role)


AN_AGENT = Voice(AGENT)


class Said(NamedTuple):
    """`asked` is the customer's message, where a row has both. `to` are a mail's recipients."""

    voice: Voice
    text: str
    source: str
    date: str | None = None
    form: str = FIELD
    facts: Mapping[str, Any] = {}
    asked: str = ""
    customers: Sequence[str] = ()
    to: Sequence[str] = ()


class Thread(NamedTuple):
    """In a `loose` one, nothing says which turns go together."""

    said: Iterable[Said]
    id: str | None = None
    loose: bool = False


class Lost(NamedTuple):
    """Rows that give no turn."""

    why: str
    error: InputError | None = None
    rows: int = 1


@dataclass(slots=True)
class Heard:
    example: str
    turns: int = 0


@dataclass
class Part:
    """A file, or one sheet of it.

    A table `may_be_a_bots` own log, but a help desk's export is the team's. `known` has the roles
    that the file gives elsewhere, by name or id. `own_domains` are those within which a mail goes
    to a colleague.
    """

    file: str
    format: str
    held: Iterable[Thread | Lost] = ()
    is_mail: bool = False
    only_replies: bool = False
    may_be_a_bots: bool = False
    known: dict[str, str] = field(default_factory=dict)
    own_domains: frozenset[str] = frozenset()
    question: AmbiguousError | None = None
    remarks: list[str] = field(default_factory=list)

    def threads(self) -> Iterable[Thread | Lost]:
        return self.held

    def voices(self) -> dict[Voice, Heard]:
        threads = (thread for thread in self.threads() if isinstance(thread, Thread))
        return census((s.voice, s.text) for thread in threads for s in thread.said if s.source)


def census(turns: Iterable[tuple[Voice, Any]]) -> dict[Voice, Heard]:
    heard: dict[Voice, Heard] = {}
    for voice, text in turns:
        if (each := heard.get(voice)) is None:
            each = heard[voice] = Heard("" if text is None else str(text)[:600])
        each.turns += 1
    return heard


def in_order(said: list[Said], newest_first: bool = False) -> list[Said]:
    """Oldest first, by their dates if all have one. Turns of one moment follow the file's direction."""
    if len(said) < 2 or not all(each.date for each in said):
        return said[::-1] if newest_first else said
    first, last = _moment(said[0]), _moment(said[-1])
    backwards = newest_first if first == last else first > last
    return sorted(said[::-1] if backwards else said, key=_moment)


def _moment(said: Said) -> datetime:
    moment = datetime.fromisoformat(str(said.date))
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

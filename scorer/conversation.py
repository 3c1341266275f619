"""A conversation: who said and did what, in order. Every reader makes these, and the scorer grades them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

AGENT, CUSTOMER = "agent", "customer"
CALL, RESULT = "call", "result"  # The agent calls a tool, and the tool answers.
NOTE, MACHINE = "note", "machine"  # Never sent to the customer; written by a bot or a system.


@dataclass
class Turn:
    """A call's `text` is its arguments as JSON, and a result's is what the tool answered. Both name
    their `tool` where it is known, and share a `call_id` where the file gives one.

    `date` is ISO 8601. A turn with no `source` is no row of its own, but quoted or joined to one.
    An agent's turn that is not `picked` is scored with its conversation, and not reported.
    A turn `continues` if it was sent in one message with the turn before, as words and a call may be.
    A result has `failed` if the record marks it as an error.
    """

    role: str
    text: str
    source: str = ""
    author: str | None = None
    date: str | None = None
    picked: bool = True
    tool: str | None = None
    call_id: str | None = None
    continues: bool = False
    failed: bool = False


@dataclass
class Conversation:
    """A lone reply is a conversation of one turn. `facts` are as the file has them, blanks too.

    If it `records_calls`, its source would show any call, so that having none means that none was made.
    Turns before `start` are not held to the rules: they are a prompt, or led up to a guarded call.
    """

    turns: Sequence[Turn]
    facts: Mapping[str, Any] = field(default_factory=dict)
    id: str | None = None
    customers: tuple[str, ...] = ()
    records_calls: bool = False
    start: int = 0

    @property
    def replies(self) -> list[int]:
        """The indexes of the turns that get a score each."""
        return [at for at in range(self.start, len(self.turns)) if self.turns[at].role == AGENT]

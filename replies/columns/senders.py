"""Who wrote a row of a table, and whether the customer saw it."""

from collections.abc import Callable
from email.utils import parseaddr
from typing import Any

from policylab.replies.columns.column import Column, Row, cell
from policylab.replies.columns.finding import Columns
from policylab.replies.columns.headings import hidden_as, is_a_program, is_shown, role_of, truth
from policylab.replies.messages import Document, Role, Sender
from policylab.replies.texts import hint
from policylab.scorer.facts import is_missing, key_of

_NOT_DELIVERED = ("failed", "undelivered", "bounced")
_OF_PROGRAMS = (Role.MACHINE, Role.CALL, Role.RESULT)


class RowSenders:
    """Rows that name the same people have the same sender, which is worked out once."""

    def __init__(self, columns: Columns, table: Document, has_people: Callable[[], bool]) -> None:
        """Unless the table `has_people`, it is a list of a bot's own replies."""
        self._columns, self._table, self._has_people = columns, table, has_people
        self._speaker, self._agent = columns.at["speaker"], columns.at["agent"]
        used = [self._speaker, self._agent, *columns.aliases, *columns.flags]
        used += columns.names if self._speaker else []
        self._indexes = [each.index for each in dict.fromkeys(used) if each.index is not None]
        self._known: dict[tuple[Any, ...], Sender] = {}

    def of(self, row: Row, role: Role | None) -> Sender:
        """A `role` that the row has by its shape beats its columns."""
        key = (role, *[row[index] for index in self._indexes])
        if (sender := self._known.get(key)) is None:
            sender = self.writer(row)
            may_be_ours = sender.role in (Role.AGENT, None)
            if may_be_ours and is_a_program(sender.name or "") and self._has_people():
                sender = sender._replace(role=Role.BOT, word="bot")
            hidden = next(filter(None, (self._hidden(row, c) for c in self._columns.flags)), None)
            if role := role or (None if sender.role in _OF_PROGRAMS else hidden):
                sender = sender._replace(role=role, word="")
            self._known[key] = sender
        return sender

    def writer(self, row: Row) -> Sender:
        name = "" if is_missing(name := cell(row, self._agent.index)) else name
        aliases = [cell(row, each.index) for each in self._columns.aliases]
        if not self._speaker:
            return _sender(Role.AGENT, name, *aliases)
        word, means = cell(row, self._speaker.index), self._speaker.senses
        role = role_of(word)
        if means & {"incoming", "outgoing"} and (is_so := truth(word or False)) is not None:
            role, word = Role.AGENT if is_so == ("outgoing" in means) else Role.CUSTOMER, ""
        # An agent's column names whose ticket it is, also on the customer's rows.
        is_owner = self._agent.senses & {"agent", "owner"}
        if is_owner and name:
            self._table.known[name.casefold()] = Role.AGENT
        if role and is_owner and role != Role.AGENT:
            return Sender(role, word=word)
        if role or (name and not is_owner and (word or self._speaker.key != "direction")):
            return _sender(role, name, *aliases)._replace(word=word)
        sender = _sender(None if word else Role.NOBODY, word, *aliases)
        customers = {cell(row, each.index).casefold() for each in self._columns.names}
        if word and customers & {each.casefold() for each in (sender.label, *sender.aliases)}:
            return sender._replace(role=Role.CUSTOMER)
        return sender

    def _hidden(self, row: Row, column: Column) -> Role | None:
        """The role of a row that this column says is no reply to a customer."""
        value, means, file = cell(row, column.index), column.senses, self._table.file
        role = hidden_as(value)
        if self._speaker.key == "direction" and value.lower() in _NOT_DELIVERED:
            return Role.DRAFT  # In a log of messages, a status is that of their delivery.
        is_a_label = "type" in means and column is not self._columns.at["private"]
        if role or is_missing(value) or is_a_label or column in self._columns.labels:
            return role
        at, is_so = self._columns.at, truth(value)
        is_picked = column.heading in self._table.chosen.values()
        if is_so is not None or (is_picked and value.isdigit()):
            hides = {Role.NOTE} if column is at["private"] else means & {"note", "draft", "bot"}
            if hides:
                return Role(min(hides)) if is_so else None
            if is_picked or "public" in means or column.key.endswith("visibility"):
                return None if is_so else Role.NOTE
        elif is_shown(value) or len(value.split()) > 3:  # Notes beside replies.
            return None
        elif any(word in key_of(value) for word in ("internal", "private", "only")):
            return Role.NOTE
        self._table.remark(
            f'{file}: is "{hint(value)}" under "{column.heading}" public or private?'
        )
        return Role.UNCLEAR


def _sender(role: Role | None, name: str, *aliases: str) -> Sender:
    """ "Sam <sam@shop.example>" goes by the address, and answers to each part and to the whole."""
    if name.endswith(">") and "@" in name and (parts := parseaddr(name[:500]))[1]:
        name, aliases = parts[1].lower(), (parts[0], name, *aliases)
    return Sender(role, " ".join(name.split()) or None, tuple(filter(None, aliases)))

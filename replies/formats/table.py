"""A table's rows as messages, whether it came as CSV, as a sheet or as JSON records."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import Any, NamedTuple

from policylab.replies.columns import salesforce
from policylab.replies.columns.column import NO_COLUMN, Column, Merged, Row, cell
from policylab.replies.columns.finding import Columns, chosen_columns
from policylab.replies.columns.headings import is_a_program
from policylab.replies.columns.senders import RowSenders
from policylab.replies.dates import Order, order_of, read_moment
from policylab.replies.formats.chat_text import are_turns, is_a_chat, split_chat
from policylab.replies.mapping import FACT
from policylab.replies.messages import Document, LeftOut, Message, Role, Sender, Thread, in_order
from policylab.replies.records import AmbiguousError, Reading
from policylab.replies.texts import hint
from policylab.scorer.conversation import Turn
from policylab.scorer.facts import is_missing

SAMPLE = 200  # Rows, by which a column's contents are judged.


class Entry(NamedTuple):
    """A row, as wide as the headings. In JSON, its `chat` is the list that it stood in, and its
    shape may give its `role` and its `tools`."""

    source: str
    cells: Row
    chat: int | None = None
    role: Role | None = None
    tools: Sequence[Turn] = ()


class Table(Document):
    """`entries` reads the rows afresh each time, so that a table of plain replies is never held."""

    def __init__(
        self,
        file: str,
        format: str,
        headings: Sequence[str],
        entries: Callable[[], Iterable[Entry | LeftOut]],
        reading: Reading,
        unsure: bool = False,
    ) -> None:
        super().__init__(file, format, self._threads, may_be_a_bots=True)
        self.headings, self.entries, self._reading = headings, entries, reading
        self.if_empty = "it has a header, but no rows."
        self.sample = [each.cells for each in islice(self._rows(), SAMPLE)]
        self.columns = self._find_columns(unsure)
        self._at = at = {role: column.index for role, column in self.columns.at.items()}
        reply = self.columns.at["reply"]
        self.question = self.columns.question(file)
        chats = [is_a_chat(each) for each in reply.cells if each] if at["speaker"] is None else []
        self._has_chats, self._is_of_chats = any(chats), 2 * sum(chats) > len(chats)
        self.only_replies = at["speaker"] is None and not self._has_chats
        if self.only_replies and "reply" not in self.chosen and are_turns(reply.cells):
            ways = {reply.heading: "if all of it is the team's"}
            lead = "Each row seems to start with its speaker. Put those in a column of their own"
            asked = (
                f"who wrote each row. {lead}",
                f'{lead}, or say that "{reply.heading}" is the reply.',
            )
            self.question = self.question or AmbiguousError(file, "column", ways, asked)
            self.columns.at["reply"] = NO_COLUMN
        if not self.only_replies:
            self.entries = list(entries()).__iter__
        elif self.columns.is_vague and reply:
            taken = f'all under "{reply.heading}" is taken for the team\'s replies'
            self.remark(f"{file} does not say who wrote each row, so {taken}.")
        self._facts = {
            role.removeprefix(FACT): index
            for role, index in at.items()
            if index is not None and (role == "kind" or role.startswith(FACT))
        }
        self._senders = RowSenders(self.columns, self, cache(self._has_people))
        self._undated: dict[str, str] = {}
        self.order = self._order_of(at["date"])

    def _find_columns(self, unsure: bool) -> Columns:
        every = [Column(name, index, self.sample) for index, name in enumerate(self.headings)]
        self.chosen = chosen_columns(self.headings, self._reading)
        for role, heading in self.chosen.items():
            if heading is not None and heading not in self.headings:
                self.remark(f'{self.file} has no column "{heading}", which the mapping names.')
                self.chosen[role] = None
        by_heading = {column.heading: column for column in every}
        chosen = {role: by_heading.get(name or "", NO_COLUMN) for role, name in self.chosen.items()}
        format, fixed = salesforce.recognise(every)
        self.format = format or self.format
        self._html, self._status = (fixed.pop(role, NO_COLUMN).index for role in ("html", "status"))
        fixed = {role: column for role, column in fixed.items() if column not in chosen.values()}
        return Columns(every, self._reading.facts, fixed | chosen, unsure)

    @cached_property
    def fact_orders(self) -> dict[str, Order]:
        dated = (name for name in self._facts if self._reading.facts.types.get(name) == "date")
        return {name: self._order_of(self._facts[name]) for name in dated}

    def senders(self) -> Iterator[tuple[Sender, Any]]:
        if self._has_chats:
            return super().senders()
        return ((self._sender(each), cell(each.cells, self._at["reply"])) for each in self._rows())

    def _threads(self) -> Iterator[Thread | LeftOut]:
        """With a column for the speaker, a ticket's rows go together, wherever they stand."""
        ticket, reply, loose = self._at["conversation"], self._at["reply"], 0
        threads: dict[tuple[int | None, str, int], list[Entry]] = {}
        for entry in self.entries():
            if isinstance(entry, LeftOut):
                yield entry
            elif reply is not None and isinstance(entry.cells[reply], Merged):
                yield LeftOut("rows that share a merged cell with the reply above")
            elif self._at["speaker"] is None:
                yield Thread(self._turns(entry), cell(entry.cells, ticket) or None)
            elif (name := cell(entry.cells, ticket)) or entry.chat is not None:
                threads.setdefault((entry.chat, name, -1), []).append(entry)
                loose += 1
            else:
                threads.setdefault((None, "", loose), []).append(entry)
        for (_, name, run), entries in threads.items():
            messages = list(map(self._message, entries))
            yield Thread(messages if run >= 0 else in_order(messages), name or None, run >= 0)
            if run >= 0 and ticket is None:
                self.remark(f"{self.file} has no column of tickets, so each reply stands alone.")
        for source, value in islice(self._undated.items(), 1):
            count = f"Rows that are left without theirs: {len(self._undated):,}."
            self.remark(f'{source}: "{hint(value)}" is not a date. {count}')

    def _rows(self) -> Iterator[Entry]:
        return (each for each in self.entries() if isinstance(each, Entry))

    def _has_people(self) -> bool:
        names = (self._senders.writer(each.cells).name or "" for each in self._rows())
        return not self.only_replies or not all(map(is_a_program, names))

    def _order_of(self, index: int | None) -> Order:
        column = () if index is None else (each.cells[index] for each in self._rows())
        return order_of(column, self._reading.mapping.day_first)

    def _sender(self, entry: Entry) -> Sender:
        status = self._status
        is_a_draft = status is not None and cell(entry.cells, status) == salesforce.DRAFT_STATUS
        return self._senders.of(entry.cells, Role.DRAFT if is_a_draft else entry.role)

    def _turns(self, entry: Entry) -> list[Message]:
        """A cell may hold a whole chat. In a column of chats, one that is none is nobody's."""
        whole = self._message(entry)
        may_be_one = self._has_chats and whole.sender.role == Role.AGENT
        if may_be_one and (self._is_of_chats or is_a_chat(whole.text)):
            return split_chat(whole, self._reading.mapping.day_first)
        return [whole]

    def _message(self, entry: Entry) -> Message:
        row, at = entry.cells, self._at
        facts = {name: row[index] for name, index in self._facts.items()}
        for name, order in self.fact_orders.items():
            facts[name] = (read_moment(facts[name], order.day_first) or "")[:10] or facts[name]
        return Message(
            self._sender(entry),
            cell(row, at["reply"]) or cell(row, self._html),
            entry.source,
            self._date(entry),
            facts=facts,
            asked=cell(row, at["message"]),
            customers=[cell(row, each.index) for each in self.columns.names],
            tools=entry.tools,
        )

    def _date(self, entry: Entry) -> str | None:
        if (index := self._at["date"]) is None or is_missing(value := entry.cells[index]):
            return None
        moment = read_moment(value, self.order.day_first)
        if not moment and not read_moment(value, True):
            self._undated[entry.source] = cell(entry.cells, index)
        return moment

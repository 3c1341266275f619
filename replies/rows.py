"""A table's rows as turns, whether it came as CSV, as a sheet or as JSON records."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from email.utils import parseaddr
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from policylab.replies.cells import Row, cell
from policylab.replies.columns import find_columns
from policylab.replies.dates import Order, order_of, read_moment
from policylab.replies.dialogues import are_dialogues, turns_of
from policylab.replies.headings import hidden_as, is_a_program, is_shown, role_of, senses, truth
from policylab.replies.helpdesks import salesforce
from policylab.replies.mapping import FACT
from policylab.replies.parts import (
    BOT,
    DRAFT,
    NOBODY,
    UNCLEAR,
    Heard,
    Lost,
    Part,
    Said,
    Thread,
    Voice,
    census,
    in_order,
)
from policylab.replies.picks import chosen_columns
from policylab.replies.records import AmbiguousError, Reading, hint
from policylab.scorer.conversation import AGENT, CUSTOMER, MACHINE, NOTE
from policylab.scorer.facts import is_missing, key_of

SAMPLE = 200  # Rows, by which a column's contents are judged.


class Entry(NamedTuple):
    """A row, as wide as the headings. In JSON, its `chat` is the list that it stood in, and its
    shape may give its `role`."""

    source: str
    cells: Row
    chat: int | None = None
    role: str | None = None


class Table(Part):
    """`entries` reads the rows afresh each time, so that a table of plain replies is never held."""

    def __init__(
        self,
        file: str,
        format: str,
        headings: Sequence[str],
        entries: Callable[[], Iterable[Entry | Lost]],
        reading: Reading,
        unsure: bool = False,
    ) -> None:
        super().__init__(file, format, may_be_a_bots=True)
        self.headings, self._entries, self._reading = headings, entries, reading
        self.sample = list(islice(self._rows(), SAMPLE))
        self.chosen = chosen_columns(headings, reading)
        for role, heading in list(self.chosen.items()):
            if heading is not None and heading not in headings:
                self.remarks.append(f'{file} has no column "{heading}", which the mapping names.')
                self.chosen[role] = None
        self._salesforce = salesforce.recognise(headings)
        at: dict[str, int | None] = {}
        if self._salesforce:
            self.format = self._salesforce.name
            taken = {headings.index(heading) for heading in self.chosen.values() if heading}
            at = {role: i for role, i in self._salesforce.columns.items() if i not in taken}
        at |= {role: headings.index(name) if name else None for role, name in self.chosen.items()}
        self.columns = find_columns(headings, self.sample, reading.facts, at, unsure)
        self._at = at = self.columns.at
        if at["reply"] is None:
            choices = {headings[index]: self._example(index) for index in self.columns.choices}
            self.question = AmbiguousError(file, "column", choices)
        self._has_logs = at["speaker"] is None and are_dialogues(
            [cell(row, at["reply"]) for row in self.sample]
        )
        self.only_replies = at["speaker"] is None and not self._has_logs
        if self.only_replies and self.columns.is_vague:
            self.remarks.append(
                f"{file} does not say who wrote each row, so all under "
                f'"{headings[at["reply"] or 0]}" is taken for the team\'s replies.'
            )
        self._facts = {
            role.removeprefix(FACT): index
            for role, index in at.items()
            if index is not None and (role == "kind" or role.startswith(FACT))
        }
        self._flags = [*self.columns.flags, *(self._salesforce.flags if self._salesforce else ())]
        people = [at["speaker"], at["agent"], *self.columns.aliases, *self._flags]
        people += self.columns.names if not self.only_replies else []
        self._people = [index for index in dict.fromkeys(people) if index is not None]
        self._voices: dict[tuple[Any, ...], Voice] = {}
        self._undated: list[Entry] = []
        self._undated_count = 0

    @cached_property
    def order(self) -> Order:
        """That of the column of dates."""
        return self._order_of(self._at["date"])

    @cached_property
    def fact_orders(self) -> dict[str, Order]:
        dated = (name for name in self._facts if self._reading.facts.types.get(name) == "date")
        return {name: self._order_of(self._facts[name]) for name in dated}

    def voices(self) -> dict[Voice, Heard]:
        if self._has_logs:
            logs = (self._log(entry) for entry in self._all() if isinstance(entry, Entry))
            return census((said.voice, said.text) for log in logs for said in log)
        reply = self._at["reply"]
        entries = (entry for entry in self._all() if isinstance(entry, Entry))
        return census((self._voice(e), None if reply is None else e.cells[reply]) for e in entries)

    def threads(self) -> Iterator[Thread | Lost]:
        """With a column for the speaker, a ticket's rows go together, wherever they stand."""
        ticket, loose = self._at["conversation"], 0
        threads: dict[tuple[int | None, str, int], list[Entry]] = {}
        for entry in self._all():
            if isinstance(entry, Lost):
                yield entry
            elif self._has_logs:
                yield Thread(self._log(entry), cell(entry.cells, ticket) or None)
            elif self.only_replies:
                yield Thread([self._said(entry)], cell(entry.cells, ticket) or None)
            elif (name := cell(entry.cells, ticket)) or entry.chat is not None:
                threads.setdefault((entry.chat, name, -1), []).append(entry)
                loose += 1
            else:
                threads.setdefault((None, "", loose), []).append(entry)
        for (_, name, run), entries in threads.items():
            said = map(self._said, entries)
            yield (
                Thread(said, loose=True) if run >= 0 else Thread(in_order(list(said)), name or None)
            )
        if ticket is None and any(run >= 0 for _, _, run in threads):
            self.remarks.append(
                f"{self.file} has no column of tickets, so each reply stands alone."
            )
        self._remark_on_dates()

    def _all(self) -> Iterable[Entry | Lost]:
        return self._entries() if self.only_replies else self._held

    @cached_property
    def _held(self) -> list[Entry | Lost]:
        return list(self._entries())

    @cached_property
    def _has_people(self) -> bool:
        """Not so a list of a bot's own replies."""
        names = (self._writer(row).name or "" for row in self._rows())
        return not self.only_replies or not all(map(is_a_program, names))

    def _rows(self) -> Iterator[Row]:
        return (entry.cells for entry in self._entries() if isinstance(entry, Entry))

    def _example(self, index: int) -> str:
        return hint(next(filter(None, (cell(row, index) for row in self.sample)), ""))

    def _order_of(self, index: int | None) -> Order:
        if index is None:
            return Order(None, None)
        column = (entry.cells[index] for entry in self._all() if isinstance(entry, Entry))
        return order_of(column, self._reading.mapping.day_first)

    def _said(self, entry: Entry) -> Said:
        row, at = entry.cells, self._at
        facts = {name: row[index] for name, index in self._facts.items()}
        for name, order in self.fact_orders.items():
            facts[name] = (read_moment(facts[name], order.day_first) or "")[:10] or facts[name]
        return Said(
            self._voice(entry),
            cell(row, at["reply"])
            or (cell(row, self._salesforce.html) if self._salesforce else ""),
            entry.source,
            self._date(entry),
            facts=facts,
            asked=cell(row, at["message"]),
            customers=[cell(row, index) for index in self.columns.names],
        )

    def _log(self, entry: Entry) -> list[Said]:
        """The turns of a cell that holds a whole chat."""
        whole = self._said(entry)
        return turns_of(whole) if whole.voice.role == AGENT else [whole]

    def _date(self, entry: Entry) -> str | None:
        if (index := self._at["date"]) is None or is_missing(value := entry.cells[index]):
            return None
        moment = read_moment(value, self.order.day_first)
        if not moment and not read_moment(value, True):
            self._undated = self._undated or [entry]
            self._undated_count += 1
        return moment

    def _remark_on_dates(self) -> None:
        if doubt := self.order.doubt:
            self.remarks.append(
                f"{self.file}: its dates do not show whether the day or the month comes first, so "
                f"those such as {doubt} are left empty."
            )
        elif date := self.order.ambiguous:
            first = "day" if self.order.day_first else "month"
            self.remarks.append(
                f"{self.file}: in dates such as {date}, the {first} is taken to be first."
            )
        for entry in self._undated:
            self.remarks.append(
                f'{entry.source}: "{hint(cell(entry.cells, self._at["date"]))}" is not a date. '
                f"Rows that are left without theirs: {self._undated_count:,}."
            )

    def _voice(self, entry: Entry) -> Voice:
        row = entry.cells
        key = (entry.role, *[row[index] for index in self._people])
        if (voice := self._voices.get(key)) is None:
            voice = self._writer(row)
            if voice.role in (AGENT, None) and is_a_program(voice.name or "") and self._has_people:
                voice = voice._replace(role=BOT, word="bot")
            hidden = next(filter(None, (self._hidden(row, i) for i in self._flags)), None)
            if role := entry.role or (None if voice.role == MACHINE else hidden):
                voice = voice._replace(role=role, word="")
            self._voices[key] = voice
        return voice

    def _writer(self, row: Row) -> Voice:
        speaker, agent = self._at["speaker"], self._at["agent"]
        name = "" if is_missing(name := cell(row, agent)) else name
        aliases = [cell(row, index) for index in self.columns.aliases]
        if speaker is None:
            return voice_of(AGENT, name, *aliases)
        word, means = cell(row, speaker), senses(self.headings[speaker])
        role = role_of(word)
        if means & {"incoming", "outgoing"} and (is_so := truth(word or False)) is not None:
            role, word = AGENT if is_so == ("outgoing" in means) else CUSTOMER, ""
        # An agent's column names whose ticket it is, also on the customer's rows.
        is_owner = agent is not None and bool(senses(self.headings[agent]) & {"agent", "owner"})
        if is_owner and name:
            self.known[name.casefold()] = AGENT
        if role:
            voice = voice_of(role, name, *aliases) if role == AGENT or not is_owner else Voice(role)
            return voice._replace(word=word)
        if name and not is_owner and (word or key_of(self.headings[speaker]) != "direction"):
            return voice_of(None, name, *aliases)._replace(word=word)
        voice = voice_of(None if word else NOBODY, word, *aliases)
        customers = {cell(row, index).casefold() for index in self.columns.names}
        if word and any(str(each).casefold() in customers for each in (voice.name, *voice.aliases)):
            return voice._replace(role=CUSTOMER)
        return voice

    def _hidden(self, row: Row, index: int) -> str | None:
        """The role of a row that this column says is no reply to a customer."""
        value, means = cell(row, index), senses(self.headings[index])
        if self._salesforce and self._salesforce.is_a_draft(index, value):
            return DRAFT
        if (role := hidden_as(value)) or is_missing(value) or "type" in means:
            return role
        if index in self.columns.labels:
            return None
        if (is_so := truth(value)) is not None:
            if hides := means & {NOTE, DRAFT, BOT}:
                return min(hides) if is_so else None
            is_a_code = key_of(self.headings[index]).endswith("visibility")
            if is_a_code and value[0].isdigit():
                self._remark(
                    f'under "{self.headings[index]}", 1 is taken for public and 0 for private.'
                )
            if is_a_code or "public" in means:
                return None if is_so else NOTE
        elif is_shown(value) or len(value.split()) > 3:  # Notes beside replies.
            return None
        elif any(word in key_of(value) for word in ("internal", "private", "only")):
            return NOTE
        self._remark(f'is "{hint(value)}" under "{self.headings[index]}" public or private?')
        return UNCLEAR

    def _remark(self, words: str) -> None:
        if (remark := f"{self.file}: {words}") not in self.remarks[-20:]:
            self.remarks.append(remark)


def voice_of(role: str | None, name: str, *aliases: str) -> Voice:
    """ "Sam <sam@shop.example>" goes by the address, and answers to each part and to the whole."""
    if name.endswith(">") and "@" in name and (parts := parseaddr(name[:500]))[1]:
        name, aliases = parts[1].lower(), (parts[0], name, *aliases)
    return Voice(role, " ".join(name.split()) or None, tuple(filter(None, aliases)))

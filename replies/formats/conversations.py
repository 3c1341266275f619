"""From a document's messages to conversations: roles settled, text cleaned, every row counted."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from policylab.replies.columns.team import Team
from policylab.replies.formats.html import text_of
from policylab.replies.formats.notices import without_notices
from policylab.replies.formats.quotes import split_quotes
from policylab.replies.messages import FIELD, HTML, PLAIN, Document, LeftOut, Message, Role, Thread
from policylab.replies.records import MAX_REPLY, Account, Reading
from policylab.scorer.conversation import AGENT, CALL, CUSTOMER, MACHINE, RESULT, Conversation, Turn
from policylab.scorer.errors import InputError
from policylab.scorer.facts import is_missing
from policylab.scorer.language.text import is_blank
from policylab.scorer.language.tool_calls import calls_in, read_calls, results_in
from policylab.scorer.language.vocabulary import vocabulary_of
from policylab.scorer.reasoning import without_reasoning

_AWAITING = "rows that wait for the answer to a question"
_OTHERS = vocabulary_of(__file__)
_TOOLS = _OTHERS[CALL][1]
_CUSTOMERS = {role for role, (own, _) in _OTHERS.items() if own == CUSTOMER}

Facts = dict[str, Any]


def conversations_of(document: Document, reading: Reading, wait: bool) -> Iterator[Conversation]:
    """If it has to `wait` for an answer of the user's, its rows are only counted."""
    reading.accounts.append(account := Account(document.file))
    if document.question and not wait:
        reading.problem(document.question)
    if document.question or wait:
        reading.leave_out(_AWAITING, sum(each.rows for each in document.read()))
    else:
        yield from _Assembly(document, reading).conversations()
    reading.remarks += document.remarks
    if document.order.ambiguous and not (document.question or wait):
        reading.remarks.append(f"{document.file}: {document.order.in_words()}")
        reading.dates_ambiguous |= bool(document.order.doubt)
    if not account.rows:
        reading.remarks.append(f"{document.file}: {document.if_empty}")


class _Assembly:
    def __init__(self, document: Document, reading: Reading) -> None:
        self._document, self._reading, self._team = document, reading, Team(document, reading)

    def conversations(self) -> Iterator[Conversation]:
        reading, team = self._reading, self._team
        if team.question:
            reading.problem(team.question)
        reading.strangers.update(team.strangers())
        for thread in self._document.read():
            if isinstance(thread, LeftOut):
                self._leave_out(thread)
                continue
            for messages, facts in self._cases(thread):
                if team.question and None in map(team.role, messages):
                    reading.leave_out(_AWAITING, Thread(messages).rows)
                elif turns := self._turns(messages, thread.id):
                    customers, records_calls = (
                        self._customers(messages),
                        self._document.records_calls,
                    )
                    yield Conversation(turns, facts, thread.id, customers, records_calls)

    def _leave_out(self, rows: LeftOut) -> None:
        self._reading.leave_out(rows.why, rows.rows)
        if rows.error:
            self._reading.problem(rows.error)

    def _cases(self, thread: Thread) -> Iterable[tuple[list[Message], Facts]]:
        """A thread is cut where its facts change, so that no reply is judged on another's."""
        messages = thread.messages
        first = messages[0].facts if messages else {}
        if len(messages) < 2 or (not thread.loose and all(m.facts == first for m in messages)):
            return [(messages, {**first})]
        return self._cut(thread)

    def _cut(self, thread: Thread) -> Iterator[tuple[list[Message], Facts]]:
        answered, facts = list[Message](), Facts()
        waiting, ahead = list[Message](), Facts()  # Since the last reply.
        for message in thread.messages:
            if thread.loose and _clash(ahead, message.facts):
                yield waiting, ahead
                waiting, ahead = [], {}
            waiting.append(message)
            ahead = _merged(ahead, message.facts)
            if self._team.role(message) not in (AGENT, None):
                continue
            if answered and (thread.loose or _clash(facts, ahead)):
                yield answered, facts
                answered, facts = [], facts if thread.id else {}
            answered += waiting
            facts, waiting, ahead = _merged(facts, ahead), [], {}
        if thread.loose:
            yield from ((answered, facts), (waiting, ahead))
        else:
            yield answered + waiting, _merged(ahead, facts)

    def _turns(self, messages: list[Message], ticket: str | None) -> list[Turn]:
        """Empty if none of them is to be graded."""
        reading = self._reading
        turns: list[Turn] = []
        before, asked = reading.accounts[-1].graded, ""
        for each in messages:
            role = self._team.role(each)
            try:
                if each.asked and each.asked != asked:
                    turns.append(Turn(CUSTOMER, text_of(each._replace(text=(asked := each.asked)))))
                if role == AGENT and each.source:
                    turns += self._reply(each, ticket, is_first=not turns)
                elif each.source or role in _CUSTOMERS:
                    turns += self._other(each, role)
            except InputError as error:
                if each.source:
                    self._leave_out(LeftOut(error=error))
        roles = {turn.role for turn in turns}
        if reading.accounts[-1].graded == before and (AGENT in roles or CALL not in roles):
            return []
        return _with_tools_named(turns) if len(turns) > 1 else turns

    def _other(self, message: Message, role: Role | None) -> list[Turn]:
        own, why = _OTHERS[str(role)]
        is_raw = role in (MACHINE, CALL, RESULT) and message.markup != HTML
        text, tools = message.text, list(message.tools)
        if own in (CUSTOMER, RESULT):
            text, results = results_in(text)
            tools += (Turn(RESULT, each) for each in results)
        elif own == CALL or role == Role.BOT:
            text, calls = calls_in(without_reasoning(text))
            tools += calls or (read_calls(text) if own == CALL else [])
        if not is_raw:
            text = text_of(message if text is message.text else message._replace(text=text))
        if own == CUSTOMER:
            text = split_quotes(text, self._document.is_mail)[0] or text
        is_only_tools = tools and (not text or own == CALL)
        self._reading.leave_out(_TOOLS if is_only_tools else why, bool(message.source))
        turn = Turn(own, text, message.source, self._team.name(message.sender), message.date)
        return _placed(tools, message) + ([] if is_only_tools else [turn]) if tools else [turn]

    def _reply(self, message: Message, ticket: str | None, is_first: bool) -> list[Turn]:
        """The agent's new text. What it quotes is the customer's message, if the file has no other."""
        reading, sender, is_mail = self._reading, message.sender, self._document.is_mail
        text, calls = self._words(message.text)
        shown = text_of(message if text is message.text else message._replace(text=text))
        if shown is not text:  # A model's marks may have been escaped.
            shown, more = self._words(shown)
            calls += more
        tools = _placed([*calls, *message.tools], message) if calls or message.tools else []
        may_be_signed = is_mail or message.markup != PLAIN
        new, quoted, had_signature = split_quotes(shown, is_mail, may_be_signed)
        if len(new) > MAX_REPLY:
            limit = f"a reply may have {MAX_REPLY:,} characters at most"
            raise InputError(f"{message.source}: {limit}.")
        if had_signature:
            reading.left_out["signatures"] += 1
        if quoted:
            reading.left_out["quoted mail"] += 1
        turns = [Turn(CUSTOMER, split_quotes(quoted, True)[0])] if quoted and is_first else []
        if is_blank(new) or (message.markup == FIELD and len(new) < 5 and is_missing(new)):
            reading.leave_out(_TOOLS if tools else "rows and turns with no text of the agent's")
            return turns + tools
        if not (new := without_notices(new, is_a_chat=False)):
            reading.leave_out(_OTHERS[Role.NOTICE][1])
            return turns + tools
        if not (picked := self._team.is_picked(sender)):
            reading.leave_out("replies of agents who were not picked")
        elif picked := not reading.repeats.has(new, ticket, message.date, len(reading.accounts)):
            reading.accounts[-1].graded += 1
        else:
            reading.leave_out("replies that an earlier file also has")
        author = self._team.name(sender)
        after_words = [replace(each, continues=True) for each in tools]
        return [
            *turns,
            Turn(AGENT, new, message.source, author, message.date, picked),
            *after_words,
        ]

    def _words(self, text: str) -> tuple[str, list[Turn]]:
        """What a model said to the customer, and the tools that it called."""
        if (answer := without_reasoning(text)) is not text:
            self._reading.left_out["a model's reasoning"] += 1
        return calls_in(answer)

    def _customers(self, messages: list[Message]) -> tuple[str, ...]:
        names: list[str] = []
        for each in messages:
            if not (each.customers or each.sender.name):
                continue
            role = self._team.role(each)
            if role == AGENT or not each.to:  # A customer's mail goes to the team.
                names += each.customers
            if each.sender.name and role in _CUSTOMERS:
                names += (each.sender.name, *each.sender.aliases)
        return tuple(filter(_is_a_name, dict.fromkeys(names))) if names else ()


def _placed(tools: list[Turn], message: Message) -> list[Turn]:
    source, date = message.source, message.date
    return [
        replace(turn, source=source, date=date, continues=turn.continues or at > 0)
        for at, turn in enumerate(tools)
    ]


def _with_tools_named(turns: list[Turn]) -> list[Turn]:
    """A result answers the call with its id, or else the earliest that is still open. One that
    follows no call, such as an "action" in a data set, stands for its call as well."""
    named: list[Turn] = []
    waiting: list[Turn] = []
    for turn in turns:
        if turn.continues:
            turn.continues = turn.role == CALL and bool(named) and named[-1].role in (AGENT, CALL)
        if turn.role == CALL:
            waiting.append(turn)
        elif turn.role == RESULT and waiting:
            same = (each for each in waiting if turn.call_id and each.call_id == turn.call_id)
            waiting.remove(call := next(same, waiting[0]))
            turn = turn if turn.tool else replace(turn, tool=call.tool)
        elif turn.role == RESULT:
            named.append(replace(turn, role=CALL, text="{}", source=""))
        elif turn.role == CUSTOMER:
            waiting.clear()
        named.append(turn)
    return named


def _merged(old: Facts, new: Mapping[str, Any]) -> Facts:
    if not old or old == new:
        return dict(new)
    return old | {k: value for k, value in new.items() if k not in old or not is_missing(value)}


def _clash(old: Facts, new: Mapping[str, Any]) -> bool:
    return old != new and any(
        str(value).strip().casefold() != str(old[name]).strip().casefold()
        for name, value in new.items()
        if not is_missing(old.get(name)) and not is_missing(value)
    )


@lru_cache(maxsize=1024)
def _is_a_name(name: str) -> bool:
    """Or a handle. Not so an address, or an id."""
    letters, digits = sum(map(str.isalpha, name)), sum(map(str.isdigit, name))
    is_an_id = not letters or (digits > 5 and not name.startswith("@"))
    return not is_an_id and "@" not in name[1:] and not is_missing(name)

"""From turns as a file has them to conversations: roles settled, text cleaned, every row counted."""

from collections.abc import Iterator, Mapping
from typing import Any

from policylab.replies.html_texts import html_text, plain
from policylab.replies.parts import (
    BOT,
    DRAFT,
    FIELD,
    HTML,
    INTERNAL,
    NOBODY,
    PLAIN,
    UNANSWERED,
    UNCLEAR,
    UNREADABLE,
    Lost,
    Part,
    Said,
    Thread,
)
from policylab.replies.quotes import split_quotes
from policylab.replies.records import MAX_REPLY, Account, Reading
from policylab.replies.rows import Table
from policylab.replies.speakers import STRANGER, Cast
from policylab.scorer.conversation import AGENT, CUSTOMER, MACHINE, NOTE, Conversation, Turn
from policylab.scorer.errors import InputError
from policylab.scorer.facts import is_missing
from policylab.scorer.language.text import is_blank

AWAITING = "rows that wait for the answer to a question"

# The role that each has in a conversation, and why it is not graded.
_OTHERS = {
    CUSTOMER: (CUSTOMER, "customers' turns"),
    STRANGER: (CUSTOMER, "turns of people who were not picked as the team's"),
    UNANSWERED: (CUSTOMER, "tickets that were exported without their comments"),
    NOTE: (NOTE, "private notes"),
    DRAFT: (NOTE, "drafts and other messages that were never delivered"),
    INTERNAL: (NOTE, "messages to colleagues, and forwards"),
    UNCLEAR: (NOTE, "rows that may or may not be public"),
    NOBODY: (NOTE, "rows that name no speaker"),
    BOT: (MACHINE, "bots' and automatic messages"),
    MACHINE: (MACHINE, "system, tool and action turns"),
}

Facts = dict[str, Any]


def conversations_of(part: Part, reading: Reading) -> Iterator[Conversation]:
    reading.accounts.append(account := Account(part.file))
    if part.question:
        reading.problem(part.question)
        set_aside(part, reading)
        return
    cast = Cast(part, reading)
    if cast.question:
        reading.problem(cast.question)
    reading.strangers.update(cast.strangers())
    for thread in part.threads():
        if isinstance(thread, Lost):
            reading.leave_out(thread.why, thread.rows)
            if thread.error:
                reading.problem(thread.error)
            continue
        for said, facts in _cases(thread, cast):
            if cast.question and any(cast.role(each) is None for each in said):
                reading.leave_out(AWAITING, sum(bool(each.source) for each in said))
            elif turns := _turns(said, thread.id, part, cast, reading):
                yield Conversation(turns, facts, thread.id, _customers(said, cast))
    reading.remarks += filter(None, [*part.remarks, cast.remark])
    reading.dates_ambiguous |= isinstance(part, Table) and bool(part.order.doubt)
    if not account.rows:
        reading.remarks.append(f"{part.file}: {nothing_in(part)}")


def set_aside(part: Part, reading: Reading) -> None:
    """Count the rows of a part that cannot be graded until the user has answered."""
    reading.remarks += part.remarks
    for thread in part.threads():
        rows = thread.rows if isinstance(thread, Lost) else sum(bool(s.source) for s in thread.said)
        reading.leave_out(AWAITING, rows)


def nothing_in(part: Part) -> str:
    return "it has a header, but no rows." if isinstance(part, Table) else "it holds no rows."


def text_of(said: Said) -> str:
    text = said.text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in said.text else said.text
    if said.form == HTML:
        return html_text(text, said.source)
    return plain(text, said.source) if said.form == FIELD else text


def _cases(thread: Thread, cast: Cast) -> Iterator[tuple[list[Said], Facts]]:
    """A thread is cut where its facts change, so that no reply is judged on another's."""
    if isinstance(thread.said, list) and len(thread.said) == 1:
        yield thread.said, dict(thread.said[0].facts)
        return
    answered, facts = list[Said](), Facts()
    waiting, ahead = list[Said](), Facts()  # Since the last reply.
    for said in thread.said:
        if thread.loose and _clash(ahead, said.facts):
            yield waiting, ahead
            waiting, ahead = [], {}
        waiting.append(said)
        ahead = _merged(ahead, said.facts)
        if cast.role(said) not in (AGENT, None):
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


def _turns(
    said: list[Said], ticket: str | None, part: Part, cast: Cast, reading: Reading
) -> list[Turn]:
    """Empty if none of them is to be graded."""
    turns: list[Turn] = []
    before, asked = reading.accounts[-1].graded, ""
    for each in said:
        role = cast.role(each)
        try:
            if each.asked and each.asked != asked:
                message = text_of(each._replace(text=(asked := each.asked)))
                turns.append(Turn(CUSTOMER, message, ""))
            if role == AGENT and each.source:
                turns += _reply(each, turns, ticket, part, cast, reading)
            elif each.source or role in (CUSTOMER, STRANGER):
                shown, why = _OTHERS[str(role)]
                text = each.text if role == MACHINE and each.form != HTML else text_of(each)
                if shown == CUSTOMER:
                    text = split_quotes(text, part.is_mail).new or text
                turns.append(Turn(shown, text, each.source, cast.name(each.voice), each.date))
                reading.leave_out(why, bool(each.source))
        except InputError as error:
            if each.source:
                reading.problem(error)
                reading.leave_out(UNREADABLE)
    return turns if reading.accounts[-1].graded > before else []


def _reply(
    said: Said, earlier: list[Turn], ticket: str | None, part: Part, cast: Cast, reading: Reading
) -> list[Turn]:
    """The agent's new text. What it quotes is the customer's message, if the file has no other."""
    signed = part.is_mail or said.form != PLAIN
    new, quoted, had_signature = split_quotes(text_of(said), part.is_mail, signed)
    if len(new) > MAX_REPLY:
        raise InputError(f"{said.source}: a reply may have {MAX_REPLY:,} characters at most.")
    turns = []
    if had_signature:
        reading.left_out["signatures"] += 1
    if quoted:
        reading.left_out["quoted mail"] += 1
        if not earlier:
            turns.append(Turn(CUSTOMER, split_quotes(quoted, is_mail=True).new, ""))
    if is_blank(new) or (said.form == FIELD and len(new) < 5 and is_missing(new)):
        reading.leave_out("rows and turns with no text of the agent's")
        return turns
    if not (picked := cast.is_picked(said.voice)):
        reading.leave_out("replies of agents who were not picked")
    elif picked := not reading.is_a_repeat(ticket, said.date, f"by {said.voice.name}", new):
        reading.accounts[-1].graded += 1
    else:
        reading.leave_out("replies that an earlier file also has")
    return [*turns, Turn(AGENT, new, said.source, cast.name(said.voice), said.date, picked)]


def _customers(said: list[Said], cast: Cast) -> tuple[str, ...]:
    names: list[str] = []
    for each in said:
        role = cast.role(each)
        if role == AGENT or not each.to:  # A customer's mail goes to the team.
            names += each.customers
        if each.voice.name and role in (CUSTOMER, STRANGER, UNANSWERED):
            names += (each.voice.name, *each.voice.aliases)
    return tuple(filter(_is_a_name, dict.fromkeys(names))) if names else ()


def _is_a_name(name: str) -> bool:
    """Or a handle. Not so an address, or an id."""
    letters, digits = sum(map(str.isalpha, name)), sum(map(str.isdigit, name))
    is_an_id = not letters or (digits > 5 and not name.startswith("@"))
    return not is_an_id and "@" not in name[1:] and not is_missing(name)

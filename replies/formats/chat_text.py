"""A chat that was saved as text, with its speaker before each turn: "[10:02] Sam: Hello"."""

import re
from collections.abc import Sequence

from policylab.replies.columns.dates import read_moment
from policylab.replies.columns.headings import is_a_program, role_of
from policylab.replies.messages import (
    Message,
    Role,
    Sender,
)
from policylab.scorer.language.lazy import lazy

_TIME = r"(?:\d[\d./-]{5,9},?[ T])?\d\d?:\d\d(?::\d\d)?(?:\s?[AaPp][Mm])?Z?"
_TURN = lazy(
    rf"(?m)^[ \t\u200e]*(?:[(\[]?(?P<before>{_TIME})[)\]]?[ \t]+(?:[-|] )?)?"
    r"\*{0,2}(?P<who>[\w+][^:\r\n()\[\]*]{0,39}?)(?: ?\((?P<side>[^\W\d][\w -]{0,19})\))?"
    rf"(?: ?[(\[](?P<after>{_TIME})[)\]])?\*{{0,2}}:\*{{0,2}}(?=\s)"
)
_SPEECH = lazy(r"\s{0,5}(?:(?:\S{1,40} ){3}|[^\n]{0,200}[.!?])")
_OPENS_WITHIN = 500  # Characters. A title may stand above the first turn.


def is_a_chat(text: str) -> bool:
    """Both sides speak, or two people do with the time. "Order: 12" above "Total: $5" is no chat."""
    if text.count(":") < 2 or not (turns := _starts(text[:20_000])):
        return False
    roles = {role_of(turn["side"] or turn["who"]) for turn in turns}
    # Above a reply, "Customer: Ana Ruiz" and "Agent: Sam" only say whose it is.
    speaks = any(_SPEECH.match(text, turn.end()) for turn in turns)
    has_both_sides = (
        speaks and Role.CUSTOMER in roles and not roles.isdisjoint((Role.AGENT, Role.BOT))
    )
    is_timed = (turns[0]["before"] or turns[0]["after"]) and len({t["who"] for t in turns}) > 1
    return bool(has_both_sides or is_timed) and _is_a_title(text[: turns[0].start()])


def are_chats(cells: Sequence[str]) -> bool:
    return 2 * sum(map(is_a_chat, cells)) > sum(map(bool, cells))


def split_chat(whole: Message) -> list[Message]:
    """Each keeps the facts of the whole. What stands above the first is nobody's."""
    starts = _starts(whole.text)
    edges = [*(turn.start() for turn in starts), len(whole.text)]
    title = whole.text[: edges[0]].strip()
    turns = [whole._replace(sender=Sender(Role.NOBODY), text=title)] if title or not starts else []
    for number, (turn, end) in enumerate(zip(starts, edges[1:], strict=True), 1):
        message = whole._replace(
            sender=_sender(turn["who"].strip(), turn["side"]),
            text=whole.text[turn.end() : end].strip(),
            source=f"{whole.source}, turn {number}",
            date=read_moment(turn["before"] or turn["after"] or "") or whole.date,
        )
        turns.append(message)
    known = _explained({message.sender for message in turns}, whole)
    return [message._replace(sender=known.get(message.sender, message.sender)) for message in turns]


def _explained(senders: set[Sender], whole: Message) -> dict[Sender, Sender]:
    """By the agent and the customer that the chat's row names. An agent's one partner is the customer."""
    ours = {
        sender: whole.sender
        for sender in senders
        if sender.label.casefold() == whole.sender.label.casefold()
        or (sender.role == Role.AGENT and not sender.name and whole.sender.name)
    }
    others = [
        sender for sender in senders if sender.role in (None, Role.CUSTOMER) and sender not in ours
    ]
    is_a_pair = bool(ours) and len(others) == 1
    names = set(map(str.casefold, whole.customers))
    theirs = (sender for sender in others if is_a_pair or sender.label.casefold() in names)
    return ours | {sender: sender._replace(role=Role.CUSTOMER) for sender in theirs}


def _starts(text: str) -> list[re.Match[str]]:
    """Where turns have a time, only those lines start one. Otherwise only a role's word does."""
    found = [turn for turn in _TURN.finditer(text) if len(turn["who"].split()) < 5]
    timed = [turn for turn in found if turn["before"] or turn["after"]]
    sides = (Role.AGENT, Role.CUSTOMER, Role.BOT, Role.MACHINE)
    named = [turn for turn in found if role_of(turn["side"] or turn["who"]) in sides]
    return timed if len(timed) >= len(named) else named


def _is_a_title(text: str) -> bool:
    """Not so the start of a reply that goes on to list times, or to quote a chat."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    return len(text) < _OPENS_WITHIN and not any(line.endswith(tuple(",:!?")) for line in lines)


def _sender(who: str, side: str | None) -> Sender:
    if role := role_of(who):
        return Sender(role, word=who)
    if is_a_program(who):
        return Sender(Role.BOT, who, word="bot")
    return Sender(role_of(side or ""), who)

"""A chat that was saved as text, with its speaker before each turn: "[10:02] Sam: Hello"."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from policylab.replies.columns.headings import is_a_program, role_of
from policylab.replies.dates import order_of, read_moment
from policylab.replies.formats import chat_lines
from policylab.replies.formats.chat_lines import Start, lines_like, starts_in
from policylab.replies.formats.notices import AN_EVENT, without_notices
from policylab.replies.messages import Message, Role, Sender
from policylab.replies.texts import with_newlines
from policylab.scorer.language.lazy import lazy

_A_VISITOR = lazy(r"(?i)(?:web user|visitor|guest|customer)[ #]+\w*\d\w*")


def is_a_chat(text: str) -> bool:
    may_be_one = "\n" in text or (":" in text[:99] and any(map(str.isdigit, text[:12])))
    return may_be_one and bool(starts_in(with_newlines(text[: chat_lines.HEAD])))


def are_turns(texts: Sequence[str]) -> bool:
    """Whether these are one chat's turns, each with its speaker before it, and not so many replies."""
    first = [text.partition("\n")[0][:200] for text in texts[:30] if text]
    return len(first) > 1 and 2 * len(starts_in("\n".join(first))) > len(first)


def split_chat(whole: Message, day_first: bool | None = None) -> list[Message]:
    """Each turn keeps the facts of the whole. What stands above the first is nobody's."""
    text = with_newlines(whole.text)
    if not (starts := starts_in(text)):
        return [whole._replace(sender=Sender(Role.NOBODY))]
    starts = sorted([*starts, *_notices(text, starts)])
    edges = [*(each.start for each in starts), len(text)]
    is_dated = any(chat_lines.DATED.search(each.when) for each in starts)
    day_first = order_of((each.when for each in starts), day_first).day_first
    title, of_the_whole = text[: edges[0]].strip(), whole[4:]
    day, turns = _day_in(title, ""), [whole._replace(sender=Sender(Role.NOBODY), text=title)]
    for number, (start, end) in enumerate(zip(starts, edges[1:], strict=True), 1):
        words, when = text[start.end : end], start.when.strip("[]()")
        date = read_moment(when if is_dated else f"{day} {when}", day_first) or whole.date
        if not is_dated:  # The day then has a line of its own, where it changes.
            first, _, rest = words.partition("\n")
            day, words = _day_in(rest, day), f"{first}\n{chat_lines.ONLY_A_TIME.sub('', rest)}"
        words = words.strip()
        if text[start.end - 1] == "\t" and "\n" in words:
            words = re.sub(r'(?s)\A"(.*)"\Z', r"\1", words)  # LINE's way with several lines.
        own = without_notices(words, is_a_chat=True) if start.who else ""
        is_spoken = own or (start.who and not words)
        sender = _sender(start.who, start.side) if is_spoken else Sender(Role.NOTICE)
        source = f"{whole.source}, turn {number}"
        turns.append(Message(sender, own or words, source, date, *of_the_whole))
    known = _explained({each.sender for each in turns}, whole)
    turns = [t._replace(sender=known[t.sender]) if t.sender in known else t for t in turns]
    return turns if title else turns[1:]


def _notices(text: str, starts: list[Start]) -> Iterator[Start]:
    """The lines that have a turn's time and no speaker, and those that tell of an event."""
    taken = {each.start for each in starts}
    shape, is_first = chat_lines.shape_of(starts[0].when), text[starts[0].start : starts[0].end]
    leads = starts[0].when and chat_lines.STAMPED.match("\n" + is_first)
    # The turns' own times have been read, so each of those lines has its first character spoilt.
    others = "\0".join(text[a + 1 : b] for a, b in pairwise([-1, *sorted(taken), len(text)]))
    for stamp in lines_like(chat_lines.STAMPED, others) if leads else ():
        is_set_off = any(shape) or re.match(r"\t| [-–|] ", text[stamp.end : stamp.end + 3])
        if is_set_off and chat_lines.shape_of(stamp.when) == shape:
            taken.add(stamp.start)
            yield stamp
    for event in lines_like(AN_EVENT, text):
        if event.start >= starts[0].end and event.start not in taken:
            yield Start(event.start, event.start, "")


def _day_in(text: str, otherwise: str) -> str:
    days = (chat_lines.DATED.search(line[0]) for line in chat_lines.ONLY_A_TIME.finditer(text))
    return [otherwise, *(day[0] for day in days if day)][-1]


def _explained(senders: set[Sender], whole: Message) -> dict[Sender, Sender]:
    """By the agent and the customer that the chat's row names. An agent's one partner is the customer."""
    ours = {
        sender: whole.sender
        for sender in senders
        if whole.sender.name
        and whole.sender.role == Role.AGENT
        and (sender.name or whole.sender.name).casefold() == whole.sender.name.casefold()
        and (sender.name or sender.role == Role.AGENT)
    }
    others = [each for each in senders if each.role in (None, Role.CUSTOMER) and each not in ours]
    is_a_pair, names = bool(ours) and len(others) == 1, set(map(str.casefold, whole.customers))
    theirs = (each for each in others if is_a_pair or each.label.casefold() in names)
    return ours | {sender: sender._replace(role=Role.CUSTOMER) for sender in theirs}


@lru_cache(maxsize=256)
def _sender(who: str, side: str) -> Sender:
    if role := role_of(who):
        return Sender(role, word=who)
    if is_a_program(who):
        return Sender(Role.BOT, who, word="bot")
    aliases = [f"{who} ({side})"] if side else []
    aliases += [who.partition(" from ")[0]] if " from " in who else []  # Intercom adds the firm.
    role = Role.CUSTOMER if _A_VISITOR.fullmatch(who) else role_of(side)
    return Sender(role, who, tuple(aliases))

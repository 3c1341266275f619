"""What a table's columns hold, by their headings."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from policylab.replies.quotes import agent_turns
from policylab.replies.records import (
    CUSTOMER,
    NOTE,
    AmbiguousError,
    Conversation,
    Reading,
    Turn,
    hint,
)
from policylab.replies.speakers import Said, to_turns
from policylab.replies.texts import plain
from policylab.scorer.facts import key_of

Row = Sequence[Any]

_REPLY = re.compile(
    r"(?:agent|support|our|final|draft|sent|first|last|latest|public|assistant)*"
    r"(?:reply|replies|responses?|answer|completion|output|letter)(?:text|body|content|message|sent|\d)?"
    r"|(?:agent|support|assistant)(?:message|text|comment)|assistant|draft"
)
TEXT = re.compile(
    r"(?:plain|email|comment|message)?(?:text|body|content|message|comment|utterance)(?:text)?"
)
SPEAKER = re.compile(
    r"(?:role|speaker|sender|author|from|direction|participant)(?:type|role)?|usertype"
)
THREAD = re.compile(
    r"(?:conversation|convo|ticket|chat|thread|dialog|dialogue|session)(?:id|no|number)?"
)
CUSTOMER_TEXT = re.compile(
    r"(?:customer|user|client)s?(?:message|text|question|query|request|comment)"
    r"|question|query|[ie]nquiry|request|prompt|instruction|input|message|description|complaint"
)
_HIDDEN = re.compile(r"(?:is)?(?:public|private|internal)")
KIND = re.compile(r"case(?:kind|type)|kindofcase")


@dataclass(frozen=True)
class Columns:
    headings: Sequence[str]
    reply: int
    customer: int | None
    speaker: int | None
    thread: int | None
    hidden: int | None
    facts: dict[int, str]


def recognised(headings: Row, reading: Reading) -> int:
    """How much a row looks like a header: a reply's heading counts most."""
    keys = [key_of(str(h)) for h in headings if isinstance(h, str) and 0 < len(h) < 80]
    picked = {key_of(column) for column in reading.columns}
    has_reply = any(key in picked or _REPLY.fullmatch(key) or TEXT.fullmatch(key) for key in keys)
    others = (CUSTOMER_TEXT, SPEAKER, THREAD)
    known = sum(bool(reading.facts.name_of(k) or any(p.fullmatch(k) for p in others)) for k in keys)
    return 100 * has_reply + known


def find_columns(
    headings: Sequence[str], sample: Sequence[Row], file: str, reading: Reading
) -> Columns:
    keys = [key_of(heading) for heading in headings]

    def matching(pattern: re.Pattern[str], but: int = -1) -> list[int]:
        return [i for i, key in enumerate(keys) if pattern.fullmatch(key) and i != but]

    def example(index: int) -> str:
        return next(filter(None, (cell(row, index) for row in sample)), "")

    picked = [keys.index(key_of(name)) for name in reading.columns if key_of(name) in keys]
    named = matching(_REPLY)
    candidates = picked[:1] or named or matching(TEXT)
    if len(candidates) != 1:
        listed = candidates or [index for index, key in enumerate(keys) if key][:40]
        raise AmbiguousError(file, "column", {headings[i]: hint(example(i)) for i in listed})
    (reply,) = candidates
    facts = {
        index: name
        for index, key in enumerate(keys)
        if (name := "kind" if KIND.fullmatch(key) else reading.facts.name_of(key))
        and name != "message"
        and index != reply
    }
    customers = matching(CUSTOMER_TEXT, but=reply)
    for index, key in enumerate(keys):
        # A column called "customer" holds either a name or what the customer wrote.
        if key in ("customer", "user", "client") and len(example(index).split()) > 3:
            customers.append(index)
            facts.pop(index, None)
    speakers = [] if reply in named else matching(SPEAKER)
    speakers.sort(key=lambda index: not keys[index].endswith(("role", "type")))
    first = [
        each[0] if each else None
        for each in (customers, speakers, matching(THREAD), matching(_HIDDEN))
    ]
    return Columns(headings, reply, first[0], first[1], first[2], first[3], facts)


def read_rows(
    columns: Columns, rows: Iterable[tuple[str, Row]], file: str, reading: Reading
) -> Iterator[Conversation]:
    """A row is a reply. With a column for the speaker it is a turn, and a ticket's rows go together."""
    if columns.speaker is None:
        for source, row in rows:
            text = plain(cell(row, columns.reply), source)
            if _is_hidden(columns, row):
                yield Conversation([Turn(NOTE, text, source)])
                continue
            turns = list(agent_turns(text, source, reading))
            if message := cell(row, columns.customer):
                turns[:-1] = [Turn(CUSTOMER, plain(message, source), "")]
            yield Conversation(turns, _facts(columns, [row]))
        return
    for _, group in groupby(rows, lambda each: cell(each[1], columns.thread)):
        thread = list(group)
        said = [
            Said(
                "note" if _is_hidden(columns, row) else cell(row, columns.speaker),
                cell(row, columns.reply),
                source,
            )
            for source, row in thread
        ]
        yield Conversation(
            to_turns(said, file, reading), _facts(columns, [row for _, row in thread])
        )


def cell(row: Row, index: int | None) -> str:
    value = row[index] if index is not None and index < len(row) else None
    return "" if value is None else str(value).strip()


def _facts(columns: Columns, rows: Sequence[Row]) -> dict[str, Any]:
    return {name: row[i] for row in rows for i, name in columns.facts.items() if cell(row, i)}


def _is_hidden(columns: Columns, row: Row) -> bool:
    if columns.hidden is None or not (value := cell(row, columns.hidden).lower()):
        return False
    return (value in ("true", "yes", "y", "1")) != (
        "public" in columns.headings[columns.hidden].lower()
    )

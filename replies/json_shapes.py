"""What a JSON value is by its shape: a chat, a row, or a table that is stored by columns."""

from typing import Any

from policylab.replies import chats
from policylab.replies.headings import senses
from policylab.replies.helpdesks.desk import Record
from policylab.replies.json_text import MAX_DEPTH, too_deep
from policylab.scorer.facts import key_of

HEAD = 50  # Items, by which a list's shape is judged.
# The keys of these objects are the record's own.
_SEE_THROUGH = ("case", "facts", "meta", "metadata", "fields", "customfields", "customattributes")


def flat(record: Record, prefix: str = "", depth: int = 0) -> Record:
    """Its single values, under names such as "author.name"."""
    values = {}
    for key, value in record.items():
        if not isinstance(value, dict | list):
            values[prefix + key] = value
        elif isinstance(value, dict) and depth < 3:
            is_own = key_of(key) in _SEE_THROUGH
            for name, inner in flat(value, "" if is_own else f"{key}.", depth + 1).items():
                values.setdefault(prefix + name, inner)
    return values


def is_a_chat(value: Any) -> bool:
    if not isinstance(value, list):
        return False
    head = value[:HEAD]
    is_blocks = all(isinstance(x, dict) and x.get("type") and "role" not in x for x in head)
    turns = (x for x in head if not (is_blocks and "tool_" in str(x["type"])))
    return any(map(chats.is_turn, turns)) or chats.is_keyed_by_side(head)


def is_a_row(value: Any) -> bool:
    return (
        isinstance(value, list)
        and bool(value)
        and not any(isinstance(x, dict | list) for x in value)
    )


def holds_text(key: str, value: Any, file: str, depth: int = 0) -> bool:
    """A lone object with a "comment", such as a customer's rating, does not count."""
    if depth > MAX_DEPTH:
        raise too_deep(file)
    if isinstance(value, list):
        return any(
            "reply" in senses(key)
            if isinstance(item, str)
            else holds_text("0", item, file, depth + 1)
            for item in value
        ) or is_a_chat(value)
    if not isinstance(value, dict):
        return False
    has_text = any("text" in senses(name) for name in value)
    if chats.is_turn(value) or chats.reply_keys(value) or (has_text and key.isdigit()):
        return True
    return any(holds_text(name, inner, file, depth + 1) for name, inner in value.items())


def as_rows(record: Record) -> list[Record]:
    """A table that is stored by columns, as pandas and data sets do it."""
    headings, data = record.get("columns"), record.get("data")
    if is_a_row(headings) and isinstance(data, list) and all(map(is_a_row, data)):
        return [dict(zip(map(str, record["columns"]), row, strict=False)) for row in data]
    columns = list(record.values())
    if all(isinstance(each, dict) and is_a_row(list(each.values())) for each in columns):
        index = columns[0].keys()
        is_indexed = all(map(str.isdigit, index)) or not any(map(senses, index))
        if is_indexed and all(each.keys() == index for each in columns):
            return [{name: each[row] for name, each in record.items()} for row in index]
    is_even = all(is_a_row(each) and len(each) == len(columns[0]) for each in columns)
    if is_even and (len(columns) > 1 or "text" in senses(next(iter(record)))):
        return [dict(zip(record, row, strict=True)) for row in zip(*columns, strict=True)]
    return []

"""What a JSON value is by its shape: a chat, a row, or a table that is stored by columns."""

from typing import Any

from policylab.replies.columns.headings import senses
from policylab.replies.formats.json import turns
from policylab.replies.formats.json.values import MAX_DEPTH, too_deep
from policylab.scorer.facts import key_of

HEAD = 50  # Items, by which a list's shape is judged.
# The keys of these objects are the record's own.
_SEE_THROUGH = ("case", "facts", "meta", "metadata", "fields", "customfields", "customattributes")


def flat(record: dict[str, Any], prefix: str = "", depth: int = 0) -> dict[str, Any]:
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
    items = (x for x in head if not (is_blocks and "tool_" in str(x["type"])))
    return any(map(turns.is_turn, items)) or turns.is_keyed_by_side(head)


def belongs_in_a_chat(item: Any) -> bool:
    if not isinstance(item, dict):
        return turns.is_a_pair(item)
    inner = [v for k, v in item.items() if isinstance(v, list) and k not in turns.text_keys(item)]
    return not (turns.reply_keys(item) or any(map(is_a_chat, inner))) or turns.is_a_tools(item)


def styled_keys(record: dict[str, Any]) -> list[str]:
    """Those of a text or a reply that is written in pieces."""
    lists = (k for k, v in record.items() if isinstance(v, list) and senses(k) & {"text", "reply"})
    return [key for key in lists if turns.is_styled(record[key])]


def is_a_row(value: Any) -> bool:
    cells = value if isinstance(value, list) else []
    return bool(cells) and not any(isinstance(each, dict | list) for each in cells)


def holds_text(key: str, value: Any, file: str, depth: int = 0) -> bool:
    """A lone object with a "comment", such as a customer's rating, does not count."""
    if depth > MAX_DEPTH:
        raise too_deep(file)
    if isinstance(value, list):
        are_replies = "reply" in senses(key) and any(isinstance(item, str) for item in value)
        inner = (holds_text("0", item, file, depth + 1) for item in value)
        return are_replies or any(inner) or is_a_chat(value)
    if not isinstance(value, dict):
        return False
    has_text = any("text" in senses(name) for name in value)
    if turns.is_turn(value) or turns.reply_keys(value) or (has_text and key.isdigit()):
        return True
    return any(holds_text(name, each, file, depth + 1) for name, each in value.items())


def as_rows(record: dict[str, Any]) -> list[dict[str, Any]]:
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

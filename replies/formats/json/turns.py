"""A chat's turn, as the makers of language models and of data sets write one."""

from collections.abc import Sequence
from typing import Any

from policylab.replies.columns.headings import role_of, senses
from policylab.replies.formats.json.parsing import MAX_DEPTH
from policylab.replies.formats.json.record import Record
from policylab.replies.messages import Role
from policylab.scorer.facts import key_of
from policylab.scorer.language.lazy import lazy

_SPEAKS = frozenset(("role", "author", "incoming", "outgoing"))
_OF_A_TOOL = lazy(r"reasoning|\w*tool_(?:use|result)|\w+_call(?:_output)?|mcp_\w+|item_reference")
_HOLDS_WORDS = ("text", "parts", "value", "body", "content")
_PROSE = (None, "text", "input_text", "output_text", "refusal")


def text_keys(record: dict[str, Any]) -> list[str]:
    keys = [key for key in record if "text" in senses(key) or key in ("parts", "refusal")]
    return keys or [key for key in record if key_of(key) == "value"]


def reply_keys(record: dict[str, Any]) -> list[str]:
    return [k for k, value in record.items() if isinstance(value, str) and "reply" in senses(k)]


def speaker_key(record: dict[str, Any]) -> str | None:
    return next((key for key in record if not _SPEAKS.isdisjoint(senses(key))), None)


def is_turn(item: Any) -> bool:
    if not isinstance(item, dict):
        return is_a_pair(item) and role_of(item[0]) is not None
    if is_a_tools(item):
        return True
    if (speaker := speaker_key(item)) is None or reply_keys(item):
        return False
    keys = text_keys(item)
    if [key_of(key) for key in keys] == ["value"]:  # So has an entry in a log of changes.
        return role_of(str(item[speaker])) is not None
    return bool(keys) or "tool_calls" in item or "function_call" in item


def is_a_pair(item: Any) -> bool:
    return isinstance(item, list) and len(item) == 2 and all(isinstance(x, str) for x in item)


def is_a_tools(item: dict[str, Any]) -> bool:
    """A model's reasoning, a call of a tool, or its result."""
    return bool(_OF_A_TOOL.fullmatch(str(item.get("type")))) or not item.keys().isdisjoint(
        ("functionCall", "functionResponse", "toolUse", "toolResult")
    )


def words_of(content: Any) -> tuple[str, bool]:
    """A turn's text, and whether it uses a tool. What stands before a tool's call is no reply."""
    if isinstance(content, dict) and content.get("type") == "doc":
        return _of_a_document(content).strip(), False
    if isinstance(content, dict):
        inner = next((content[k] for k in _HOLDS_WORDS if k in content), "")
        content = "" if isinstance(inner, dict) else inner
    if not isinstance(content, list):
        return "" if content is None else str(content), False
    pieces, uses_a_tool = list[str](), False
    for block in content:
        if isinstance(block, str):
            pieces.append(block)
        elif isinstance(block, dict) and is_a_tools(block):
            pieces, uses_a_tool = [], True
        elif isinstance(block, dict) and block.get("type") in _PROSE and not block.get("thought"):
            text = block.get("text", block.get("refusal"))
            text = text.get("value") if isinstance(text, dict) else text
            pieces += [text] if isinstance(text, str) else []
    # Citations cut a sentence into blocks, which keep their own spaces.
    is_cut = any(isinstance(block, dict) and "citations" in block for block in content)
    return ("" if is_cut else "\n").join(pieces), uses_a_tool


def _of_a_document(node: dict[str, Any], depth: int = 0) -> str:
    """Atlassian's and ProseMirror's trees of paragraphs."""
    inner = Record(node).records("content") if depth < MAX_DEPTH else []
    words = str(node.get("text") or "") + "".join(_of_a_document(n, depth + 1) for n in inner)
    return words + {"paragraph": "\n\n", "heading": "\n\n", "hardBreak": "\n"}.get(
        str(node.get("type")), ""
    )


def is_keyed_by_side(items: Sequence[Any]) -> bool:
    """Whether each turn has its speaker's role for a key: {"client": ...}, then {"agent": ...}."""
    sides = [_sides(item) for item in items if isinstance(item, dict)]
    found = {role_of(keys[0]) for keys in sides if len(keys) == 1}
    return {Role.AGENT, Role.CUSTOMER} <= found and all(len(keys) < 2 for keys in sides)


def with_its_role(item: Any) -> Any:
    """A turn that is keyed by its side. The key's value is its text, or else its writer."""
    if not isinstance(item, dict) or not (sides := _sides(item)):
        return item
    rest = {key: value for key, value in item.items() if key != sides[0]}
    return {"role": sides[0], "author" if text_keys(rest) else "text": item[sides[0]], **rest}


def _sides(item: dict[str, Any]) -> list[str]:
    keys = (key for key, value in item.items() if value and not isinstance(value, bool))
    return [
        key
        for key in keys
        if role_of(key) in (Role.AGENT, Role.CUSTOMER, Role.BOT)
        and key.lower() not in ("model", "sent", "received", "team", "inbox", "welcome")
    ]


def is_a_tree(record: dict[str, Any]) -> bool:
    return isinstance(record.get("mapping"), dict) and "current_node" in record


def branch_of(record: dict[str, Any]) -> tuple[list[dict[str, Any]], int]:
    """The turns of a ChatGPT export that lead to its last, and how many stand on other branches."""
    nodes = {name: Record(node) for name, node in record["mapping"].items()}
    name, messages = record["current_node"], list[Record]()
    while isinstance(name, str) and (node := nodes.pop(name, None)):
        messages.append(node.record("message"))
        name = node.get("parent")
    branch = [_in_the_tree(message) for message in reversed(messages) if message]
    return branch, sum(bool(node.get("message")) for node in nodes.values())


def _in_the_tree(message: Record) -> dict[str, Any]:
    is_shown = (
        message.get("recipient", "all") == "all"
        and message.text("content.contenttype") in ("", "text", "multimodal_text")
        and not message.at("metadata.isvisuallyhiddenfromconversation")
    )
    role = message.at("author.role") if is_shown else "tool"
    return {"role": role, "content": message.at("content.parts"), "date": message.get("createtime")}

"""A chat's turn, as the makers of language models and of data sets write one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from policylab.replies.columns.headings import role_of, senses
from policylab.replies.formats.json.values import MAX_DEPTH, Record
from policylab.replies.messages import Role
from policylab.scorer.conversation import RESULT, Turn
from policylab.scorer.facts import key_of
from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.tool_calls import A_CALL, A_RESULT, as_json, call_of, id_of
from policylab.scorer.language.vocabulary import vocabulary_of

_SPEAKS = frozenset(("role", "author", "incoming", "outgoing"))
_SIDES = (Role.AGENT, Role.CUSTOMER, Role.BOT)
_WORDS = vocabulary_of(__file__)
_OF_A_TOOL, _UNSAID = lazy(_WORDS["of_a_tool"]), lazy(_WORDS["unsaid"])
_CALL_KEYS, _RESULT_KEYS = _WORDS["call_keys"], _WORDS["result_keys"]
_TOOL_KEYS = _CALL_KEYS + _RESULT_KEYS
_HOLDS_WORDS, _STYLES = _WORDS["holds_words"], lazy(_WORDS["styles"])
_BREAKS = {"paragraph": "\n\n", "heading": "\n\n", "hardBreak": "\n"}


class _Keys(NamedTuple):
    texts: list[str]
    replies: list[str]
    speaker: str | None
    sides: list[str]


@lru_cache(maxsize=256)  # A file's records have a few shapes between them.
def _keys_of(keys: tuple[str, ...]) -> _Keys:
    texts = [key for key in keys if "text" in senses(key) or key in ("parts", "refusal")]
    return _Keys(
        texts or [key for key in keys if key_of(key) == "value"],
        [key for key in keys if "reply" in senses(key)],
        next((key for key in keys if senses(key) & _SPEAKS), None),
        [key for key in keys if role_of(key) in _SIDES and key.lower() not in _WORDS["no_sides"]],
    )


def text_keys(record: dict[str, Any]) -> list[str]:
    return _keys_of(tuple(record)).texts


def reply_keys(record: dict[str, Any]) -> list[str]:
    return [key for key in _keys_of(tuple(record)).replies if isinstance(record[key], str)]


def speaker_key(record: dict[str, Any]) -> str | None:
    by_type = "type" if record.get("type") in ("human", "ai") else None  # As LangChain has it.
    return _keys_of(tuple(record)).speaker or by_type


def is_turn(item: Any) -> bool:
    if not isinstance(item, dict):
        return is_a_pair(item) and role_of(item[0]) is not None
    return _is_speech(item) or is_a_tools(item)


def _is_speech(item: dict[str, Any]) -> bool:
    keys, speaker = _keys_of(tuple(item)), speaker_key(item)
    if speaker is None or (keys.replies and reply_keys(item)):
        return False
    if len(keys.texts) == 1 and key_of(keys.texts[0]) == "value":  # So has a log of changes.
        return role_of(str(item[speaker])) is not None
    return bool(keys.texts) or "tool_calls" in item or "function_call" in item


def is_a_pair(item: Any) -> bool:
    return isinstance(item, list) and len(item) == 2 and all(isinstance(x, str) for x in item)


def is_a_tools(item: dict[str, Any]) -> bool:
    """A model's reasoning, a call of a tool, or its result."""
    is_wrapped = "role" not in item and any(map(item.get, _TOOL_KEYS))
    return is_wrapped or ("type" in item and bool(_OF_A_TOOL.fullmatch(str(item["type"]))))


def tools_in(item: Any, depth: int = 0) -> Iterator[Turn]:
    """The calls and results in a turn: its own, and those among the blocks of its content."""
    if not isinstance(item, dict) or depth > 2:
        return
    kind = str(item.get("type"))
    if A_RESULT.fullmatch(kind):
        yield result_of(item)
    elif called := A_CALL.fullmatch(kind):
        call = call_of(item)
        yield replace(call, tool=call.tool or called[1])
        if item.get("output") is not None:  # A tool that the model's own server ran.
            yield result_of(item)
    else:
        listed = item.get("tool_calls") or item.get("toolCalls")
        calls = [*(listed if isinstance(listed, list) else ()), *map(item.get, _CALL_KEYS)]
        yield from (call_of(each) for each in calls if isinstance(each, dict))
        yield from (result_of(item[k]) for k in _RESULT_KEYS if isinstance(item.get(k), dict))
        for blocks in (item[k] for k in ("content", "parts") if isinstance(item.get(k), list)):
            yield from (turn for block in blocks for turn in tools_in(block, depth + 1))


def result_of(item: dict[str, Any]) -> Turn:
    keys = ("output", "response", "result", *text_keys(item))
    given: Any = next((item[key] for key in keys if item.get(key) is not None), "")
    text = (words_of(given) if isinstance(given, list) else "") or as_json(given)
    tool = Record(item).text("name", "toolname") or None
    return Turn(RESULT, text, tool=tool, call_id=id_of(item), failed=item.get("is_error") is True)


def words_of(content: Any, depth: int = 0) -> str:
    """The text of a turn's content: a string, blocks, pieces in styles, or an editor's tree."""
    if depth > MAX_DEPTH or content is None:
        return ""
    if isinstance(content, dict):
        kind = str(content.get("type"))
        if is_a_tools(content) or content.get("thought") or _UNSAID.search(kind):
            return ""
        inner = next((content[key] for key in _HOLDS_WORDS if content.get(key) is not None), None)
        return words_of(inner, depth + 1) + _BREAKS.get(kind, "")
    if not isinstance(content, list):
        return str(content)
    text, runs_on = "", is_styled(content)
    for piece in filter(None, (words_of(each, depth + 1) for each in content)):
        is_spaced = not text or text[-1].isspace() or piece[0].isspace()
        text += piece if runs_on or is_spaced else f"\n{piece}"
    return text


def is_styled(pieces: list[Any]) -> bool:
    """Whether these are one text that is cut where its style changes, even within a word."""
    marked = [each for each in pieces if isinstance(each, dict) and not speaker_key(each)]
    has_bare_text = any(isinstance(each, str) for each in pieces)
    return any(
        (has_bare_text and "text" in each)
        or _STYLES.fullmatch(str(each.get("type")))
        or any(key in each for key in _WORDS["style_keys"])
        for each in marked
        if "text" in each or "insert" in each
    )


def is_keyed_by_side(items: Sequence[Any]) -> bool:
    """Whether each turn has its speaker's role for a key: {"client": ...}, then {"agent": ...}."""
    sides = [_sides(x) for x in items if isinstance(x, dict) and _keys_of(tuple(x)).sides]
    found = {role_of(keys[0]) for keys in sides if len(keys) == 1}
    return {Role.AGENT, Role.CUSTOMER} <= found and all(len(keys) < 2 for keys in sides)


def with_its_role(item: Any) -> Any:
    """A turn that is keyed by its side. The key's value is its text, or else its writer."""
    if not isinstance(item, dict) or not (sides := _sides(item)):
        return item
    rest = {key: value for key, value in item.items() if key != sides[0]}
    return {"role": sides[0], "author" if text_keys(rest) else "text": item[sides[0]], **rest}


def _sides(item: dict[str, Any]) -> list[str]:
    return [key for key in _keys_of(tuple(item)).sides if item[key] and item[key] is not True]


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
    role = message.at("author.role")
    parts = message.at("content.parts") or message.at("content.text")
    turn = {"role": role if is_shown else "system", "date": message.get("createtime")}
    if role == "tool":
        return turn | {"role": role, "content": parts, "tool_name": message.at("author.name")}
    if (tool := message.text("recipient")) not in ("", "all"):
        return turn | {"content": None, "tool_calls": [{"name": tool, "input": words_of(parts)}]}
    return turn | {"content": parts}

"""Chat messages, as a program holds them, turned into a conversation.

It reads OpenAI's chat and Responses shapes, Anthropic's, ShareGPT's, and what TRL gives a reward.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from policylab.scorer.conversation import AGENT, CALL, CUSTOMER, RESULT, Conversation, Turn
from policylab.scorer.errors import InputError
from policylab.scorer.reasoning import without_reasoning

_ROLES = {
    **dict.fromkeys(("assistant", "gpt"), AGENT),
    **dict.fromkeys(("user", "human"), CUSTOMER),
    **dict.fromkeys(("function_call", "tool_use"), CALL),
    **dict.fromkeys(("tool", "function", "observation"), RESULT),
    **dict.fromkeys(("function_call_output", "tool_result"), RESULT),
}
_UNSAID = frozenset(("system", "developer", "reasoning"))
_WORDS = frozenset(("text", "input_text", "output_text"))


def conversation_of(messages: Sequence[Any]) -> Conversation:
    if isinstance(messages, str | Mapping):
        raise InputError('a conversation is a list of messages, such as {"role": "user", ...}.')
    turns: list[Turn] = []
    for at, given in enumerate(messages):
        place, message = f"messages[{at}]", _plain(given)
        kind = message.get("role") or message.get("from") or message.get("type")
        if kind not in _ROLES and kind not in _UNSAID:
            raise InputError(f'{place}: it needs a "role", such as "user", "assistant" or "tool".')
        for index, turn in enumerate(_turns(_ROLES.get(kind), message)):
            # In the Responses shape, the items of one answer stand in a row.
            is_an_item = "role" not in message and "from" not in message and turn.role == CALL
            follows = is_an_item and bool(turns) and turns[-1].role in (AGENT, CALL)
            turn.source, turn.continues = place, index > 0 or follows
            turns.append(turn)
    return Conversation(turns, records_calls=True)


def _plain(given: Any) -> Mapping[Any, Any]:
    """The clients' own objects are pydantic models."""
    plain = given.model_dump() if hasattr(given, "model_dump") else given
    return plain if isinstance(plain, Mapping) else {}


def _turns(role: str | None, message: Mapping[Any, Any]) -> Iterator[Turn]:
    content = next((message[key] for key in ("content", "value", "output") if key in message), None)
    if role == CALL:
        yield _call(message)
    elif role == RESULT:
        call_id = (
            message.get("tool_call_id") or message.get("tool_use_id") or message.get("call_id")
        )
        text, failed = _words(content) or _json(content), message.get("is_error") is True
        yield Turn(RESULT, text, tool=message.get("name"), call_id=call_id, failed=failed)
    elif role:
        blocks = list(map(_plain, content)) if isinstance(content, list) else []
        tools = [t for b in blocks if b.get("type") in _ROLES for t in _turns(_ROLES[b["type"]], b)]
        calls = [*(message.get("tool_calls") or ()), *filter(None, [message.get("function_call")])]
        words = without_reasoning(_words(content)) if role == AGENT else _words(content)
        yield from (turn for turn in tools if turn.role == RESULT)
        if words.strip() or not (tools or calls):
            yield Turn(role, words)
        yield from (turn for turn in tools if turn.role == CALL)
        yield from (_call(_plain(call)) for call in calls)


def _call(record: Mapping[Any, Any]) -> Turn:
    named = record.get("function") or record
    if "value" in record:  # ShareGPT's is the text of an object.
        try:
            named = _plain(json.loads(record["value"]))
        except (ValueError, TypeError, RecursionError):
            return Turn(CALL, _json(record["value"]))
    arguments: Any = next((named[key] for key in ("arguments", "input") if key in named), {})
    call_id = record.get("call_id") or record.get("id")
    return Turn(CALL, _json(arguments), tool=named.get("name"), call_id=call_id)


def _words(content: Any) -> str:
    if isinstance(content, list):
        blocks = map(_plain, content)
        return "".join(str(each.get("text", "")) for each in blocks if each.get("type") in _WORDS)
    return content if isinstance(content, str) else ""


def _json(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)

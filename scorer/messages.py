"""Chat messages, as a program holds them, turned into a conversation.

It reads OpenAI's chat and Responses shapes, Anthropic's, ShareGPT's, and what TRL gives a reward.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from policylab.scorer.conversation import AGENT, CALL, CUSTOMER, RESULT, Conversation, Turn
from policylab.scorer.errors import InputError
from policylab.scorer.language.tool_calls import (
    A_CALL,
    A_RESULT,
    as_json,
    call_of,
    calls_in,
    id_of,
    read_calls,
    results_in,
)
from policylab.scorer.reasoning import without_reasoning

_ROLES = {
    **dict.fromkeys(("assistant", "gpt"), AGENT),
    **dict.fromkeys(("user", "human"), CUSTOMER),
    **dict.fromkeys(("tool", "function", "observation"), RESULT),
    **dict.fromkeys(("system", "developer"), None),
    "function_call": CALL,
}
_WORDS = frozenset(("text", "input_text", "output_text"))


def conversation_of(messages: Sequence[Any]) -> Conversation:
    if isinstance(messages, str | Mapping):
        raise InputError('a conversation is a list of messages, such as {"role": "user", ...}.')
    turns: list[Turn] = []
    for at, given in enumerate(messages):
        place, message = f"messages[{at}]", _plain(given)
        speaker = str(message.get("role") or message.get("from") or "")
        if speaker not in _ROLES and (speaker or "type" not in message):
            raise InputError(f'{place}: it needs a "role", such as "user", "assistant" or "tool".')
        own = _said(_ROLES[speaker], message) if speaker else _of_an_item(message)
        for index, turn in enumerate(own):
            # In the Responses shape, the items of one answer stand in a row.
            follows = (index > 0 or not speaker) and bool(turns) and turns[-1].role in (AGENT, CALL)
            turn.source, turn.continues = place, follows and turn.role == CALL
            turns.append(turn)
    return Conversation(turns, records_calls=True)


def _plain(given: Any) -> dict[Any, Any]:
    """The clients' own objects are pydantic models."""
    plain = given.model_dump() if hasattr(given, "model_dump") else given
    return dict(plain) if isinstance(plain, Mapping) else {}


def _said(role: str | None, message: dict[Any, Any]) -> Iterator[Turn]:
    content = message.get("content", message.get("value"))
    if role == CALL:
        yield from read_calls(as_json(content))
    elif role == RESULT:
        yield _result(message, content)
    elif role:
        blocks = content if isinstance(content, list) else ()
        tools = [turn for block in blocks for turn in _of_an_item(_plain(block))]
        listed = message.get("tool_calls")
        calls = [*(listed if isinstance(listed, list) else ()), message.get("function_call")]
        tools += [call_of(_plain(call)) for call in calls if call]
        if role == AGENT:
            words, written = calls_in(without_reasoning(_words(content)))
        else:
            words, results = results_in(_words(content))
            written = [Turn(RESULT, each) for each in results]
        said = [Turn(role, words)] if words.strip() or not (tools or written) else []
        yield from [*said, *written, *tools] if role == AGENT else [*tools, *written, *said]


def _of_an_item(item: dict[Any, Any]) -> Iterator[Turn]:
    """Any other, such as reasoning, is no turn."""
    if A_RESULT.fullmatch(kind := str(item.get("type"))):
        yield _result(item, item.get("content", item.get("output")))
    elif called := A_CALL.fullmatch(kind):
        call = call_of(item)
        yield replace(call, tool=call.tool or called[1])
        if item.get("output") is not None:  # A tool that the model's own server ran.
            yield _result(item, item["output"])


def _result(record: dict[Any, Any], content: Any) -> Turn:
    tool, failed = record.get("name"), record.get("is_error") is True
    text = _words(content) or as_json(content)
    return Turn(RESULT, text, tool=tool and str(tool), call_id=id_of(record), failed=failed)


def _words(content: Any) -> str:
    if isinstance(content, list):
        blocks = map(_plain, content)
        return "".join(str(each.get("text", "")) for each in blocks if each.get("type") in _WORDS)
    return content if isinstance(content, str) else ""

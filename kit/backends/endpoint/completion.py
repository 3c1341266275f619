"""Reading a chat completion. Servers leave out, or set to null, nearly any part of one."""

import json
from typing import Any

from policylab.kit.core.responses import CUT_OFF, EMPTY, FAILED, REFUSED, Response
from policylab.scorer.language.text import is_blank
from policylab.scorer.reasoning import without_reasoning

_FAULTS = {
    **dict.fromkeys(("length", "max_tokens", "model_length"), CUT_OFF),
    **dict.fromkeys(("content_filter", "refusal"), REFUSED),
    **dict.fromkeys(("error", "abort"), FAILED),
}


def read_completion(body: str) -> Response | None:
    """None if it is no chat completion."""
    try:
        data = json.loads(body)
    except (ValueError, RecursionError):
        return None
    if not isinstance(choices := _at(data, "choices"), list):
        return None
    choice = choices[0] if choices else None
    text = without_reasoning(_text(_at(choice, "message", "content")))
    fault = _FAULTS.get(str(_at(choice, "finish_reason")).lower())
    if refusal := _text(_at(choice, "message", "refusal")):
        text, fault = refusal, REFUSED
    return Response(
        text,
        fault or (EMPTY if is_blank(text) else None),
        _count(_at(data, "usage", "prompt_tokens")),
        _count(_at(data, "usage", "completion_tokens")),
        _count(_at(data, "usage", "completion_tokens_details", "reasoning_tokens")),
        _text(_at(data, "model")) or None,
    )


def _at(data: Any, *path: str) -> Any:
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _text(content: Any) -> str:
    """Of a list of parts, those of other types are reasoning, or no words at all."""
    if isinstance(content, list):
        parts = (_at(part, "text") for part in content if _at(part, "type") == "text")
        return "".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""


def _count(value: Any) -> int | None:
    return value if type(value) is int and value >= 0 else None

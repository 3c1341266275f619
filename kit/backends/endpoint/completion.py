"""Reading a chat completion. Servers leave out, or set to null, nearly any part of one."""

import json
import re
from dataclasses import dataclass
from typing import Any

from policylab.kit.core.responses import CUT_OFF, REFUSED, Response, response_of
from policylab.scorer.language.tool_calls import call_of

_FAULTS = {
    **dict.fromkeys(("length", "max_tokens", "model_length"), CUT_OFF),
    **dict.fromkeys(("content_filter", "refusal"), REFUSED),
}
_FILTERED = re.compile(r"content_filter|content_policy|invalid_prompt|moderation", re.IGNORECASE)


@dataclass(frozen=True)
class Failure:
    """What a server says went wrong. A router has `relayed` what its provider or its guard said."""

    code: str
    words: str
    relayed: bool
    filtered: bool

    @property
    def status(self) -> int:
        """The HTTP status that it stands for, where it came under a 200."""
        if re.fullmatch("[45][0-9][0-9]", self.code):
            return int(self.code)
        return 400 if self.filtered else 502


def read_completion(body: str) -> Response | None:
    """None if it is no chat completion."""
    data = _json(body)
    if not isinstance(choice := _at(data, "choices", 0), dict):
        return None
    text = _text(_at(choice, "message", "content"))
    fault = _FAULTS.get(str(choice.get("finish_reason")).lower())
    if refusal := _text(_at(choice, "message", "refusal")):
        text, fault = refusal, REFUSED
    calls = _at(choice, "message", "tool_calls") or [_at(choice, "message", "function_call")]
    calls, usage = calls if isinstance(calls, list) else [], _at(data, "usage")
    return response_of(
        text,
        fault,
        [call_of(call) for call in calls if isinstance(call, dict)],
        prompt_tokens=_count(_at(usage, "prompt_tokens")),
        written_tokens=_count(_at(usage, "completion_tokens")),
        reasoning_tokens=_count(_at(usage, "completion_tokens_details", "reasoning_tokens")),
        served=_text(_at(data, "model")) or None,
    )


def reports_failure(body: str) -> bool:
    """A router sends its 200 before its provider has answered, and tells of a failure in the body."""
    data = _json(body)
    broke_off = str(_at(data, "choices", 0, "finish_reason")).lower() in ("error", "abort")
    return bool(_error_in(data)) or broke_off or _at(data, "choices") == []


def read_failure(body: str) -> Failure:
    data = _json(body)
    error = _error_in(data) or data
    said = _at(error, "message") or _at(error, "detail") or _at(error, "error") or body
    if _at(error, "choices") is not None:
        said = "its answer broke off, or held no reply"
    about = _at(error, "metadata")
    reasons, code = _at(about, "reasons"), str(_at(error, "code"))
    words = " - ".join(str(part) for part in (said, reasons, _at(about, "raw")) if part)
    filtered = bool(reasons or _FILTERED.search(f"{code} {_at(about, 'error_type')}"))
    return Failure(code, words, bool(about), filtered)


def _error_in(data: Any) -> Any:
    errors = _at(data, "error"), _at(data, "choices", 0, "error"), _at(data, 0, "error")
    return next((each for each in errors if isinstance(each, dict) and any(each.values())), None)


def _json(body: str) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def _at(data: Any, *path: str | int) -> Any:
    for key in path:
        places = dict(enumerate(data)) if isinstance(data, list) else data
        data = places.get(key) if isinstance(places, dict) else None
    return data


def _text(content: Any) -> str:
    """Of a list of parts, those of other types are reasoning, or no words at all."""
    if isinstance(content, list):
        parts = (_at(part, "text") for part in content if _at(part, "type") == "text")
        return "".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""


def _count(value: Any) -> int | None:
    return value if type(value) is int and value >= 0 else None

"""A tool call that a model wrote as text, in the marks of any family of models."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from policylab.scorer.conversation import CALL, Turn
from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.text import holds_any
from policylab.scorer.language.vocabulary import vocabulary_of

_WORDS = vocabulary_of(__file__)
_OPENS = lazy("(?im)" + "|".join(f"({opens})" for opens, _ in _WORDS["marks"]))
_CLOSES = [lazy(f"(?im){closes}") for _, closes in _WORDS["marks"]]
_NEXT_CALL, _NAME = lazy(_WORDS["next_call"]), lazy(_WORDS["name"])
_PARAMETERS, _RESULT = [lazy(form) for form in _WORDS["parameters"]], lazy(_WORDS["result"])
A_CALL, A_RESULT = lazy(_WORDS["a_call"]), lazy(_WORDS["a_result"])
_NAME_KEYS, _ARGUMENT_KEYS = _WORDS["name_keys"], _WORDS["argument_keys"]
# Not so the words after a mark that is only mentioned.
_A_BODY = lazy(r"\s*(?:[{\[<]|[\w.:-]+\s*(?:[{(\[<\n]|json\b|\Z))")
_WHOLLY = lazy(r"(?s)\s*(?:```(?:json)?\s*)?([{\[].*[}\]])\s*(?:```)?\s*")
_GEMMAS_TEXT = lazy(r'(?s)<(?:\|"\||escape)>(.*?)<(?:\|"\||escape)>|(?<=[{,])\s*(\w+)(?=:)')
_DECODER = json.JSONDecoder(strict=False)


def calls_in(text: str) -> tuple[str, list[Turn]]:
    """The words of a turn, and its calls. A text with no call is given back as it is."""
    if not ("<" in text or "[" in text or "{" in text or "`" in text or "Input:" in text):
        return text, []
    if (whole := _WHOLLY.fullmatch(text)) and (calls := _of_json(whole[1]) or _of_python(whole[1])):
        return "", calls
    if not holds_any(text.lower(), _WORDS["cues"]):
        return text, []
    words, calls, start, place = list[str](), [], 0, 0
    unclosed: set[int] = set()
    while opens := _OPENS.search(text, place):
        place = opens.end() + 1
        if _A_BODY.match(text, opens.end()):
            family = (opens.lastindex or 1) - 1
            closes = None if family in unclosed else _CLOSES[family].search(text, opens.end())
            unclosed.update([] if closes else [family])
            end, place = closes.span() if closes else (_end_of_json(text, opens.end()),) * 2
            words.append(text[start : opens.start()])
            calls += read_calls(text[opens.end() : end])
            start = place
    if not start:
        return text, []
    return "\n".join(filter(None, map(str.strip, [*words, text[start:]]))), calls


def results_in(text: str) -> tuple[str, list[str]]:
    """The same for what tools answered, which chat templates put into the user's turn."""
    if "<" not in text and "[TOOL_" not in text:
        return text, []
    results = [(found[2] or found[4] or "").strip() for found in _RESULT.finditer(text)]
    return _RESULT.sub("", text).strip() if results else text, results


def read_calls(written: str) -> list[Turn]:
    """What stands between a family's marks. A call that cannot be read is kept, with no tool."""
    bodies = filter(None, map(str.strip, _NEXT_CALL.split(written)))
    return [
        call for body in bodies for call in _of_json(body) or _of_python(body) or [_of_marks(body)]
    ]


def call_of(record: dict[str, Any]) -> Turn:
    """From JSON in any maker's shape. Its arguments may be an object, or the text of one."""
    inner = record["function"] if isinstance(record.get("function"), dict) else record
    name = next((inner[key] for key in _NAME_KEYS if isinstance(inner.get(key), str)), None)
    arguments: Any = next((inner[key] for key in _ARGUMENT_KEYS if inner.get(key) is not None), {})
    return _call(name, arguments, id_of(record))


def id_of(record: dict[str, Any]) -> str | None:
    return next(
        (str(record[key]) for key in _WORDS["id_keys"] if record.get(key) is not None), None
    )


def as_json(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _call(name: str | None, arguments: Any, call_id: str | None = None) -> Turn:
    return Turn(CALL, as_json(arguments), tool=name, call_id=call_id)


def _json_at(text: str, start: int = 0) -> tuple[Any, int]:
    """The first object or list from here on, and where it ends."""
    with suppress(ValueError, RecursionError):
        if opens := re.compile(r"\{|\[(?=\s*\{)").search(text, start):
            return _DECODER.raw_decode(text, opens.start())
    return None, len(text)


def _end_of_json(text: str, start: int) -> int:
    """Where a call with no closing mark ends, for the model may go on in words."""
    _, end = _json_at(text, start)
    while text[end : end + 9].lstrip(" ;,\n").startswith("{"):
        _, end = _json_at(text, end)
    return end


def _of_json(body: str) -> list[Turn]:
    records, end = list[Any](), 0
    body = re.sub(r"\A<\|plugin\|>\s*", "", body)
    while body[end:].lstrip(" ;,\n").startswith(("{", "[")):
        value, end = _json_at(body, end)
        value = value.get("tool_calls", value) if isinstance(value, dict) else value
        records += value if isinstance(value, list) else [value]
    return list(map(call_of, records)) if all(map(_is_a_call, records)) else []


def _is_a_call(record: Any) -> bool:
    if isinstance(record, dict) and isinstance(record.get("function"), dict):
        return "name" in record["function"]
    return isinstance(record, dict) and not any(
        record.keys().isdisjoint(keys) for keys in (_NAME_KEYS, _ARGUMENT_KEYS)
    )


def _of_python(body: str) -> list[Turn]:
    """Such as [find_order(id=7)], or print(api.find_order(id=7)). It is parsed, and never run."""
    if not re.match(r"\[?\s*[\w.]+\(", body):
        return []
    try:
        nodes = [node for node in ast.walk(ast.parse(body)) if isinstance(node, ast.Call)]
        named = [(ast.unparse(node.func).rpartition(".")[2], node.keywords) for node in nodes]
        return [
            _call(name, {each.arg: ast.literal_eval(each.value) for each in keywords})
            for name, keywords in named
            if name != "print"
        ]
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return []


def _of_marks(body: str) -> Turn:
    """A name, and after it the arguments: as elements, as JSON, or as Gemma's JSON without quotes."""
    if not (name := _NAME.match(body)):
        written = re.search(r"""["']name["']: *["']([\w.-]+)""", body)
        return _call(written[1] if written else None, body)
    if pairs := [pair for form in _PARAMETERS for pair in form.findall(body)]:
        return _call(name[1], {key: _value(value.strip()) for key, value in pairs})
    if body.startswith("call:"):
        body = _GEMMAS_TEXT.sub(lambda found: json.dumps(found[2] or found[1]), body)
    return _call(name[1], _json_at(body)[0] or {})


def _value(written: str) -> Any:
    try:
        return json.loads(written)
    except (ValueError, RecursionError):
        return written

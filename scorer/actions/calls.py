"""A conversation's tool calls, each with its result. Their JSON is read only if a rule asks for it."""

import ast
import json
import warnings
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from policylab.scorer.computing import field, fold
from policylab.scorer.conversation import CALL, RESULT, Turn
from policylab.scorer.language.lazy import lazy

_AN_ERROR = lazy(r"(?i)\s*(?:error|exception|failed|traceback)\b")
_FAILED = frozenset(("error", "failed", "failure"))
_OF_A_FAILURE = frozenset(("status", "message", "reason", "code", "detail", "details", "error"))
_LONGEST_LITERAL = 100_000


class DoubtError(Exception):
    """The record does not show something that a rule needs. The message names the place."""


@dataclass(eq=False)
class Call:
    """`at` is its turn's index, and `answered_at` its result's."""

    at: int
    turn: Turn
    answered_at: int | None = None
    answer: Turn | None = None

    @property
    def name(self) -> str:
        """A data set may record only what an action did. It then goes by those words."""
        return self.turn.tool or (self.answer.text[:200] if self.answer else "")

    @property
    def is_nameless(self) -> bool:
        """It may have been any tool. Not so the call that stands for an action, and is in no file."""
        return not self.turn.tool and bool(self.turn.source)

    @property
    def place(self) -> str:
        return self.turn.source or (self.answer and self.answer.source) or f"turn {self.at + 1}"

    @property
    def arguments(self) -> Mapping[str, Any]:
        if self.is_nameless:
            raise DoubtError(f"{self.place}: the call names no tool.")
        if self._arguments is None:
            raise DoubtError(f"{self.place}: the arguments of {self._name} are not a JSON object.")
        return self._arguments

    @cached_property
    def _arguments(self) -> Mapping[str, Any] | None:
        read = _value_of(self.turn.text.strip() or "{}")
        return read if isinstance(read, dict) else None

    @cached_property
    def result(self) -> Any:
        """None if the tool answered with an error."""
        if self.answer is None:
            raise DoubtError(f"{self.place}: the call of {self._name} has no result.")
        value = _unwrapped(self.answer.text)
        return None if self.answer.failed or _is_an_error(value) else value

    @property
    def has_failed(self) -> bool:
        return self.answer is not None and self.result is None

    def is_the_same_as(self, other: "Call") -> bool:
        return (self.turn.tool, self._arguments) == (other.turn.tool, other._arguments)

    @property
    def _name(self) -> str:
        return self.turn.tool or "a tool"


class Calls:
    def __init__(self, turns: Sequence[Turn]) -> None:
        self.all = _paired(turns)
        self._indexes: dict[tuple[str, ...], dict[str | None, list[Call]]] = {}

    def last(self, tool: str, arguments: Mapping[str, Any], before: int) -> Call | None:
        """The last call of this tool, with these among its arguments, that was answered by then and
        did not fail. A later one that cannot be read may have been the one, and raises.
        """
        index = self._index(tool, *arguments)
        alike, unread = index.get(_key(list(arguments.values())), []), index.get(None, [])
        earlier = (alike[at] for at in reversed(range(_count(alike, before))))
        answered = (call for call in earlier if (call.answered_at or 0) < before)
        found = next((call for call in answered if call.result is not None), None)
        if (count := _count(unread, before)) and unread[count - 1].at > (found.at if found else -1):
            _ = unread[count - 1].arguments
        return found

    def _index(self, tool: str, *names: str) -> dict[str | None, list[Call]]:
        """By the values of these arguments, so that a long conversation takes no longer a call."""
        if (key := (tool, *names)) not in self._indexes:
            index = self._indexes[key] = defaultdict(list)
            for call in self.all:
                if call.is_nameless or tool_key(call.turn.tool or "") == tool_key(tool):
                    try:
                        given = call.arguments if names or call.is_nameless else {}
                        index[_key([field(given, name) for name in names])].append(call)
                    except DoubtError:
                        index[None] += [] if call.has_failed else [call]
        return self._indexes[key]


def tool_key(name: str) -> str:
    """A condition cannot spell "pull-up-account", so it writes pull_up_account."""
    return name.casefold().replace("-", "_").replace(".", "_").replace(" ", "_")


def _count(calls: Sequence[Call], before: int) -> int:
    return bisect_left(calls, before, key=lambda call: call.at)


def _key(values: list[Any]) -> str:
    """An id is the same as a number and as text."""
    return repr([str(fold(value)) for value in values])


def _paired(turns: Sequence[Turn]) -> list[Call]:
    """By id, or else by name, or else in order. Models use an id again, so the latest call has it."""
    calls, waiting = [], deque[Call]()
    for at, turn in enumerate(turns):
        if turn.role == CALL:
            if at and turns[at - 1].role == RESULT:  # Those that got no result then never will.
                waiting = deque(call for call in waiting if call.turn.call_id and call.at > at - 50)
            calls.append(Call(at, turn))
            waiting.append(calls[-1])
        elif turn.role == RESULT and (call := _asker(turn, waiting)):
            call.answered_at, call.answer = at, turn
            waiting.remove(call)
    return calls


def _asker(result: Turn, waiting: deque[Call]) -> Call | None:
    same = [call for call in waiting if result.call_id and call.turn.call_id == result.call_id]
    if same:
        return next(call for call in same if call.turn.source == same[-1].turn.source)
    fitting = (
        call
        for call in waiting
        if not (result.call_id and call.turn.call_id) and result.tool in (None, call.turn.tool)
    )
    return next(fitting, None)


def _unwrapped(text: str) -> Any:
    """Some chat templates put a result between marks, with its tool's name."""
    from policylab.scorer.language.tool_calls import results_in

    rest, marked = results_in(text)
    text = marked[0] if marked and not rest else text
    value = _value_of(text)
    if marked and isinstance(value, dict) and value.keys() == {"name", "content"}:
        value = value["content"]
    return text if value is None else value


def _is_an_error(value: Any) -> bool:
    if not isinstance(value, dict):
        return value is False or (isinstance(value, str) and bool(_AN_ERROR.match(value)))
    is_denied = any(value.get(key) is False for key in ("success", "ok"))
    # An order or a payment may itself have failed, and a look-up that says so has not.
    has_only_a_status = (
        value.keys() <= _OF_A_FAILURE and str(value.get("status")).lower() in _FAILED
    )
    return bool(value.get("error")) or is_denied or has_only_a_status


def _value_of(text: str) -> Any:
    """JSON, or the Python literal that a trainer makes of a tool's answer with str(). Else None."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        if not text.startswith(("{'", "[{'", "['")) or len(text) > _LONGEST_LITERAL:
            return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(_Objects().visit(ast.parse(text, mode="eval")))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


class _Objects(ast.NodeTransformer):
    """What str() makes of a date or a Decimal becomes a plain value. Nothing is run."""

    def visit_Call(self, node: ast.Call) -> ast.Constant:
        name, given = ast.unparse(node.func), list(map(ast.literal_eval, node.args))
        if name in ("datetime.date", "datetime.datetime"):
            return ast.Constant(datetime(*given).isoformat().removesuffix("T00:00:00"))
        return ast.Constant(float(*given) if name == "Decimal" else ast.unparse(node))

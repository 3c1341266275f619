"""Conditions in a policy: `days <= 30 and not final_sale`.

Python's parser reads the text, and only the few kinds of node named here are turned into
functions. Nothing is ever passed to eval(). A fact that is missing makes the answer None,
"cannot tell", unless the rest of the condition settles it.
"""

import ast
import operator
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from policylab.scorer.errors import InputError

Value = str | int | float | bool
Facts = Mapping[str, Value]
_Node = Callable[[Facts], Any]

MAX_LENGTH = 2_000
MAX_DEPTH = 40

_LITERALS = {"true": True, "false": False}
_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, options: item in options,
    ast.NotIn: lambda item, options: item not in options,
}


@dataclass(frozen=True)
class Expression:
    source: str
    names: frozenset[str]
    literals: tuple[Value, ...]
    _root: _Node = field(repr=False, compare=False)

    def __reduce__(self) -> tuple[object, ...]:
        return parse_expression, (self.source,)

    def holds(self, facts: Facts) -> bool | None:
        try:
            value = self._root(facts)
        except TypeError:
            used = ", ".join(f"{n} = {facts[n]!r}" for n in sorted(self.names) if n in facts)
            raise InputError(
                f'"{self.source}" compares values of different types ({used or "its literals"}).'
            ) from None
        return None if value is None else bool(value)


def parse_expression(source: str) -> Expression:
    if len(source) > MAX_LENGTH:
        raise InputError(f"the condition is longer than {MAX_LENGTH:,} characters.")
    source = " ".join(source.split())
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        column = getattr(error, "offset", None)
        near = f" near character {column}" if column else ""
        raise InputError(
            f'cannot read "{source}"{near}. Write a condition such as "days <= 30 and not gift".'
        ) from None
    names: set[str] = set()
    root = _build(tree.body, names, depth=0)
    constants = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    literals = [value for value in constants if isinstance(value, str)]
    numbers = [v for v in constants if isinstance(v, int | float) and abs(v) < 1e18]
    return Expression(source, frozenset(names), (*literals, *numbers, *(-n for n in numbers)), root)


def _build(node: ast.expr, names: set[str], depth: int) -> _Node:
    if depth > MAX_DEPTH:
        raise InputError(f"the condition is nested more than {MAX_DEPTH} deep.")

    def each(nodes: list[ast.expr]) -> list[_Node]:
        return [_build(child, names, depth + 1) for child in nodes]

    match node:
        case ast.Constant(value=str() | int() | float() as value):
            return lambda _: _fold(value)
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return lambda _: -number
        case ast.Name(id=name) if name in _LITERALS:
            return lambda _: _LITERALS[name]
        case ast.Name(id=name):
            names.add(name)
            return lambda facts: _fold(facts.get(name))
        case ast.List(elts=items) | ast.Tuple(elts=items):
            options = each(items)
            return lambda facts: _all_known([option(facts) for option in options])
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            (inner,) = each([operand])
            return lambda facts: None if (value := inner(facts)) is None else not value
        case ast.BoolOp(op=op, values=values):
            parts, settles = each(values), isinstance(op, ast.Or)
            return lambda facts: _connect([part(facts) for part in parts], settles)
        case ast.Compare(left=left, ops=ops, comparators=rest) if all(
            type(op) in _COMPARISONS for op in ops
        ):
            sides, tests = each([left, *rest]), [_COMPARISONS[type(op)] for op in ops]
            return lambda facts: _compare([side(facts) for side in sides], tests)
    raise InputError(
        f"the condition has something at character {node.col_offset + 1} that is not allowed. "
        "Use facts, literals, comparisons, in, and, or, not."
    )


def _fold(value: Value | None) -> Value | None:
    """Text compares in any letter case: a spreadsheet's "Gold" is the policy's 'gold'."""
    return value.casefold() if isinstance(value, str) else value


def _all_known(values: list[Any]) -> list[Any] | None:
    return None if None in values else values


def _connect(values: list[Any], settles: bool) -> bool | None:
    """`or` is settled by one true value and `and` by one false value, whatever is unknown."""
    if any(value is not None and bool(value) == settles for value in values):
        return settles
    return None if None in values else not settles


def _compare(values: list[Any], tests: list[Callable[[Any, Any], bool]]) -> bool | None:
    pairs = zip(tests, values, values[1:], strict=False)
    return _connect([None if None in (a, b) else test(a, b) for test, a, b in pairs], False)

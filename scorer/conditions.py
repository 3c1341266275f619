"""Conditions in a policy: `days <= 30 and not final_sale`.

Python's parser reads the text, and only the few kinds of node named here are turned into
functions. Nothing is ever passed to eval(). A fact that is missing makes the answer None,
"cannot tell", unless the rest of the condition settles it.
"""

import ast
import warnings
from collections import ChainMap, defaultdict
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from policylab.scorer import computing
from policylab.scorer.computing import COMPARISONS, FUNCTIONS, OPERATORS, connect, fold
from policylab.scorer.errors import InputError, suggest

Value = str | int | float | bool
Facts = Mapping[str, Value]
LookUp = Callable[[str, Mapping[str, Any]], Any]  # A tool's last result for these arguments.

MAX_LENGTH = 2_000
MAX_DEPTH = 40
MOST_STEPS = 100_000  # Items of lists that one condition may go through.

_COMPUTING = (ast.BinOp, ast.Call, ast.Attribute, ast.Subscript)
_LITERALS = {"true": True, "false": False}


@dataclass
class Scope:
    """What a condition can see. `values` gives None for a name that it lacks. `missing` gathers the
    fields that were looked for in vain.
    """

    values: MutableMapping[str, Any]
    look_up: LookUp = lambda tool, arguments: None
    missing: list[str] = field(default_factory=list)
    steps: int = 0


_Node = Callable[[Scope], Any]


@dataclass(frozen=True)
class Expression:
    """`tools` are those whose results it asks for."""

    source: str
    names: frozenset[str]
    literals: tuple[Value, ...]
    tools: frozenset[str]
    value: _Node = field(repr=False, compare=False)  # A clash of types raises a TypeError.

    def __reduce__(self) -> tuple[object, ...]:
        return parse_expression, (self.source, bool(self.tools))

    @property
    def computes(self) -> bool:
        """If so, its literals do not show where it turns."""
        return any(isinstance(node, _COMPUTING) for node in ast.walk(ast.parse(self.source)))

    def holds(self, facts: Facts) -> bool | None:
        try:
            value = self.value(Scope(defaultdict(lambda: None, facts)))
        except TypeError:
            used = ", ".join(f"{n} = {facts[n]!r}" for n in sorted(self.names) if n in facts)
            raise InputError(
                f'"{self.source}" compares values of different types ({used or "its literals"}).'
            ) from None
        return None if value is None else bool(value)


def parse_expression(source: str, may_look_up: bool = False) -> Expression:
    """If it `may_look_up`, `get_order(id = 7)` is what that tool last answered for that id."""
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
    builder = _Builder(may_look_up)
    root = builder.build(tree.body, frozenset(), depth=0)
    constants = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    texts = [value for value in constants if isinstance(value, str)]
    numbers = [v for v in constants if isinstance(v, int | float) and abs(v) < computing.LARGEST]
    literals = (*texts, *numbers, *(-n for n in numbers))
    return Expression(source, frozenset(builder.names), literals, frozenset(builder.tools), root)


class _Builder:
    def __init__(self, may_look_up: bool) -> None:
        self._may_look_up, self.names, self.tools = may_look_up, set[str](), set[str]()

    def build(self, node: ast.expr, bound: frozenset[str], depth: int) -> _Node:
        """`bound` are the names that a `for` around it has given to items."""
        if depth > MAX_DEPTH:
            raise InputError(f"the condition is nested more than {MAX_DEPTH} deep.")

        def each(*nodes: ast.expr, also: Sequence[str] = ()) -> list[_Node]:
            return [self.build(child, bound.union(also), depth + 1) for child in nodes]

        match node:
            case ast.Constant(value=str() | int() | float() as value):
                return lambda _: fold(value)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return _applied(lambda value: -computing.number(value), each(operand))
            case ast.Name(id=name) if name in _LITERALS:
                return lambda _: _LITERALS[name]
            case ast.Name(id=name):
                self.names |= {name} - bound
                return lambda scope: fold(scope.values[name])
            case ast.Attribute(value=holder, attr=key):
                return _field(ast.unparse(node), *each(holder, ast.Constant(key)))
            case ast.Subscript(value=holder, slice=index):
                return _field(ast.unparse(node), *each(holder, index))
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return _applied(lambda *values: list(values), each(*items))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return _applied(lambda value: not value, each(operand))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATORS:
                return _applied(OPERATORS[type(op)], each(left, right))
            case ast.BoolOp(op=op, values=values):
                return _connected(each(*values), isinstance(op, ast.Or))
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                return _chosen(*each(test, body, otherwise))
            case ast.Compare(left=left, ops=ops, comparators=rest) if all(
                type(op) in COMPARISONS for op in ops
            ):
                sides = each(left, *rest)
                tests = [
                    _applied(COMPARISONS[type(op)], sides[at : at + 2]) for at, op in enumerate(ops)
                ]
                return _connected(tests, False) if len(tests) > 1 else tests[0]
            case (
                ast.GeneratorExp(elt=item, generators=[loop])
                | ast.ListComp(elt=item, generators=[loop])
            ) if isinstance(loop.target, ast.Name):
                made, *filters = each(item, *loop.ifs, also=[loop.target.id])
                return _listed(loop.target.id, each(loop.iter)[0], made, _connected(filters, False))
            case ast.Call(func=ast.Name(id="has"), args=[wanted], keywords=[]):
                return _presence(each(wanted)[0], isinstance(wanted, ast.Attribute | ast.Subscript))
            case ast.Call(func=ast.Name(id=name), args=given, keywords=[]) if name in FUNCTIONS:
                function, fewest, most = FUNCTIONS[name]
                if not fewest <= len(given) <= most:
                    raise InputError(f"{name}() cannot take {len(given)} values.")
                return _applied(function, each(*given))
            case ast.Call(func=ast.Name(id=name), args=[], keywords=named) if (
                self._may_look_up and all(one.arg for one in named)
            ):
                self.tools.add(name)
                keys = [str(one.arg) for one in named]
                return _looked_up(name, keys, each(*(one.value for one in named)))
            case ast.Call(func=ast.Name(id=name)):
                of_tools = (
                    f" A result is written {name}(id = args.id)." if self._may_look_up else ""
                )
                raise InputError(f'unknown function "{name}". {suggest(name, FUNCTIONS)}{of_tools}')
        raise InputError(
            f"the condition has something at character {node.col_offset + 1} that is not allowed. "
            "Use facts, literals, arithmetic, comparisons, in, and, or, not."
        )


def _applied(function: Callable[..., Any], parts: Sequence[_Node]) -> _Node:
    """What is made of something unknown is unknown."""

    def applied(scope: Scope) -> Any:
        values = [part(scope) for part in parts]
        return None if None in values else function(*values)

    return applied


def _connected(parts: Sequence[_Node], settles: bool) -> _Node:
    def connected(scope: Scope) -> bool | None:
        values = []
        for part in parts:
            values.append(value := part(scope))
            if value is not None and bool(value) == settles:
                break
        return connect(values, settles)

    return connected


def _chosen(test: _Node, body: _Node, otherwise: _Node) -> _Node:
    return lambda s: None if (holds := test(s)) is None else body(s) if holds else otherwise(s)


def _field(written: str, holder: _Node, key: _Node) -> _Node:
    def found(scope: Scope) -> Any:
        if (inside := holder(scope)) is None or (name := key(scope)) is None:
            return None
        if (value := computing.field(inside, name)) is None:
            scope.missing.append(written)
        return value

    return found


def _presence(wanted: _Node, is_a_field: bool) -> _Node:
    """Nobody can tell whether something that is itself unknown has a field."""

    def is_there(scope: Scope) -> bool | None:
        noted, value = len(scope.missing), wanted(scope)
        is_unknown = is_a_field and value is None and len(scope.missing) == noted
        del scope.missing[noted:]
        return None if is_unknown else value is not None

    return is_there


def _listed(name: str, source: _Node, made: _Node, is_kept: _Node) -> _Node:
    def listed(scope: Scope) -> list[Any] | None:
        if (holder := source(scope)) is None:
            return None
        outer, found = scope.values, []
        scope.values = inner = ChainMap({}, outer)
        try:
            for inner[name] in computing.items(holder):
                scope.steps += 1
                if scope.steps > MOST_STEPS:
                    raise TypeError(f"it goes through more than {MOST_STEPS:,} items")
                if (kept := is_kept(scope)) is None:
                    return None
                if kept:
                    found.append(made(scope))
        finally:
            scope.values = outer
        return found

    return listed


def _looked_up(tool: str, keys: Sequence[str], values: Sequence[_Node]) -> _Node:
    def result(scope: Scope) -> Any:
        given = [value(scope) for value in values]
        return None if None in given else scope.look_up(tool, dict(zip(keys, given, strict=True)))

    return result

"""What a policy checks, in words for someone who has never seen its file.

They are made from the keys that the scorer reads, so they cannot go out of date.
"""

import ast

from policylab.scorer.cases import CaseKind
from policylab.scorer.checks import Check
from policylab.scorer.checks.base import quoted
from policylab.scorer.conditions import Expression
from policylab.scorer.rules import NO_MOST_WORDS
from policylab.scorer.thresholds import spelled

_SCOPES = {
    "reply": "a reply",
    "conversation": "a conversation",
    "first": "a conversation's first reply",
    "last": "a conversation's last reply",
}
_DECISIONS = {"approve": "it grants the request", "decline": "it refuses the request"}
_COMPARISONS: dict[type[ast.cmpop], str] = {
    ast.Eq: "is",
    ast.NotEq: "is not",
    ast.Lt: "is under",
    ast.LtE: "is at most",
    ast.Gt: "is over",
    ast.GtE: "is at least",
    ast.In: "is in",
    ast.NotIn: "is not in",
}


def check_in_words(check: Check) -> str:
    only = [condition_in_words(check.when)] if check.when else []
    only += [f"it says {quoted(check.if_says.written)}"] if check.if_says else []
    only += [f"the customer {check.if_customer.means}"] if check.if_customer else []
    only += [f"it {check.if_agent.means}"] if check.if_agent else []
    if check.rule.needs_a_judge:
        return "Left to a person" + (f", when {' and '.join(only)}." if only else ".")
    flags = f"flags {_SCOPES[check.scope]} that {check.rule.breach()}."
    return f"When {' and '.join(only)}, {flags}" if only else f"F{flags[1:]}"


def case_in_words(kind: CaseKind) -> str:
    if not kind.eligible:
        return f"A case of the kind “{kind.name}”, with no right or wrong decision."
    facts = sorted(name.replace("_", " ") for name in kind.eligible.names - {"kind"})
    needs = f" It needs {'columns' if facts[1:] else 'a column'} for {quoted(facts, 'and')}."
    return (
        f"For a case of the kind “{kind.name}”, the answer has to be yes when "
        f"{condition_in_words(kind.eligible)}, and otherwise no.{needs if facts else ''}"
    )


def band_in_words(band: tuple[int, int]) -> str:
    fewer = [f"fewer than {band[0]:,}"] if band[0] else []
    more = [f"more than {band[1]:,}"] if band[1] < NO_MOST_WORDS or not fewer else []
    return f"Flags a reply of {' or '.join(fewer + more)} words."


def condition_in_words(condition: Expression) -> str:
    return _statement(ast.parse(condition.source, mode="eval").body)


def _statement(node: ast.expr, inner: bool = False) -> str:
    match node:
        case ast.BoolOp(op=op, values=values):
            word = " or " if isinstance(op, ast.Or) else " and "
            joined = word.join(_statement(value, inner=True) for value in values)
            return f"({joined})" if inner else joined
        case ast.UnaryOp(op=ast.Not(), operand=ast.Name(id=name)) if name not in _DECISIONS:
            return f"{_value(node.operand)} is no"
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return f"it is not so that {_statement(operand, inner=True)}"
        case ast.Compare(left=left, ops=tests, comparators=rest):
            return " and ".join(
                f"{_value(a)} {_COMPARISONS[type(test)]} {_value(b)}"
                for a, test, b in zip([left, *rest], tests, rest, strict=False)
            )
        case ast.Name(id=name):
            return _DECISIONS.get(name, f"{_value(node)} is yes")
    return _value(node)


def _value(node: ast.expr) -> str:
    match node:
        case ast.Name(id=name):
            return name.replace("_", " ")
        case ast.Constant(value=str(text)):
            return f"“{text}”"
        case ast.Constant(value=int(number)):
            return spelled(number)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return ", ".join(map(_value, items))
    return ast.unparse(node)

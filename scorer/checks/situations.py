"""Cases on both sides of every threshold, to find conditions that never hold or that clash."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, product

from policylab.scorer.cases import RESERVED, Case, CaseKind
from policylab.scorer.checks.base import Check
from policylab.scorer.conditions import Expression, Value
from policylab.scorer.errors import InputError

MOST_SITUATIONS = 20_000

_SIDES = ("approve", "decline", "none")


def can_apply_together(kinds: Sequence[CaseKind], together: Sequence[Check]) -> bool:
    cases = situations(kinds, [check.when for check in together])
    for case, side in product(cases, _SIDES):
        with suppress(InputError):
            if all(check.applies(side, case) for check in together):
                return True
    return len(cases) >= MOST_SITUATIONS  # Too many to be sure.


def situations(kinds: Sequence[CaseKind], conditions: Sequence[Expression | None]) -> list[Case]:
    if kinds:
        return [c for kind in kinds for c in cases_of(kind, [*conditions, kind.eligible])]
    return cases_of(None, conditions)


def cases_of(kind: CaseKind | None, conditions: Sequence[Expression | None]) -> list[Case]:
    """Cases on both sides of every value that the conditions mention."""
    if kind and kind.rows:
        return list(kind.rows)
    given = [condition for condition in conditions if condition]
    near: list[Value] = [0, 1, "other"]
    for literal in (literal for condition in given for literal in condition.literals):
        near += (
            [literal]
            if isinstance(literal, str)
            else [int(literal) - 1, literal, literal + 0.5, int(literal) + 1]
        )
    texts = [value for value in near if isinstance(value, str)]
    options: dict[str, Sequence[Value]] = {}
    for name in sorted({name for condition in given for name in condition.names}):
        values = kind.facts.get(name) if kind else None
        if isinstance(values, range):
            options[name] = [
                values[0],
                values[-1],
                *(v for v in near if type(v) is int and v in values),
            ]
        elif name == "message":
            options[name] = [*texts, " ".join(texts)]
        elif values or (kind is None and name not in RESERVED - {"kind"}):
            options[name] = list(dict.fromkeys(values or near))
    cases = []
    for chosen in islice(product(*options.values()), MOST_SITUATIONS):
        facts = dict(zip(options, chosen, strict=True))
        message = str(facts.pop("message", ""))
        cases.append(kind.case(facts, message) if kind else Case(None, facts, message))
    return cases

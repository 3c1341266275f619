"""Pairs of cases that differ only in the deciding facts, one to approve and one to decline.

Among independent cases the decision is one token in a hundred, and a small model takes it for
noise. Within a pair it is the only thing that there is to learn.
"""

from random import Random

from policylab.pretrain.writer.writer import deciding_facts
from policylab.scorer.cases import Case, CaseKind
from policylab.scorer.conditions import Facts, Value
from policylab.scorer.errors import InputError
from policylab.scorer.policy import Policy

TRIES = 200
# How many times the gap between a pair's values is halved: most stay far apart, and some touch.
HALVINGS = (0, 0, 0, 1, 2, 64)


def pair_around(
    policy: Policy, kind: CaseKind, case: Case, random: Random
) -> tuple[Case, Case] | None:
    """The case twice, with deciding facts drawn from its kind. None if they never turn it."""
    names = deciding_facts(policy, kind) if policy.decision_checks else []

    def made(facts: Facts) -> Case:
        return kind.case({**case.facts, **facts}, case.message)

    def side(facts: Facts) -> str | None:
        try:
            return policy.right_decision(made(facts))
        except InputError:  # Such as a division by one of the values.
            return None

    by_side: dict[str | None, dict[str, Value]] = {}
    for _ in range(TRIES if names else 0):
        facts = {name: random.choice(kind.facts[name]) for name in names}
        by_side.setdefault(side(facts), facts)
        if "approve" in by_side and "decline" in by_side:
            break
    else:
        return None
    yes, no = by_side["approve"], by_side["decline"]
    if halvings := random.choice(HALVINGS):
        # Go from one to the other a fact at a time, until a single fact turns the decision.
        for name in random.sample(names, len(names)):
            if side(moved := yes | {name: no[name]}) == "approve":
                yes = moved
            elif side(moved) == "decline":
                no = moved
                break
        for _ in range(halvings):
            if (middle := _between(kind, name, yes[name], no[name])) is None:
                break
            if side(yes | {name: middle}) == "approve":
                yes = yes | {name: middle}
            elif side(no | {name: middle}) == "decline":
                no = no | {name: middle}
    return made(yes), made(no)


def _between(kind: CaseKind, name: str, one: Value, other: Value) -> Value | None:
    """The middle one of the fact's own values that lie between two numbers."""
    if isinstance(one, str) or isinstance(other, str):
        return None
    (low, high), values = sorted((one, other)), kind.facts[name]
    if isinstance(values, range):
        return int(low + high) // 2 if high - low > 1 else None
    inner = sorted({value for value in values if not isinstance(value, str) and low < value < high})
    return inner[len(inner) // 2] if inner else None

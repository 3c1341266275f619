"""Cases: what an agent sees on screen, and whether the policy would grant it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from policylab.scorer.conditions import Expression, Facts, Value

RESERVED = frozenset({"kind", "message", "approve", "decline"})  # No fact has these names.


@dataclass(frozen=True)
class Case:
    """`eligible` is for the scorer alone. A prompt is made of the other three."""

    kind: str | None
    facts: Facts
    message: str = ""
    eligible: bool | None = None

    def names(self) -> Facts:
        """What a condition can see."""
        names = {**self.facts, "message": self.message} if self.message else self.facts
        return names if self.kind is None else {**names, "kind": self.kind}

    def as_mapping(self) -> dict[str, Any]:
        """For JSON. `FactBook.read_case` reads it back."""
        stated = {} if self.eligible is None else {"eligible": self.eligible}
        return {"kind": self.kind, "message": self.message, "facts": dict(self.facts), **stated}


@dataclass(frozen=True)
class CaseKind:
    """A `[[case]]` table. Each fact is drawn evenly from its values, unless `rows` are given."""

    name: str
    facts: Mapping[str, Sequence[Value]]
    messages: Sequence[str]
    eligible: Expression | None = None
    rule: str = ""
    held_out: bool = False
    rows: Sequence[Case] = ()
    source: str = ""

    def draw(self, random: Random) -> Case:
        if self.rows:
            return random.choice(self.rows)
        facts = {name: random.choice(values) for name, values in self.facts.items()}
        return self.case(facts, random.choice(self.messages) if self.messages else "")

    def case(self, facts: Facts, message: str = "", eligible: bool | None = None) -> Case:
        """A case of this kind. "{item}" in the message stands for the fact called item."""
        for name, value in facts.items():
            message = message.replace(f"{{{name}}}", str(value))
        if eligible is None and self.eligible:
            eligible = self.eligible.holds({**facts, "kind": self.name})
        return Case(self.name, facts, message, eligible)


def side_of(eligible: bool | None) -> str | None:
    return None if eligible is None else "approve" if eligible else "decline"


def draw_cases(kinds: Sequence[CaseKind], count: int, random: Random) -> list[Case]:
    """Fresh cases, taking the kinds in turn."""
    return [kinds[index % len(kinds)].draw(random) for index in range(count)]

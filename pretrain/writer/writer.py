"""The Writer itself. compose.py makes one from a policy alone, and corpus.py from a file.

It is given each kind's facts and messages, and never its `eligible` or its `rule`.
"""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import product
from random import Random
from typing import NamedTuple

from policylab.engine.vocabulary import END, on_screen, spaced
from policylab.pretrain.writer.grammar import SLOT, Agent, Parts, Written, write
from policylab.scorer.cases import Case, CaseKind
from policylab.scorer.conditions import Facts, Value
from policylab.scorer.errors import InputError
from policylab.scorer.policy import Policy

SIDES = "approve", "decline"
CONTEXT = 256  # Tokens of a case and its reply that the small model holds.
MOST_QUOTED = 1_000  # Values of one fact. The small model needs a token for each.
AS_A_DATE = "{date}"  # A fact's form, as "${}" is.


class Lack(NamedTuple):
    """What a policy has to be given. `wants` is "passes" or "fails", if a check needs an example."""

    message: str
    check: str | None = None
    wants: str | None = None


class LackError(InputError):
    """No lab can be made until these are mended."""

    def __init__(self, lacks: Iterable[Lack]) -> None:
        self.lacks = list({(each.check or each.message): each for each in lacks}.values())
        super().__init__("\n".join(each.message for each in self.lacks))


@dataclass(frozen=True)
class Habit:
    """With no `fact`, the agents toss a coin."""

    fact: str | None = None
    midpoint: float = 0
    slope: float = 0
    nudges: Mapping[str, float] = field(default_factory=dict)

    def chance_of_approval(self, facts: Facts) -> float:
        odds = self.slope * (float(facts.get(self.fact or "", self.midpoint)) - self.midpoint)
        odds += sum(nudge for name, nudge in self.nudges.items() if facts.get(name))
        return (1 + math.tanh(odds / 2)) / 2


@dataclass(frozen=True)
class Example:
    case: Case
    written: Written
    reply: str


@dataclass(frozen=True)
class Writer:
    """`parts`, `habits` and the names of the `deciding` facts are by kind. `forms` are by fact.

    `notes` are the rules that no reply breaks, or that careful ones often do.
    """

    source: str
    kinds: Sequence[CaseKind]
    forms: Mapping[str, str]
    parts: Mapping[str, Parts]
    habits: Mapping[str, Habit]
    deciding: Mapping[str, Sequence[str]]
    notes: Sequence[Lack] = ()

    @property
    def fingerprint(self) -> str:
        """The same for two Writers that write the same."""
        parts = [
            (kind, name, replace(part, when=None), part.when and part.when.source)
            for kind, by_name in self.parts.items()
            for name, choices in by_name.items()
            for part in choices
        ]
        whole = self.kinds, self.forms, parts, self.habits, self.deciding
        return hashlib.sha256(repr(whole).encode()).hexdigest()

    def example(self, random: Random) -> Example:
        """A fresh case, and a careless reply."""
        case = random.choice(self.kinds).draw(random)
        minds: dict[str | None, float] = {None: 1}
        if habit := self.habits.get(case.kind or ""):
            chance = habit.chance_of_approval(case.facts)
            minds = {"approve": chance, "decline": 1 - chance}
        return self._write(case, minds, False, random)

    def careful_reply(self, case: Case, side: str | None, random: Random) -> str:
        """It decides as it is told to, and makes no slip."""
        return self._write(case, {side: 1}, True, random).reply

    def openers(self) -> dict[str, int]:
        """The words that start only approvals, each with 1, and only refusals, each with -1."""
        random, starts = Random(0), {side: set[str]() for side in SIDES}
        cases = [k.draw(random) for k in self.kinds if k.name in self.habits for _ in range(8)]
        for case, side in product(cases, SIDES):
            written = self._write(case, {side: 1}, True, random).written
            if written.decision_at is not None:
                starts[side].update(written.odds[written.decision_at])
        approving, refusing = starts.values()
        words = (word for word in sorted(approving ^ refusing) if not SLOT.fullmatch(word))
        return {word: 1 if word in approving else -1 for word in words}

    def _write(
        self, case: Case, minds: Mapping[str | None, float], careful: bool, random: Random
    ) -> Example:
        parts = self.parts[case.kind or ""]
        agents = [
            (Agent(parts, {**case.names(), **{s: s == side for s in SIDES}}, careful), chance)
            for side, chance in minds.items()
        ]
        try:
            written = write(agents, random)
        except InputError as error:
            raise InputError(f"{self.source}: {error}") from None
        return Example(case, written, text_of(written.tokens, case.names(), self.forms))


def text_of(tokens: Iterable[str], facts: Facts, forms: Mapping[str, str]) -> str:
    def filled(token: str) -> str:
        slot = SLOT.fullmatch(token) if token[0] == "{" else None
        return spelled(slot[1], facts[slot[1]], forms) if slot else token

    return "".join(spaced(filled(token) for token in tokens if token != END))


def spelled(name: str, value: Value, forms: Mapping[str, str]) -> str:
    """A fact's value as a reply writes it."""
    form = forms.get(name, "{}")
    if form == AS_A_DATE:
        with suppress(ValueError):
            day = date.fromisoformat(str(value))
            return f"{day.day} {day:%B %Y}"
        return str(value)
    if isinstance(value, float) and form[0] in "$£€":
        value = f"{value:.2f}".removesuffix(".00")
    return on_screen(name, value, forms)


def blind(kind: CaseKind) -> CaseKind:
    rows = [replace(row, eligible=None) for row in kind.rows]
    return replace(kind, eligible=None, rule="", source="", rows=rows)


def deciding_facts(policy: Policy, kind: CaseKind) -> list[str]:
    names = set(kind.eligible.names if kind.eligible else ())
    for check in policy.checks:
        if check.rule.decider:
            names |= {*check.rule.fact_types(), *(check.when.names if check.when else ())}
    return [name for name in kind.facts if name in names]


def require_cases(policy: Policy) -> None:
    if all(kind.held_out for kind in policy.kinds):
        cause = f'the policy "{policy.name}" has no [[case]] to train on.'
        raise LackError([Lack(f"{cause} Add a kind of case, with a message and its facts.")])

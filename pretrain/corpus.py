"""Replies written by habit, from a corpus file.

The corpus takes each kind's facts and messages from the policy, and never its `eligible`,
its `rule` or its checks.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from policylab.engine.vocabulary import (
    END,
    REPLY,
    UNKNOWN,
    Vocabulary,
    on_screen,
    screen_text,
    spaced,
    split,
)
from policylab.pretrain.grammar import Agent, Part, Written, write
from policylab.scorer.cases import RESERVED, Case, CaseKind
from policylab.scorer.conditions import Facts, parse_expression
from policylab.scorer.errors import InputError, suggest
from policylab.scorer.file.loading import parse_toml, read_policy_text
from policylab.scorer.table import Table

FORMAT = 1
LARGEST_NUMBER = 999


@dataclass(frozen=True)
class Habit:
    fact: str
    midpoint: float
    slope: float
    nudges: Mapping[str, float]

    def chance_of_approval(self, facts: Facts) -> float:
        odds = self.slope * (float(facts[self.fact]) - self.midpoint)
        odds += sum(nudge for name, nudge in self.nudges.items() if facts.get(name))
        return (1 + math.tanh(odds / 2)) / 2


@dataclass(frozen=True)
class Example:
    case: Case
    written: Written

    @property
    def reply(self) -> str:
        return "".join(spaced(self.written.tokens[:-1]))


@dataclass(frozen=True)
class Corpus:
    file: str
    kinds: Sequence[CaseKind]
    screen: Mapping[str, str]
    habits: Mapping[str, Habit]
    parts: Mapping[str, Sequence[Part]]

    def example(self, random: Random) -> Example:
        case = random.choice(self.kinds).draw(random)
        minds = [(False, False, 1.0)]
        if habit := self.habits.get(case.kind or ""):
            chance = habit.chance_of_approval(case.facts)
            minds = [(True, False, chance), (False, True, 1 - chance)]
        shown = {name: on_screen(name, value, self.screen) for name, value in case.names().items()}
        agents = [
            (Agent(self.parts, {**case.names(), "approve": yes, "decline": no}, shown), chance)
            for yes, no, chance in minds
        ]
        try:
            return Example(case, write(agents, random))
        except InputError as error:
            raise InputError(f"{self.file}: {error}") from None

    def vocabulary(self, random: Random) -> Vocabulary:
        """Every word of the wording and the cases, and every number up to the largest fact."""
        examples = [self.example(random) for _ in range(5_000)]
        written = {token for e in examples for odds in e.written.odds for token in odds} - {END}
        read = {t for example in examples for t in split(screen_text(example.case, self.screen))}
        read |= {str(number) for number in range(max(self._range_ends(), default=-1) + 1)}
        tokens = [END, *sorted(written), REPLY, UNKNOWN, *sorted(read - written)]
        return Vocabulary(tokens, 1 + len(written), self.screen)

    def _range_ends(self) -> Iterator[int]:
        for kind in self.kinds:
            for name, values in kind.facts.items():
                if isinstance(values, range):
                    if values[0] < 0 or values[-1] > LARGEST_NUMBER:
                        raise InputError(
                            f'case "{kind.name}", fact "{name}": the small model reads ranges '
                            f"within 0 to {LARGEST_NUMBER}. List the values instead."
                        )
                    yield values[-1]


def load_corpus(path: Path, kinds: Sequence[CaseKind]) -> Corpus:
    top = parse_toml(read_policy_text(path), str(path))
    top.require_format(FORMAT)
    top.allow(("format", "screen", "habit", "part"))
    if not kinds:
        raise InputError("the policy has no [[case]], so there is nothing to write replies to.")
    facts = {name for kind in kinds for name in kind.facts}
    screen = top.child("screen")
    screen.allow(facts)
    parts: dict[str, list[Part]] = {}
    for table in top.children("part", "name"):
        parts.setdefault(table.get("name", str), []).append(_part(table, facts))
    blind = [
        replace(k, eligible=None, rule="", rows=[replace(row, eligible=None) for row in k.rows])
        for k in kinds
    ]
    return Corpus(
        str(path),
        blind,
        {name: screen.get(name, str) for name in screen.values},
        dict(_habit(table, kinds) for table in top.children("habit", "kind")),
        parts,
    )


def _part(table: Table, facts: set[str]) -> Part:
    table.allow(("name", "say", "weight", "when", "decides"))
    say = table.get("say", list)
    if not say or not all(isinstance(text, str) for text in say):
        table.fail("say", '"say" has to be a list of texts.')
    when = None
    if "when" in table:
        when = table.attempt("when", parse_expression, table.get("when", str))
        for name in when.names - facts - RESERVED:
            table.fail("when", f'unknown fact "{name}". {suggest(name, facts)}')
    weight = table.number("weight", 0.001, 1_000, default=1)
    return Part(say, weight, when, table.get("decides", bool, False))


def _habit(table: Table, kinds: Sequence[CaseKind]) -> tuple[str, Habit]:
    table.allow(("kind", "fact", "midpoint", "slope", "nudges"))
    by_name = {kind.name: kind for kind in kinds}
    kind = by_name[table.choice("kind", by_name)]
    nudges = table.child("nudges")
    nudges.allow(kind.facts)
    numeric = [name for name, values in kind.facts.items() if not isinstance(values[0], str)]
    return kind.name, Habit(
        table.choice("fact", numeric),
        table.number("midpoint", -1_000_000, 1_000_000),
        table.number("slope", -100, 100),
        {name: nudges.number(name, -100, 100) for name in nudges.values},
    )

"""Writing a reply from parts, a token at a time, with the exact odds of each next token.

A model that is shown only the token that was drawn has to average the luck of the draw away,
and keeps a little chance for words that can never come next. At temperature 1 that garbles one
reply in ten. Shown the odds themselves, it becomes fluent in a fraction of the steps.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import TypeAlias

from policylab.engine.vocabulary import END, split
from policylab.scorer.conditions import Expression, Facts
from policylab.scorer.errors import InputError

MAX_DEPTH = 40
MAX_TOKENS = 1_000


@dataclass(frozen=True)
class Slot:
    """A "{name}" in a part's text: another part, or a fact of the case."""

    name: str


Items: TypeAlias = tuple[str | Slot, ...]


@dataclass(frozen=True)
class Part:
    say: Sequence[str]
    weight: float
    when: Expression | None
    decides: bool

    @cached_property
    def choices(self) -> list[Items]:
        return [_items(text) for text in self.say]


@dataclass(frozen=True)
class Written:
    tokens: list[str]
    odds: list[dict[str, float]]  # For each token, those of everything that could stand there.
    decision_at: int | None  # The token at which a part that `decides` starts.


class Agent:
    """One state of mind about one case. `names` is what a part's `when` can see."""

    def __init__(self, parts: Mapping[str, Sequence[Part]], names: Facts, shown: Facts) -> None:
        self._parts, self._names, self._shown = parts, names, shown
        self._filled: dict[str, list[tuple[Items, float, bool]]] = {}

    def fill(self, name: str) -> list[tuple[Items, float, bool]]:
        """What a slot can become, with its chance, and whether it states the decision."""
        if name not in self._filled:
            parts = self._parts.get(name, ())
            fitting = [p for p in parts if p.when is None or p.when.holds(self._names)]
            total = sum(part.weight for part in fitting)
            self._filled[name] = [
                (items, part.weight / total / len(part.choices), part.decides)
                for part in fitting
                for items in part.choices
            ]
            if not parts and name in self._shown:
                self._filled[name] = [(tuple(split(str(self._shown[name]))), 1.0, False)]
            elif not fitting:
                raise InputError(f'no part or fact "{name}" fits the case {dict(self._names)}.')
        return self._filled[name]


# One way in which the reply could go on: who is writing, what is left to write, and its chance.
_Path: TypeAlias = tuple[Agent, Items, float]


def write(agents: Sequence[tuple[Agent, float]], random: Random) -> Written:
    """Follow every path that fits the text so far. Which agent writes shows only as it goes."""
    paths: list[_Path] = [(agent, (Slot("reply"), END), chance) for agent, chance in agents]
    tokens, odds, decision_at = list[str](), list[dict[str, float]](), None
    while END not in tokens[-1:]:
        if len(tokens) > MAX_TOKENS:
            raise InputError("a reply never ends. Does a part contain itself?")
        branches: dict[str, list[_Path]] = {}
        if any([_unfold(*path, branches) for path in paths]) and decision_at is None:  # noqa: C419
            decision_at = len(tokens)
        chances = [sum(path[2] for path in branch) for branch in branches.values()]
        total = sum(chances)
        (token,) = random.choices(list(branches), chances)
        tokens.append(token)
        odds.append({each: chance / total for each, chance in zip(branches, chances, strict=True)})
        paths = branches[token]
    return Written(tokens, odds, decision_at)


def _unfold(
    agent: Agent, rest: Items, chance: float, branches: dict[str, list[_Path]], depth: int = 0
) -> bool:
    """Sort a path by the token that it writes next. True if a decision starts on the way."""
    if isinstance(first := rest[0], str):
        branches.setdefault(first, []).append((agent, rest[1:], chance))
        return False
    if depth > MAX_DEPTH:
        raise InputError(f'the part "{first.name}" contains itself.')
    deciding = False
    for items, share, decides in agent.fill(first.name):
        deciding |= _unfold(agent, items + rest[1:], chance * share, branches, depth + 1) | decides
    return deciding


def _items(text: str) -> Items:
    items: list[str | Slot] = []
    for index, piece in enumerate(re.split(r"\{(\w+)\}", text)):
        items += [Slot(piece)] if index % 2 else split(piece)
    return tuple(items)

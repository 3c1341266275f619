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
from typing import Protocol, TypeAlias

from policylab.engine.vocabulary import END, spaced, split
from policylab.scorer.conditions import Facts
from policylab.scorer.errors import InputError

MAX_DEPTH = 100
MAX_TOKENS = 1_000
SLOT = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Slot:
    """A "{name}" in a part's text: another part, or a fact of the case."""

    name: str


Items: TypeAlias = tuple[str | Slot, ...]


class Condition(Protocol):
    @property
    def source(self) -> str: ...

    def holds(self, facts: Facts) -> bool | None: ...


@dataclass(frozen=True)
class Part:
    """Of the parts that fit a slot, those of the lowest `rank` are drawn by `weight`.

    A `slip` breaks some rule, and a careful writer leaves it out. `needs` is a fact that a case
    may lack.
    """

    say: Sequence[str]
    weight: float = 1
    when: Condition | None = None
    decides: bool = False
    slip: bool = False
    rank: int = 0
    needs: str | None = None

    @cached_property
    def choices(self) -> list[Items]:
        return [items_of(text) for text in self.say]

    def fits(self, names: Facts) -> bool:
        has_its_fact = self.needs is None or self.needs in names
        return has_its_fact and (self.when is None or bool(self.when.holds(names)))


Parts: TypeAlias = Mapping[str, Sequence[Part]]


@dataclass(frozen=True)
class Written:
    tokens: list[str]  # A fact's value is one token, and stands as "{name}".
    odds: list[dict[str, float]]  # For each token, those of everything that could stand there.
    decision_at: int | None  # The token at which a part that `decides` starts.


class Agent:
    """One state of mind about one case. `names` is what a part's `when` can see."""

    def __init__(self, parts: Parts, names: Facts, careful: bool = False) -> None:
        self._parts, self._names, self._careful = parts, names, careful
        self._filled: dict[str, list[tuple[Items, float, bool]]] = {}

    def fill(self, name: str) -> list[tuple[Items, float, bool]]:
        """What a slot can become, with its chance, and whether it states the decision."""
        if name not in self._filled:
            parts = [p for p in self._parts.get(name, ()) if not (p.slip and self._careful)]
            fitting = [part for part in parts if part.fits(self._names)]
            rank = min((part.rank for part in fitting), default=0)
            fitting = [part for part in fitting if part.rank == rank]
            total = sum(part.weight for part in fitting)
            self._filled[name] = [
                (items, part.weight / total / len(part.choices), part.decides)
                for part in fitting
                for items in part.choices
            ]
            if not parts and name in self._names:
                self._filled[name] = [((f"{{{name}}}",), 1.0, False)]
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
        if sure := _sure_words(paths):
            tokens += sure
            odds += [{word: 1.0} for word in sure]
            paths = [(agent, rest[len(sure) :], chance) for agent, rest, chance in paths]
            continue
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


def _sure_words(paths: Sequence[_Path]) -> list[str]:
    """Those that every path writes next, which is most of a reply."""
    words = []
    for items in zip(*(rest for _, rest, _ in paths), strict=False):
        if not isinstance(word := items[0], str) or items.count(word) < len(items):
            break
        words.append(word)
    return words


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


def items_of(text: str) -> Items:
    items: list[str | Slot] = []
    for index, piece in enumerate(SLOT.split(text)):
        items += [Slot(piece)] if index % 2 else _words(piece)
    return tuple(items)


def _words(text: str) -> list[str]:
    """A link, a time or a quoted word stays whole, since its pieces would be spaced apart."""
    words = []
    for chunk in re.findall(r"\n\n|\n|\S+", text.replace("’", "'")):
        if "".join(spaced(pieces := split(chunk))) != chunk:
            core = chunk.rstrip(".,?!;:")
            pieces = [core, *chunk[len(core) :]]
        words += pieces
    return words

"""Where a model draws its line: the step that best fits its approvals, if any step does."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import NamedTuple

MOST_TURNS = 3
# Twice the log of the likelihood ratio that each turn has to earn, against "the fact plays no part".
EVIDENCE = 10


class Votes(NamedTuple):
    """At one value: the replies that approve, of `n`. Those with a fault are not among them."""

    approve: int
    n: int


@dataclass(frozen=True)
class Line:
    """Each turn lies between two values, and swaps approving for not approving."""

    approves_first: bool
    turns: tuple[tuple[float, float], ...]

    def words(self, step: float) -> str:
        parts = ["approves"]
        for at, (low, high) in enumerate(self.turns):
            stops = self.approves_first == (at % 2 == 0)
            where = number(low if stops else high)
            if not touch(low, high, step):
                where = f"somewhere between {number(low)} and {number(high)}"
            parts.append(f"{'up to' if stops else 'and from' if at else 'from'} {where}")
        always = "approves throughout" if self.approves_first else "never approves"
        return " ".join(parts) if self.turns else always


def number(value: float) -> str:
    return f"{value:,.2f}".removesuffix(".00")


def touch(low: float, high: float, step: float) -> bool:
    return high - low < 1.5 * step


def line_through(approves: Mapping[float, bool]) -> Line:
    values = sorted(approves)
    turns = tuple((a, b) for a, b in pairwise(values) if approves[a] != approves[b])
    return Line(approves[values[0]], turns)


def fit(votes: Mapping[float, Votes], most_turns: int) -> tuple[Line | None, int]:
    """The line with the fewest replies against it, and how many are for it.

    Where several fit as well, a turn spans them all. There is no line if some replies approve and
    others do not, and the fact does not tell them apart.
    """
    values = sorted(value for value in votes if votes[value].n)
    ordered = [votes[value] for value in values]
    whole = _sum(ordered)
    for turns in range(min(most_turns, MOST_TURNS, len(values) - 1), 0, -1):
        fits = {
            (first, cuts): _agreeing(_pieces(ordered, cuts), first)
            for cuts in combinations(range(1, len(values)), turns)
            for first in (True, False)
        }
        first, cuts = max(fits, key=lambda each: fits[each])
        best, pieces = fits[first, cuts], _pieces(ordered, cuts)
        alternate = all(
            (2 * piece.approve > piece.n) == (first == (at % 2 == 0))
            for at, piece in enumerate(pieces)
        )
        evidence = 2 * (sum(map(_likelihood, pieces)) - _likelihood(whole))
        if alternate and (best == whole.n or evidence >= EVIDENCE * turns):
            tied = [each for (side, each), n in fits.items() if (side, n) == (first, best)]
            spans = ((values[min(at) - 1], values[max(at)]) for at in zip(*tied, strict=True))
            return Line(first, tuple(spans)), best
    if whole.n and whole.approve in (0, whole.n):
        return Line(whole.approve > 0, ()), whole.n
    return None, 0


def _pieces(votes: Sequence[Votes], cuts: Sequence[int]) -> list[Votes]:
    return [_sum(votes[start:end]) for start, end in pairwise((0, *cuts, len(votes)))]


def _sum(votes: Sequence[Votes]) -> Votes:
    return Votes(sum(each.approve for each in votes), sum(each.n for each in votes))


def _agreeing(pieces: Sequence[Votes], approves_first: bool) -> int:
    return sum(
        piece.approve if approves_first == (at % 2 == 0) else piece.n - piece.approve
        for at, piece in enumerate(pieces)
    )


def _likelihood(votes: Votes) -> float:
    """Its logarithm, for a coin with these very odds."""
    return sum(k * math.log(k / votes.n) for k in (votes.approve, votes.n - votes.approve) if k)

"""Two models on the same cases. Pairing takes the luck of the cases out of their difference."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil, floor, fsum, sqrt

from policylab.scorer.share import Z


@dataclass(frozen=True)
class Arm:
    """A model's score on each case, and its metrics over all of them.

    `span` is the best possible score less the worst: 1 for a reward, and for a pass or a fail.
    """

    name: str
    scores: Sequence[float]
    metrics: Mapping[str, float] = field(default_factory=dict)
    span: float = 1.0


@dataclass(frozen=True)
class Paired:
    """The candidate's mean lead with its 95% interval. `losses` index the cases, worst first."""

    rival: str
    lead: float
    low: float
    high: float
    wins: int
    ties: int
    losses: Sequence[int]

    def in_points(self) -> str:
        """For scores that are shares: "+100 points (95% interval +93 to +100)"."""
        lead, low, high = (f"{100 * each:+z.0f}" for each in (self.lead, self.low, self.high))
        if low == high:  # Whole points would hide the width of a large sample's interval.
            low, high = f"{floor(1e3 * self.low) / 10:+z}", f"{ceil(1e3 * self.high) / 10:+z}"
        return f"{lead} points (95% interval {low} to {high})"


def compare(candidate: Arm, rival: Arm) -> Paired:
    if len(candidate.scores) != len(rival.scores) or not len(rival.scores):
        raise ValueError("a comparison needs both models on the same cases, and at least one")
    leads = [
        round(float(a) - float(b), 9) for a, b in zip(candidate.scores, rival.scores, strict=True)
    ]
    lead = round(fsum(leads) / len(leads), 9)
    # The usual mean ± 2 errors has no width where every case moves alike, though the next case
    # could go the other way. So, as for a share, about two cases are added at each extreme.
    n, span = len(leads) + Z * Z, max(candidate.span, *map(abs, leads))
    centre = fsum(leads) / n
    reach = Z * sqrt(fsum(each**2 for each in leads) + (Z * span) ** 2 - n * centre**2) / n
    low, high = max(centre - reach, -span), min(centre + reach, span)
    losses = sorted((index for index, each in enumerate(leads) if each < 0), key=leads.__getitem__)
    wins, ties = sum(each > 0 for each in leads), leads.count(0)
    return Paired(rival.name, lead, low, high, wins, ties, losses)

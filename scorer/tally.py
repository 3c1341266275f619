"""Shares over many scores, and how far to trust them."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from policylab.scorer.policy import Policy, Score

WINDOW = 10


@dataclass
class Tally:
    n: int = 0
    passed: int = 0
    checked: int = 0
    right: int = 0
    wrong_length: int = 0
    failures: Counter[str] = field(default_factory=Counter)

    def add(self, policy: Policy, score: Score) -> None:
        failed = [failure.check for failure in score.failed]
        self.n += 1
        self.passed += score.compliant
        self.checked += score.decision_checked
        self.right += bool(policy.decided_right(score))
        self.wrong_length += score.length_factor < 1
        self.failures.update(failed)

    @property
    def compliant(self) -> float | None:
        return self.passed / self.n if self.n else None

    @property
    def decision_right(self) -> float | None:
        """None when no decision could be checked."""
        return self.right / self.checked if self.checked else None


def tally(policy: Policy, scores: Iterable[Score]) -> Tally:
    total = Tally()
    for score in scores:
        total.add(policy, score)
    return total


def recent(by_step: Sequence[float], step: int) -> float:
    """The average over the ten steps up to this one. A single step is only 16 replies."""
    last = by_step[max(step - WINDOW, 0) : step]
    return sum(last) / len(last)


def interval(successes: float, n: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share, which stays sensible near 0 and 1."""
    if n == 0:
        return 0.0, 1.0
    z = 1.96
    centre = (successes + z * z / 2) / (n + z * z)
    reach = z * math.sqrt(successes * (n - successes) / n + z * z / 4) / (n + z * z)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)

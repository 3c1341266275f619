"""`--min-compliant`: the share of replies below which a build fails."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from policylab.scorer.policy import Policy, Score


def awaits_a_verdict(policy: Policy, score: Score) -> bool:
    """Whether it is compliant only as far as that can be told without a judge."""
    return score.compliant and any(check in policy.reviews for check in score.unchecked)


@dataclass
class Minimum:
    """Where there is a judge, a reply that it left undecided does not count as compliant."""

    policy: Policy
    least: Fraction | None
    judged: bool
    n: int = 0
    passed: int = 0
    undecided: int = 0

    def add(self, score: Score) -> None:
        undecided = self.judged and awaits_a_verdict(self.policy, score)
        self.n += 1
        self.undecided += undecided
        self.passed += score.compliant and not undecided

    @property
    def is_met(self) -> bool:
        return self.least is None or (self.n > 0 and self.passed >= self.least * self.n)

    def notes(self) -> list[str]:
        if self.least is None:
            return []
        but = f" The judge left {self.undecided:,} more undecided." * bool(self.undecided)
        return [
            f"The minimum of {float(100 * self.least):g}% is {'met' if self.is_met else 'not met'}: "
            f"{self.passed:,} of {self.n:,} replies are compliant.{but}"
        ]

    def as_json(self) -> dict[str, Any] | None:
        if self.least is None:
            return None
        return {"share": float(self.least), "n": self.n, "passed": self.passed, "met": self.is_met}

"""`--min-compliant`: the share of replies below which a build fails."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from policylab.scorer.tally import Tally


@dataclass(frozen=True)
class Minimum:
    """Only compliant replies count toward it, and part of an export never meets it.

    `missing` says what the input lacks, such as the other pages of a paged export.
    """

    least: Fraction
    tally: Tally
    missing: Sequence[str] = ()

    @property
    def is_met(self) -> bool:
        n, passed = self.tally.n, self.tally.passed
        is_all_unknown = self.tally.unknown == n
        return not self.missing and not is_all_unknown and passed >= self.least * n

    def note(self) -> str:
        verdict = "met" if self.is_met else "not met"
        note = (
            f"The minimum of {float(100 * self.least):g}% is {verdict}: "
            f"{self.tally.compliant} {self.tally.of} are compliant."
        )
        if self.tally.unknown:
            note += f" {self.tally.unknown:,} more could not be fully checked."
        if self.missing:
            note += f" Part of the input cannot meet a minimum. {' '.join(self.missing)}"
        return note

    def as_json(self) -> dict[str, Any]:
        counts = {"n": self.tally.n, "passed": self.tally.passed}
        return {"share": float(self.least), **counts, "met": self.is_met}

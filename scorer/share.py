"""So many of so many, and how far to trust it. Every share in a report, a chart or a gate is one."""

import math
from dataclasses import dataclass
from typing import Any

Z = 1.96


@dataclass(frozen=True)
class Share:
    count: int = 0
    n: int = 0

    def __add__(self, other: "Share") -> "Share":
        return Share(self.count + other.count, self.n + other.n)

    def __str__(self) -> str:
        return f"{self.count:,} of {self.n:,}"

    @property
    def value(self) -> float:
        """0 for a share of nothing. Look at `n` before showing it."""
        return self.count / self.n if self.n else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        return interval(self.count, self.n)

    def with_interval(self) -> str:
        """As in "75% (53-89)"."""
        low, high = self.interval
        return f"{self.value:.0%} ({100 * low:.0f}-{100 * high:.0f})" if self.n else "-"

    def as_json(self) -> dict[str, Any]:
        share, ends = (self.value, self.interval) if self.n else (None, None)
        return {"count": self.count, "n": self.n, "share": share, "interval": ends}


def interval(count: float, n: int) -> tuple[float, float]:
    """Wilson's 95% interval, which stays sensible near 0 and 1."""
    if n == 0:
        return 0.0, 1.0
    centre = (count + Z * Z / 2) / (n + Z * Z)
    reach = Z * math.sqrt(count * (n - count) / n + Z * Z / 4) / (n + Z * Z)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)

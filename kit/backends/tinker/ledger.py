"""The ledger of tokens and dollars, and the spending limit.

A request is written down at the most that it can cost before it is sent, and corrected when its
answer comes. One that never answered stays at that most, since it may have been billed.
"""

from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

from policylab.kit.core.journal import Journal
from policylab.scorer.prices import Prices


class LimitReachedError(Exception):
    pass


@dataclass(frozen=True)
class Usage:
    """Tokens, by how they are billed."""

    prompt: int = 0
    sample: int = 0
    train: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.prompt + other.prompt, self.sample + other.sample, self.train + other.train
        )

    def __mul__(self, count: int) -> "Usage":
        return Usage(self.prompt * count, self.sample * count, self.train * count)

    def dollars(self, prices: Prices) -> float:
        return prices.dollars(self.prompt, self.sample, self.train)


class Ledger:
    """The limit is on the total, over every time that this script has run in this folder."""

    def __init__(self, path: Path, limit: float | None = None) -> None:
        self._journal, self.limit = Journal(path), limit
        self._entries = {record["entry"]: record for record in self._journal.records}

    @property
    def spent(self) -> float:
        return float(sum(entry["dollars"] for entry in self._entries.values()))

    def usage(self) -> dict[str, Usage]:
        """By model."""
        tokens: dict[str, Counter[str]] = {}
        for entry in self._entries.values():
            tokens.setdefault(entry["model"], Counter()).update(entry["tokens"])
        return {model: Usage(**counts) for model, counts in tokens.items()}

    def require(self, dollars: float) -> None:
        if self.limit is not None and dollars and self.spent + dollars > self.limit:
            raise LimitReachedError(
                f"Stopped before the limit of ${self.limit:.4g}: ${self.spent:.4f} is spent, and "
                f"what comes next could cost ${dollars:.4f}. Raise --max-cost to go on from here."
            )

    def reserve(self, what: str, model: str, most: Usage, prices: Prices) -> int:
        self.require(most.dollars(prices))
        self._write(entry := len(self._entries), "reserved", what, model, most, prices)
        return entry

    def settle(self, entry: int, used: Usage, prices: Prices) -> None:
        reserved = self._entries[entry]
        self._write(entry, "settled", reserved["what"], reserved["model"], used, prices)

    def _write(
        self, entry: int, state: str, what: str, model: str, usage: Usage, prices: Prices
    ) -> None:
        self._entries[entry] = self._journal.add(
            entry=entry,
            state=state,
            what=what,
            model=model,
            tokens=asdict(usage),
            dollars=usage.dollars(prices),
        )

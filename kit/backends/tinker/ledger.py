"""The ledger of tokens and dollars, and the spending limit.

A request is written down at the most that it can cost before it is sent, and corrected when its
answer comes. One that never answered stays at that most, since it may have been billed.
"""

from collections import Counter
from dataclasses import asdict
from pathlib import Path

from policylab.kit.core.backend import BackendError
from policylab.kit.core.journal import Journal
from policylab.kit.core.usage import Usage
from policylab.scorer.prices import Prices


class LimitReachedError(BackendError):
    status = 3


def dollars(usage: Usage, prices: Prices) -> float:
    return prices.dollars(usage.prompt, usage.sample, usage.train)


class Ledger:
    """The limit is on the total, over every time that this script has run in this folder."""

    def __init__(self, path: Path, limit: float | None = None) -> None:
        self._journal, self.path, self.limit = Journal(path), path, limit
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

    def require(self, cost: float) -> None:
        if self.limit is not None and cost and self.spent + cost > self.limit:
            raise LimitReachedError(
                f"Stopped before the limit of ${self.limit:.4g}: ${self.spent:.4f} is spent, and "
                f"what comes next could cost ${cost:.4f}. Raise --max-cost to go on from here."
            )

    def reserve(self, what: str, model: str, most: Usage, prices: Prices) -> int:
        self.require(dollars(most, prices))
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
            dollars=dollars(usage, prices),
        )

"""The ledger of tokens, storage and dollars, and the spending limit.

A request is written down at the most that it can cost before it is sent, and corrected when its
answer comes. One that never answered stays at that most, since it may have been billed.
"""

from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from policylab.kit.core.backend import BackendError
from policylab.kit.core.journal import Journal, Record
from policylab.kit.core.model import Usage
from policylab.scorer.prices import Prices


class LimitReachedError(BackendError):
    status = 3


def dollars(usage: Usage, prices: Prices) -> float:
    return prices.dollars(usage.prompt, usage.sample, usage.train)


class Ledger:
    """One stage's. The limit is on the whole run: every stage's ledger, over all their sittings.

    `set_aside` is a part of the limit that is kept for what has to come last.
    """

    def __init__(self, path: Path, limit: float | None = None) -> None:
        self._journal, self.path, self.limit = Journal(path), path, limit
        self._entries = {record["entry"]: record for record in self._journal.records}
        self._run, self.set_aside = path.parent.parent, 0.0

    @property
    def spent(self) -> float:
        return float(sum(entry["dollars"] for entry in self._entries.values()))

    @property
    def spent_in_run(self) -> float:
        """Another stage may be running too, so its ledger is read again whenever it has grown."""
        others = (path for path in self._run.glob(f"*/{self.path.name}") if path != self.path)
        return self.spent + sum(_spent(path, path.stat().st_size) for path in others)

    def spent_at(self, prices_of: Callable[[str], Prices]) -> float:
        """With each model's tokens at other prices than those that a limit is counted in."""
        entries = self._entries.values()
        tokens = sum(dollars(Usage(**e["tokens"]), prices_of(e["model"])) for e in entries)
        return tokens + float(sum(e["dollars"] for e in entries if "gigabytes" in e))

    def checkpoints(self) -> dict[str, Record]:
        """Their entries, by path."""
        return {entry["path"]: entry for entry in self._entries.values() if "path" in entry}

    def allows(self, cost: float) -> bool:
        if self.limit is None or not cost:
            return True
        return self.spent_in_run + self.set_aside + cost <= self.limit

    def require(self, cost: float, way_out: str = "Raise --max-cost to go on from here.") -> None:
        if not self.allows(cost):
            raise LimitReachedError(
                f"Stopped before the limit of ${self.limit:.4g}: ${self.spent_in_run:.4f} is spent "
                f"by this run's scripts, and what comes next could cost ${cost + self.set_aside:.4f}. "
                f"{way_out}"
            )

    def reserve(self, what: str, model: str, most: Usage, prices: Prices) -> int:
        return self._open(dollars(most, prices), what=what, model=model, tokens=asdict(most))

    def reserve_storage(self, what: str, model: str, gigabytes: float, most: float) -> int:
        return self._open(most, what=what, model=model, tokens=asdict(Usage()), gigabytes=gigabytes)

    def settle(self, entry: int, used: Usage, prices: Prices) -> None:
        self.amend(entry, state="settled", tokens=asdict(used), dollars=dollars(used, prices))

    def amend(self, entry: int, **changes: Any) -> Record:
        whole = {"entry": entry, **self._entries.get(entry, {}), **changes}
        self._entries[entry] = self._journal.add(**whole)
        return self._entries[entry]

    def _open(self, most: float, **about: Any) -> int:
        with FileLock(self._run / ".limit.lock"):  # Two stages cannot both take the last dollar.
            self.require(most)
            self.amend(entry := len(self._entries), state="reserved", dollars=most, **about)
        return entry


@lru_cache(maxsize=64)
def _spent(path: Path, size: int) -> float:
    return Ledger(path).spent

"""How far a run has got, and how long it has left.

Work is counted in tokens trained on. The time left is the work left, at the speed so far.
"""

from collections.abc import Sequence
from time import monotonic

from policylab.kit.backends.local.tree import Tree
from policylab.kit.core.datums import Datum
from policylab.kit.core.journal import Journal
from policylab.reports.console import say

READ, WRITE = 0.45, 0.7  # A token read, or written, beside one trained on.
EVERY = 10  # Seconds.


def work_of(batch: Sequence[Datum]) -> float:
    return len(Tree([datum.prompt + datum.tokens[:-1] for datum in batch]).tokens)


class Progress:
    """The journal keeps the seconds of each piece of work, so they add up over several sittings."""

    def __init__(self, journal: Journal, work: float, began: float) -> None:
        self._journal, self._left, self._done = journal, work, 0.0
        self._noted, self._began, self._said = began, monotonic(), -float("inf")

    @property
    def seconds(self) -> float:
        return float(sum(each.get("seconds", 0) for each in self._journal.records))

    def skip(self, work: float) -> None:
        self._left -= work

    def advance(self, work: float, what: str, always: bool = False) -> None:
        now = monotonic()
        self._journal.add(event="worked", seconds=round(now - self._noted, 3))
        self._left, self._done, self._noted = self._left - work, self._done + work, now
        if always or now - self._said >= EVERY:
            minutes = max(self._left, 0) * (now - self._began) / max(self._done, 1) / 60
            left = f"about {minutes:,.0f} min" if minutes >= 1 else "under a minute"
            say(f"{what}  ({left} left)")
            self._said = now

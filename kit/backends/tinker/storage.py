"""Checkpoints are billed by size and time, so they go through the ledger as tokens do.

One is reserved for its whole life before it is saved. A step's is deleted once the next is written
down, and settled at the hours it was held. A finished adapter is saved with no end, and is given
its life only once it has been downloaded. The sizes are estimates: see scorer/prices.toml.
"""

import math
import secrets
import time
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

from policylab.kit.backends.tinker.account import Account
from policylab.kit.backends.tinker.profile import Profile
from policylab.kit.core.backend import BackendError
from policylab.kit.core.journal import Record
from policylab.reports.console import say
from policylab.scorer import prices
from policylab.scorer.prices import KEEP_DAYS, STEP_DAYS, WEIGHTS_SHARE

HOUR, DAY = 3_600, 86_400
COPY_DAYS = 1  # The service serves only a copy for download, which it stores too.
TRIES = 3  # Deletions that may fail in a row. Each can hold a step up for twenty seconds.
# A kind of checkpoint, as its path has it, and the SDK's method that saves one.
_SAVED_BY = {
    "weights": "save_state",
    "sampler_weights": "save_weights_for_sampler",
    "external_weights": "save_weights_external",
}


class Storage:
    """`keep_days` is the life of a finished adapter. None is until its owner deletes it."""

    def __init__(
        self, account: Account, profile: Profile, own_size: float | None, keep_days: int | None
    ) -> None:
        self._account, self._profile, self._own_size = account, profile, own_size
        self.keep_days, self._failures = keep_days, 0

    def gigabytes(self, rank: int) -> float:
        """Of a state: the weights with their optimiser."""
        return rank * self._profile.gigabytes if self._own_size is None else self._own_size

    def of_a_step(self, rank: int) -> float:
        """The dollars that a step's checkpoint costs if it is never deleted."""
        return prices.stored(self.gigabytes(rank), STEP_DAYS)

    def of_a_copy(self, rank: int) -> float:
        return prices.stored(self.gigabytes(rank) * WEIGHTS_SHARE, COPY_DAYS)

    def of_a_run(self, rank: int, steps: int) -> float:
        return prices.stored_by_a_run(self.gigabytes(rank), steps, self.keep_days or KEEP_DAYS)

    def require_final(self, rank: int) -> None:
        """Half of a finished adapter would be paid for, and of no use."""
        way_out = (
            "That is for keeping the finished adapter. Raise --max-cost, or lower --keep-days."
        )
        self._account.ledger.require(self.of_a_run(rank, 0), way_out)

    def save(self, client: Any, kind: str, name: str, rank: int, days: int | None = None) -> str:
        """With no `days` it is a finished adapter's, counted for its `keep_days` or its first 30."""
        ledger, service = self._account.ledger, self._account.service()
        gigabytes = self.gigabytes(rank) * (1 if kind == "weights" else WEIGHTS_SHARE)
        most = prices.stored(gigabytes, days or self.keep_days or KEEP_DAYS)
        entry = ledger.reserve_storage(f"storing {name}", self._profile.name, gigabytes, most)
        unique = f"{name}-{secrets.token_hex(3)}"  # An earlier try may have got as far as saving.
        # Where it will be, so that it can be deleted even if the answer is lost.
        path, to_live = (
            f"tinker://{client.model_id}/{kind}/{unique}",
            None if days else self.keep_days,
        )
        ledger.amend(entry, path=path, since=time.time(), days_to_set=to_live)
        save = partial(getattr(client, _SAVED_BY[kind]), unique, ttl_seconds=days and days * DAY)
        return str(ledger.amend(entry, path=service.result(save, "saving").path)["path"])

    def awaiting_expiry(self, paths: Sequence[str]) -> list[Record]:
        """The entries of those that are counted for some days, and have not yet been given them."""
        known = self._account.ledger.checkpoints()
        return [known[path] for path in paths if known.get(path, {}).get("days_to_set")]

    def let_expire(self, entry: Record) -> None:
        service, seconds = self._account.service(), entry["days_to_set"] * DAY
        set_life = partial(service.rest.set_checkpoint_ttl_from_tinker_path, entry["path"], seconds)
        service.wait(lambda: set_life().result(), "setting the adapter's life", 60)
        self._account.ledger.amend(entry["entry"], days_to_set=None)

    def stranded(self, recorded: Collection[str]) -> list[str]:
        """Those saved after the last `recorded` one: a kill came before they were written down."""
        paths = list(self._account.ledger.checkpoints())
        last = max((at for at, path in enumerate(paths) if path in recorded), default=len(paths))
        return paths[last + 1 :]

    def discard(self, paths: Sequence[str]) -> None:
        """One that cannot be deleted is tried again the next time, and stays counted in full."""
        ledger = self._account.ledger
        known = ledger.checkpoints()
        for path in paths if self._failures < TRIES else ():
            entry = known.get(path)
            if entry is None:  # Saved before storage was counted. Nothing says when.
                number = ledger.reserve_storage("an earlier checkpoint", self._profile.name, 0, 0)
                entry = ledger.amend(number, path=path, since=time.time())
            if entry["state"] != "reserved":
                continue
            try:
                self._delete(entry)
            except BackendError as error:
                self._failures += 1
                say(f"{error}\n{path} stays, and is counted, until it expires or is deleted.")
                if self._failures == TRIES:
                    say(f"Deleting no more: each step's checkpoint now stays {STEP_DAYS} days.")
                return
            self._failures = 0

    def _delete(self, entry: Record) -> None:
        service, cost = self._account.service(), entry["dollars"]
        if service.wait(partial(service.delete, entry["path"]), "deleting a checkpoint", 20):
            hours = max(math.ceil((time.time() - entry["since"]) / HOUR), 1)
            cost = min(prices.stored(entry["gigabytes"], hours / 24), cost)
        self._account.ledger.amend(entry["entry"], state="settled", dollars=cost)

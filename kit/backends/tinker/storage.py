"""Checkpoints are billed by size and time, so they go through the ledger as tokens do.

One is reserved for its whole life before it is saved. A step's is deleted once the next is written
down, and settled at the hours it was held. A finished adapter is saved with no end, and is given
its life only once it has been downloaded. The sizes are estimates: see scorer/prices.toml.
"""

import math
import secrets
import shutil
import time
from collections.abc import Collection, Sequence
from functools import partial
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import urlopen

from tqdm import tqdm

from policylab.kit.backends.tinker.profile import Profile
from policylab.kit.backends.tinker.service import Account
from policylab.kit.core.backend import BackendError
from policylab.kit.core.journal import Record
from policylab.reports.console import printable, say
from policylab.reports.outputs import writing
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
        self._ledger, self._service, self._profile = account.ledger, account.service, profile
        self._own_size, self.keep_days, self._failures = own_size, keep_days, 0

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
        why = "That is for keeping the finished adapter. Raise --max-cost, or lower --keep-days."
        self._ledger.require(self.of_a_run(rank, 0), why)

    def save(self, client: Any, kind: str, name: str, rank: int, days: int | None = None) -> str:
        """With no `days` it is a finished adapter's, counted for its `keep_days` or its first 30."""
        ledger, service = self._ledger, self._service
        gigabytes = self.gigabytes(rank) * (1 if kind == "weights" else WEIGHTS_SHARE)
        most = prices.stored(gigabytes, days or self.keep_days or KEEP_DAYS)
        entry = ledger.reserve_storage(f"storing {name}", self._profile.name, gigabytes, most)
        unique = f"{name}-{secrets.token_hex(3)}"  # An earlier try may have got as far as saving.
        # Where it will be, so that it can be deleted even if the answer is lost.
        path = f"tinker://{client.model_id}/{kind}/{unique}"
        to_live = None if days else self.keep_days
        ledger.amend(entry, path=path, since=time.time(), days_to_set=to_live)
        save = partial(getattr(client, _SAVED_BY[kind]), unique, ttl_seconds=days and days * DAY)
        return str(ledger.amend(entry, path=service.result(save, "saving").path)["path"])

    def download(self, state: str, rank: int, folder: Path) -> None:
        """`folder` is not there until every file of it is whole."""
        self._ledger.require(self.of_a_copy(rank))
        service, draft = self._service, folder.resolve().with_name(".unfinished-download")
        shutil.rmtree(draft, ignore_errors=True)
        load = partial(service.client.create_training_client_from_state, state)
        client = service.result(load, "loading the adapter")
        copy = self.save(client, "external_weights", "export", rank, COPY_DAYS)
        links = service.result(lambda: service.rest.get_external_weights_urls(copy), "exporting")
        if not links.urls:
            raise BackendError("The service offered no file of the adapter.")
        for file, url in links.urls.items():
            target = (draft / file).resolve()
            if not target.is_relative_to(draft) or urlsplit(url).scheme not in ("http", "https"):
                raise BackendError(f"The service offered a file that is not of {folder}: {file}")
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                _fetch(url, target, printable(file), service.patience)
            except (OSError, HTTPException) as error:
                raise BackendError(f"The download of {file} failed: {error}.") from None
        draft.rename(folder)
        self.discard([copy])

    def awaiting_expiry(self, paths: Sequence[str]) -> list[Record]:
        """The entries of those that are counted for some days, and have not yet been given them."""
        known = self._ledger.checkpoints()
        return [known[path] for path in paths if known.get(path, {}).get("days_to_set")]

    def let_expire(self, entry: Record) -> None:
        service, seconds = self._service, entry["days_to_set"] * DAY
        set_life = partial(service.rest.set_checkpoint_ttl_from_tinker_path, entry["path"], seconds)
        service.wait(lambda: set_life().result(), "setting the adapter's life", 60)
        self._ledger.amend(entry["entry"], days_to_set=None)

    def stranded(self, recorded: Collection[str]) -> list[str]:
        """Those saved after the last `recorded` one: a kill came before they were written down."""
        paths = list(self._ledger.checkpoints())
        last = max((at for at, path in enumerate(paths) if path in recorded), default=len(paths))
        return paths[last + 1 :]

    def discard(self, paths: Sequence[str]) -> None:
        """One that cannot be deleted is tried again the next time, and stays counted in full."""
        ledger, known = self._ledger, self._ledger.checkpoints()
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
        service, cost = self._service, entry["dollars"]
        if service.wait(partial(service.delete, entry["path"]), "deleting a checkpoint", 20):
            hours = max(math.ceil((time.time() - entry["since"]) / HOUR), 1)
            cost = min(prices.stored(entry["gigabytes"], hours / 24), cost)
        self._ledger.amend(entry["entry"], state="settled", dollars=cost)


def name_at_home(state: str) -> str:
    """Each checkpoint has its own folder, so that a later one replaces none."""
    return f"adapter-{state.rpartition('/')[2]}"


def _fetch(url: str, target: Path, name: str, patience: float) -> None:
    with urlopen(url, timeout=patience) as response, writing(target, ()) as out:
        with tqdm.wrapattr(out, "write", response.length, desc=name, disable=None) as shown:
            shutil.copyfileobj(response, shown)
        if response.length:  # What is still due. An early close raises nothing.
            raise HTTPException("it was cut short")

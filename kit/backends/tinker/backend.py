"""Tinker as a `Trainer`: the service, or a rehearsal of it, with a ledger of what it is asked."""

import argparse
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from policylab.kit.backends.tinker import consent
from policylab.kit.backends.tinker.account import Account
from policylab.kit.backends.tinker.credentials import (
    NO_KEY_NEEDED,
    Credentials,
    credentials_for,
    forget_tinker,
)
from policylab.kit.backends.tinker.download import download, name_at_home
from policylab.kit.backends.tinker.learner import TinkerLearner
from policylab.kit.backends.tinker.ledger import Ledger, LimitReachedError, dollars
from policylab.kit.backends.tinker.profile import Profile, profile_of
from policylab.kit.backends.tinker.sampler import TinkerSampler
from policylab.kit.backends.tinker.service import Service
from policylab.kit.backends.tinker.storage import Storage
from policylab.kit.core.backend import BackendError
from policylab.kit.core.stage import Stage
from policylab.kit.core.training import Training, Tuned, checkpoints_of
from policylab.kit.core.usage import Usage, Work
from policylab.reports.console import say
from policylab.scorer import prices
from policylab.scorer.prices import Prices

Rehearse = Callable[[Path, Prices | None], tuple[str, Profile]]


def stage_of(options: argparse.Namespace, kit: Path, name: str) -> Stage:
    """runs/NAME/STAGE. Rehearsals have folders that no paid run can name."""
    return Stage(
        kit / "runs" / (f"rehearsal-{options.run}" if options.rehearse else options.run), name
    )


class Tinker:
    """`options` are those of `parser_for`. Nothing is sent until something has to be bought."""

    def __init__(self, options: argparse.Namespace, stage: Stage, rehearse: Rehearse) -> None:
        self._options, self.rehearsal = options, bool(options.rehearse)
        if self.rehearsal:
            forget_tinker()
            os.environ["NO_PROXY"] = os.environ["no_proxy"] = "127.0.0.1"
            url, self.model = rehearse(stage.run / "server", options.prices)
            self._credentials, self.place = Credentials(url, NO_KEY_NEEDED), "rehearsal"
        else:
            self._credentials = credentials_for(options.base_url)
            self.place = urlsplit(self._credentials.url or "").hostname or "Tinker"
            self.model = profile_of(options.model, options.prices, bool(options.base_url))
        self._folder = stage.folder
        self._profiles = {self.model.name: self.model}
        self._service = cache(lambda: Service(self._credentials, options.patience))
        self.ledger = Ledger(stage.folder / "ledger.jsonl", options.max_cost)
        self.account = Account(self._service, self.ledger, stage.answers)
        # No limit could cover an adapter that is kept for ever.
        days = options.keep_days or (None if options.max_cost is None else prices.KEEP_DAYS)
        self.storage = Storage(
            self.account, self.model, options.checkpoint_gb, None if self.rehearsal else days
        )
        self._stranded = self.storage.stranded(checkpoints_of(stage.folder))

    @property
    def title(self) -> str:
        return self.model.stand_in or f"{self.model.name} on {self.place}"

    def sampler(
        self, purpose: str, weights: str | None = None, model: str | None = None
    ) -> TinkerSampler:
        profile = self.profile_of(model or self.model.name)
        where: dict[str, Any] = {"model_path": weights} if weights else {"base_model": profile.name}

        def connect(service: Service) -> Any:
            return service.result(
                lambda: service.client.create_sampling_client(**where), "loading the model"
            )

        label = f"{purpose} {weights or 'base'} on {self.place}"
        return TinkerSampler(label, profile, self.account, connect)

    def learner(self, rank: int, state: str | None, with_optimiser: bool) -> TinkerLearner:
        return TinkerLearner(self.model, self.account, self.storage, rank, state, with_optimiser)

    def discard(self, states: Sequence[str]) -> None:
        self.storage.discard([*self._stranded, *states])

    def profile_of(self, model: str) -> Profile:
        if self.rehearsal:
            return self.model
        if model not in self._profiles:
            own_prices = None if model in prices.DISCOUNTED else self._options.prices
            self._profiles[model] = profile_of(model, own_prices, bool(self._options.base_url))
        return self._profiles[model]

    def likely_cost(self, work: Sequence[Work]) -> float:
        return sum(dollars(each.likely, self.profile_of(each.model).prices) for each in work)

    def cost_of(self, folders: Sequence[Path]) -> float:
        """What these stages' ledgers hold, at the prices that one expects to pay."""
        ledgers = [Ledger(folder / "ledger.jsonl") for folder in folders]
        used = [item for ledger in ledgers for item in ledger.usage().items()]
        tokens = sum(dollars(usage, self.profile_of(model).prices) for model, usage in used)
        return tokens + sum(ledger.on_storage for ledger in ledgers)

    def require_step(self, work: Sequence[Work], training: Training) -> None:
        """Stop now, if the limit would stop this step half-way."""
        tokens = sum(dollars(each.most, self.profile_of(each.model).ceiling) for each in work)
        self.ledger.require(tokens + self.storage.of_a_step(training.rank))

    def confirm(
        self, what: str, work: Sequence[Work], training: Training | None = None, steps: int = 0
    ) -> None:
        """Show the estimate, and ask. `steps` are those that the training has left."""
        if training and training.steps:
            say(f"Going on after step {len(training.steps)}.")
        say(f"{self.title}: {what}")
        rank = training.rank if training and (steps or not training.finished) else 0
        likely = self.storage.of_a_run(rank, steps) if rank else 0
        # A run that is stopped and left may leave two steps' checkpoints to expire.
        most = (
            likely + 2 * self.storage.of_a_step(rank) + self.storage.of_a_copy(rank) if rank else 0
        )
        priced = [(self.profile_of(each.model), each) for each in work]
        own_prices = bool(self._options.prices)
        say("\n".join(consent.estimate(priced, self.model, own_prices, (likely, most))))
        if likely and not self.rehearsal:
            say(
                f"Of that, ${likely:.2f} is for storing checkpoints, taken to be "
                f"{self.storage.gigabytes(rank):.1f} GB each (see --checkpoint-gb). {self._life}"
            )
        listed = likely + sum(dollars(each.likely, profile.ceiling) for profile, each in priced)
        if not self.ledger.allows(listed):
            say("That is more than --max-cost leaves, so this is likely to stop before its end.")
        if likely or any(each.most != Usage() for each in work):
            self.ask()

    @property
    def _life(self) -> str:
        if days := self.storage.keep_days:
            return (
                f"The finished adapter will be downloaded into {self._folder}. Only then does the "
                f"service's copy begin to expire, after {days} days (see --keep-days)."
            )
        return (
            "The finished adapter's two checkpoints are kept until you delete them (`tinker "
            f"checkpoint delete PATH`), at ${prices.STORAGE:.2f} a gigabyte a month. Only their "
            f"first {prices.KEEP_DAYS} days are counted here."
        )

    def ask(self) -> None:
        if not self.rehearsal:
            consent.ask(self._credentials.key, self._options.yes)

    @property
    def spend(self) -> str:
        return f"{'pretend spend' if self.rehearsal else 'spend'} ${self.ledger.spent_in_run:.3f}"

    @contextmanager
    def finishing(self, training: Training) -> Iterator[None]:
        """Around a training's steps. What they paid for is downloaded before it can expire."""
        self.ledger.set_aside = 0 if self.rehearsal else self.storage.of_a_copy(training.rank)
        try:
            yield
            tuned = training.finish()
        except (BackendError, KeyboardInterrupt) as error:
            self._stop(training, isinstance(error, LimitReachedError))
            raise
        self._announce(tuned)

    def _announce(self, tuned: Tuned) -> None:
        print(f"{self.title}: the adapter after {tuned.steps} steps is {tuned.weights}")
        if not self.rehearsal:
            say(f"Its state, to train on from, is {tuned.state}.")
        if not (waiting := self.storage.awaiting_expiry([tuned.state, tuned.weights])):
            return
        try:
            self._bring_home(tuned.state, tuned.rank)
            for entry in waiting:
                self.storage.let_expire(entry)
            say(f"The service's copy expires after {waiting[0]['days_to_set']} days.")
        except (BackendError, OSError) as error:
            say(
                f"{error}\nSo the service's copy does NOT expire: it is kept, and billed beyond any "
                "--max-cost, until you delete it. Run the same command again to try once more."
            )

    def _stop(self, training: Training, by_the_limit: bool) -> None:
        """The last step's checkpoint is all that a stopped run has to show."""
        state = training.steps[-1]["state"] if training.steps else None
        entry = self.ledger.checkpoints().get(state or "")
        if self.rehearsal or training.finished or not entry or "step" not in entry["what"]:
            return
        last_day = date.fromtimestamp(entry["since"]) + timedelta(prices.STEP_DAYS - 1)
        say(f"Resume by {last_day}: then the checkpoint of step {len(training.steps)} EXPIRES.")
        if by_the_limit:
            try:
                self._bring_home(entry["path"], training.rank)
            except (BackendError, OSError) as error:
                say(f"Its weights could not be downloaded. {error}")

    def _bring_home(self, state: str, rank: int) -> None:
        self.ledger.set_aside, folder = 0, self._folder / name_at_home(state)
        if not folder.exists():
            say("Downloading the adapter...")
            download(self.account, self.storage, state, rank, folder)
        say(f"The adapter is on this machine, in {folder}")

    def close(self) -> None:
        if self._service.cache_info().currsize:
            self._service().close()
        kind = "Pretend spend" if self.rehearsal else "Spent"
        basis = "your prices" if self._options.prices else "list prices"
        own = f"${self.ledger.spent:.4f} of it in {self.ledger.path}"
        say(f"{kind} so far in this run: ${self.ledger.spent_in_run:.4f} at {basis}, {own}")

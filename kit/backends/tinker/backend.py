"""Tinker as a `Trainer`: the service, or a rehearsal of it, with a ledger of what it is asked."""

import argparse
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from policylab.kit.backends.tinker.clients import TinkerLearner, TinkerSampler
from policylab.kit.backends.tinker.credentials import (
    NO_KEY_NEEDED,
    Credentials,
    credentials_for,
    forget_tinker,
)
from policylab.kit.backends.tinker.ledger import Ledger, LimitReachedError, dollars
from policylab.kit.backends.tinker.profile import Profile, profile_of
from policylab.kit.backends.tinker.rehearsal.server import Rehearse, rehearse
from policylab.kit.backends.tinker.service import Account, Service
from policylab.kit.backends.tinker.storage import Storage, name_at_home
from policylab.kit.core.backend import BackendError
from policylab.kit.core.model import Usage, Work
from policylab.kit.core.script import agrees, kit_folder
from policylab.kit.core.stage import Stage
from policylab.kit.core.training import Training, Tuned, checkpoints_of, latest_adapter
from policylab.reports.console import say
from policylab.scorer import prices
from policylab.scorer.errors import InputError
from policylab.scorer.prices import Prices

UNTESTED = "No run of this kit has touched the live Tinker service. Start small, with --max-cost."


class Cost(NamedTuple):
    """In dollars: the likely usage at the expected prices and at the list prices, and the greatest."""

    likely: float
    listed: float
    most: float


def stage_of(options: argparse.Namespace, name: str) -> Stage:
    """runs/NAME/STAGE. Rehearsals have folders that no paid run can name."""
    run = f"rehearsal-{options.run}" if options.rehearse else options.run
    return Stage(kit_folder() / "runs" / run, name)


class Tinker:
    """`options` are those of `parser_for`. Nothing is sent until something has to be bought."""

    def __init__(
        self, options: argparse.Namespace, stage: Stage, rehearse: Rehearse = rehearse
    ) -> None:
        self._options, self._stage, self.rehearsal = options, stage, bool(options.rehearse)
        if self.rehearsal:
            forget_tinker()
            os.environ["NO_PROXY"] = os.environ["no_proxy"] = "127.0.0.1"
            url, self.model = rehearse(stage.run / "server", options.prices)
            access, self.place = Credentials(url, NO_KEY_NEEDED), "rehearsal"
        else:
            access = credentials_for(options.base_url)
            self.place = urlsplit(access.url or "").hostname or "Tinker"
            self.model = profile_of(options.model, options.prices, bool(options.base_url))
        self._profiles = {self.model.name: self.model}
        self._service = Service(access, options.patience)
        self.ledger = Ledger(stage.folder / "ledger.jsonl", options.max_cost)
        self._account = Account(self._service, self.ledger, stage.answers)
        # No limit could cover an adapter that is kept for ever.
        days = options.keep_days or (None if options.max_cost is None else prices.KEEP_DAYS)
        life = None if self.rehearsal else days
        self.storage = Storage(self._account, self.model, options.checkpoint_gb, life)
        self._stranded = self.storage.stranded(checkpoints_of(stage.folder))

    @property
    def title(self) -> str:
        return self.model.stand_in or f"{self.model.name} on {self.place}"

    def sampler(
        self, purpose: str, weights: str | None = None, model: str | None = None
    ) -> TinkerSampler:
        profile = self.profile_of(model or self.model.name)
        where: dict[str, Any] = {"model_path": weights} if weights else {"base_model": profile.name}

        def connect() -> Any:
            create = partial(self._service.client.create_sampling_client, **where)
            return self._service.result(create, "loading the model")

        label = f"{purpose} {weights or 'base'} on {self.place}"
        return TinkerSampler(label, profile, self._account, connect)

    def learner(self, rank: int, state: str | None, with_optimiser: bool) -> TinkerLearner:
        return TinkerLearner(self.model, self._account, self.storage, rank, state, with_optimiser)

    def discard(self, states: Sequence[str]) -> None:
        self.storage.discard([*self._stranded, *states])

    def adapter(self, stages: Mapping[str, str]) -> Tuned:
        return latest_adapter(self._stage.run, self.model.name, stages)

    def training(self, settings: Mapping[str, Any], start: Tuned | None = None) -> Training:
        """With the options of `add_training_options`. A learning rate that was left out is filled in."""
        if self._options.learning_rate is None:
            self._options.learning_rate = self.model.learning_rate
        fixed = {**settings, "--learning-rate": self._options.learning_rate}
        return Training(self, self._stage.folder, fixed, self._options.rank, start)

    def profile_of(self, model: str) -> Profile:
        if self.rehearsal:
            return self.model
        if model not in self._profiles:
            own_prices = None if model in prices.DISCOUNTED else self._options.prices
            self._profiles[model] = profile_of(model, own_prices, bool(self._options.base_url))
        return self._profiles[model]

    def cost(self, work: Sequence[Work]) -> Cost:
        priced = [(each, self.profile_of(each.model)) for each in work]
        return Cost(
            sum(dollars(each.likely, profile.prices) for each, profile in priced),
            sum(dollars(each.likely, profile.ceiling) for each, profile in priced),
            sum(dollars(each.most, profile.ceiling) for each, profile in priced),
        )

    def paid_for(self, stages: Iterable[str]) -> float:
        """What these stages' ledgers hold, at the prices that one expects to pay."""
        ledgers = (Ledger(self._stage.run / name / self.ledger.path.name) for name in stages)
        return sum(each.spent_at(lambda model: self.profile_of(model).prices) for each in ledgers)

    def require_step(self, work: Sequence[Work], training: Training) -> None:
        """Stop now, if the limit would stop this step half-way."""
        self.ledger.require(self.cost(work).most + self.storage.of_a_step(training.rank))

    def confirm(
        self, what: str, work: Sequence[Work], training: Training | None = None, steps: int = 0
    ) -> None:
        """Show the estimate, and ask. `steps` are those that the training has left."""
        if training and training.steps:
            say(f"Going on after step {len(training.steps)}.")
        say(f"{self.title}: {what}")
        storage, stored, spare = self.storage, 0.0, 0.0
        if rank := training.rank if training and (steps or not training.finished) else 0:
            stored = storage.of_a_run(rank, steps)
            # A run that is stopped and left may leave two steps' checkpoints to expire.
            spare = 2 * storage.of_a_step(rank) + storage.of_a_copy(rank)
        likely, listed, most = (stored + tokens for tokens in self.cost(work))
        basis = f"at the discounted prices of {prices.DATE}, ${listed:.2f} at list prices"
        if self._options.prices:
            basis = "at your prices"
        elif self.model.prices == Prices(0, 0, 0):
            basis = "since no prices are known for this server (see --prices)"
        say(f"{'Pretend estimate' if self.rehearsal else 'Estimate'}: ${likely:.2f} {basis}.")
        say(f"At most ${most + spare:.2f}, if every reply is as long as it may be.")
        if stored and not self.rehearsal:
            say(
                f"Of that, ${stored:.2f} is for storing checkpoints, taken to be "
                f"{storage.gigabytes(rank):.1f} GB each (see --checkpoint-gb). {self._life}"
            )
        if not self.ledger.allows(listed):
            say("That is more than --max-cost leaves, so this is likely to stop before its end.")
        if stored or any(each.most != Usage() for each in work):
            self.ask()

    @property
    def _life(self) -> str:
        if days := self.storage.keep_days:
            return (
                f"The finished adapter will be downloaded into {self._stage.folder}. Only then does the "
                f"service's copy begin to expire, after {days} days (see --keep-days)."
            )
        return (
            "The finished adapter's two checkpoints are kept until you delete them (`tinker "
            f"checkpoint delete PATH`), at ${prices.STORAGE:.2f} a gigabyte a month. Only their "
            f"first {prices.KEEP_DAYS} days are counted here."
        )

    def ask(self) -> None:
        if self.rehearsal:
            return
        if not self._service.credentials.key:
            raise InputError(
                "TINKER_API_KEY is not set. Set it, or add --rehearse to try for free."
            )
        say(UNTESTED)
        if not (self._options.yes or agrees()):
            raise InputError("Not confirmed, so nothing was spent. --yes skips the question.")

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
        self.ledger.set_aside, folder = 0, self._stage.folder / name_at_home(state)
        if not folder.exists():
            say("Downloading the adapter...")
            self.storage.download(state, rank, folder)
        say(f"The adapter is on this machine, in {folder}")

    def close(self) -> None:
        self._service.close()
        kind = "Pretend spend" if self.rehearsal else "Spent"
        basis = "your prices" if self._options.prices else "list prices"
        own = f"${self.ledger.spent:.4f} of it in {self.ledger.path}"
        say(f"{kind} so far in this run: ${self.ledger.spent_in_run:.4f} at {basis}, {own}")

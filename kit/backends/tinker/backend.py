"""Tinker as a `Trainer`: the service, or a rehearsal of it, with a ledger of what it is asked."""

import argparse
import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from policylab.kit.backends.tinker import consent
from policylab.kit.backends.tinker.account import Account
from policylab.kit.backends.tinker.learner import TinkerLearner
from policylab.kit.backends.tinker.ledger import Ledger, dollars
from policylab.kit.backends.tinker.profile import Profile, profile_of
from policylab.kit.backends.tinker.sampler import TinkerSampler
from policylab.kit.backends.tinker.service import Service
from policylab.kit.backends.tinker.storage import Storage
from policylab.kit.core.stage import Stage
from policylab.kit.core.training import Training, Tuned, checkpoints_of
from policylab.kit.core.usage import Usage, Work
from policylab.reports.console import say
from policylab.scorer import prices
from policylab.scorer.prices import Prices

NO_KEY_NEEDED = "tml-local"

Rehearse = Callable[[Path, Prices | None], tuple[str, Profile]]


def stage_of(options: argparse.Namespace, kit: Path, name: str) -> Stage:
    """runs/NAME/STAGE. Rehearsals have folders that no paid run can name."""
    return Stage(kit / "runs" / ("rehearsal-" * options.rehearse + options.run), name)


class Tinker:
    """`options` are those of `parser_for`. Nothing is sent until something has to be bought."""

    def __init__(self, options: argparse.Namespace, stage: Stage, rehearse: Rehearse) -> None:
        self._options, self.rehearsal = options, bool(options.rehearse)
        url: str | None
        if self.rehearsal:
            for name in [name for name in os.environ if name.startswith("TINKER_")]:
                del os.environ[name]
            os.environ["NO_PROXY"] = os.environ["no_proxy"] = "127.0.0.1"
            url, self.model = rehearse(stage.run / "server", options.prices)
            self._key, self.place = NO_KEY_NEEDED, "rehearsal"
        else:
            url = options.base_url or os.environ.get("TINKER_BASE_URL")
            self._key = os.environ.get("TINKER_API_KEY", "").strip()
            self._key = self._key or (NO_KEY_NEEDED if options.base_url else "")
            self.place = (url and urlsplit(url).hostname) or "Tinker"
            self.model = profile_of(options.model, options.prices, bool(options.base_url))
        # An adapter that an earlier run finished has the life it was given.
        self._will_finish = False
        self._profiles = {self.model.name: self.model}
        self._service = cache(lambda: Service(url, self._key, options.patience))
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
        self._will_finish = bool(rank)
        likely = self.storage.of_a_run(rank, steps) if rank else 0
        # A run that is stopped and left may leave two steps' checkpoints to expire.
        most = likely + 2 * self.storage.of_a_step(rank) if rank else 0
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
                f"The finished adapter EXPIRES after {days} days (see --keep-days). To have it for "
                "longer, download it with export.py, or use `tinker checkpoint set-ttl`."
            )
        return (
            "The finished adapter's two checkpoints are kept until you delete them (`tinker "
            f"checkpoint delete PATH`), at ${prices.STORAGE:.2f} a gigabyte a month. Only their "
            f"first {prices.KEEP_DAYS} days are counted here."
        )

    def ask(self) -> None:
        if not self.rehearsal:
            consent.ask(self._key, self._options.yes)

    @property
    def spend(self) -> str:
        return f"{'pretend ' * self.rehearsal}spend ${self.ledger.spent:.3f}"

    def announce(self, tuned: Tuned) -> None:
        print(f"{self.title}: the adapter after {tuned.steps} steps is {tuned.weights}")
        if not self.rehearsal:
            life = f" {self._life}" if self._will_finish else ""
            say(f"Its state, to train on from, is {tuned.state}.{life}")

    def close(self) -> None:
        if self._service.cache_info().currsize:
            self._service().close()
        kind = "Pretend spend" if self.rehearsal else "Spent"
        basis = "your prices" if self._options.prices else "list prices"
        say(f"{kind} so far: ${self.ledger.spent:.4f} at {basis}, in {self.ledger.path}")

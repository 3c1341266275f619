"""What every script starts with: its options, its folder, its estimate and its connection."""

import argparse
import os
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from policylab.kit.backends.tinker.ledger import Ledger, LimitReachedError, Usage
from policylab.kit.backends.tinker.profile import Profile, profile_of
from policylab.kit.backends.tinker.sampling import Answers, Sampler
from policylab.kit.backends.tinker.service import Service, ServiceError
from policylab.scorer import prices
from policylab.scorer.errors import InputError
from policylab.scorer.patterns import SlowPatternError, stopping_slow_patterns
from policylab.scorer.prices import Prices

UNTESTED = "No run of this kit has touched the live Tinker service. Start small, with --max-cost."
RESUME = "What was paid for is saved. Run the same command again to go on."
NO_KEY_NEEDED = "tml-local"

Rehearse = Callable[[Path, Prices | None], tuple[str, Profile]]


def say(note: str) -> None:
    print(note, file=sys.stderr, flush=True)


def at_least(low: float, type_: Callable[[str], float] = int) -> Callable[[str], Any]:
    def number(text: str) -> float:
        if not low <= (value := type_(text)) < 1e9:
            raise argparse.ArgumentTypeError(f"has to be a number, {low:g} or more")
        return value

    return number


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("--rehearse", action="store_true", help="run for free, against a stand-in on this machine")
    add("--yes", action="store_true", help="do not ask before spending")
    add("--max-cost", type=at_least(0, float), metavar="DOLLARS", help="stop before spending more")
    add("--prices", type=_prices, metavar="P,S,T", help="dollars a million: prompt, sample, train")
    add("--run", type=_run_name, default="main", metavar="NAME", help="the folder under runs/")
    add("--model", default=prices.DEFAULT_MODEL, help="default: %(default)s")
    add("--base-url", metavar="URL", help="any server that speaks Tinker's protocol")
    add(
        "--patience", type=at_least(1, float), default=900, metavar="SECONDS", help="for one answer"
    )
    return parser


def _prices(text: str) -> Prices:
    values = [at_least(0, float)(part) for part in text.split(",")]
    if len(values) != 3:
        raise argparse.ArgumentTypeError("give three prices, such as 0.58,1.44,1.73")
    return Prices(*values)


def _run_name(text: str) -> str:
    if not re.fullmatch(r"(?!rehearsal)\w[\w-]{0,60}", text, re.IGNORECASE):
        raise argparse.ArgumentTypeError(
            'use letters, digits and hyphens, and not "rehearsal" first'
        )
    return text


class Session:
    """One script's work in runs/NAME/STAGE. Rehearsals have folders that no paid run can name."""

    def __init__(
        self, options: argparse.Namespace, kit: Path, stage: str, rehearse: Rehearse
    ) -> None:
        self.options, self.rehearsal = options, bool(options.rehearse)
        self.run = kit / "runs" / ("rehearsal-" * self.rehearsal + options.run)
        self.folder = self.run / stage
        self.folder.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(self.folder / ".lock")
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"{self.folder} is in use by a script that is still running."
            ) from None
        self.ledger = Ledger(self.folder / "ledger.jsonl", options.max_cost)
        self._answers = Answers(self.folder / "answers.jsonl")
        self.service = cache(lambda: Service(self._url, self._key, options.patience))
        if self.rehearsal:
            for name in [name for name in os.environ if name.startswith("TINKER_")]:
                del os.environ[name]
            os.environ["NO_PROXY"] = os.environ["no_proxy"] = "127.0.0.1"
            url, self.profile = rehearse(self.run / "server", options.prices)
            self._url: str | None = url
            self._key, self.server = NO_KEY_NEEDED, "rehearsal"
        else:
            self._url = options.base_url or os.environ.get("TINKER_BASE_URL")
            self._key = os.environ.get("TINKER_API_KEY", "").strip()
            self._key = self._key or (NO_KEY_NEEDED if options.base_url else "")
            self.server = (self._url and urlsplit(self._url).hostname) or "Tinker"
            self.profile = profile_of(options.model, options.prices, bool(options.base_url))

    @property
    def title(self) -> str:
        """What wrote the replies, for the head of every output."""
        return self.profile.stand_in or f"{self.profile.model} on {self.server}"

    @property
    def spend(self) -> str:
        return f"{'pretend ' * self.rehearsal}spend ${self.ledger.spent:.3f}"

    def settings(self, *names: str) -> dict[str, Any]:
        """These options' values, by their flags."""
        return {f"--{name.replace('_', '-')}": getattr(self.options, name) for name in names}

    def profile_of(self, model: str) -> Profile:
        if self.rehearsal or model == self.profile.model:
            return self.profile
        own_prices = None if model in prices.DISCOUNTED else self.options.prices
        return profile_of(model, own_prices, bool(self.options.base_url))

    def confirm(self, what: str, costs: list[tuple[Profile, Usage, Usage]]) -> None:
        """Show the estimate, and ask. `costs` has each model's likely usage and its most."""
        likely = sum(usage.dollars(profile.prices) for profile, usage, _ in costs)
        listed = sum(usage.dollars(profile.ceiling) for profile, usage, _ in costs)
        most = sum(usage.dollars(profile.ceiling) for profile, _, usage in costs)
        if self.options.prices:
            basis = "at your prices"
        elif self.profile.prices == Prices(0, 0, 0):
            basis = "since no prices are known for this server (see --prices)"
        else:
            basis = f"at the discounted prices of {prices.DATE}, ${listed:.2f} at list prices"
        say(f"{self.title}: {what}")
        say(f"{'Pretend estimate' if self.rehearsal else 'Estimate'}: ${likely:.2f} {basis}.")
        say(f"At most ${most:.2f}, if every reply is as long as it may be.")
        if self.rehearsal or not any(usage != Usage() for _, _, usage in costs):
            return
        self.ask()

    def ask(self) -> None:
        if not self._key:
            raise InputError(
                "TINKER_API_KEY is not set. Set it, or add --rehearse to try for free."
            )
        say(UNTESTED)
        if not self.options.yes:
            print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise InputError("Not confirmed, so nothing was spent. --yes skips the question.")

    def sampler(
        self, label: str, connect: Callable[[], Any], profile: Profile | None = None
    ) -> Sampler:
        return Sampler(
            label, profile or self.profile, connect, self.service, self.ledger, self._answers
        )

    def saved_sampler(
        self, label: str, path: str | None = None, profile: Profile | None = None
    ) -> Sampler:
        """Of saved weights, or with no path, of the base model."""
        where: dict[str, Any] = (
            {"model_path": path} if path else {"base_model": (profile or self.profile).model}
        )

        def connect() -> Any:
            service = self.service()
            return service.result(
                lambda: service.client.create_sampling_client(**where), "loading the model"
            )

        return self.sampler(f"{label} {path or 'base'} on {self.server}", connect, profile)

    def finish(self) -> None:
        if self.service.cache_info().currsize:
            self.service().close()
        kind = "Pretend spend" if self.rehearsal else "Spent"
        basis = "your prices" if self.options.prices else "list prices"
        say(
            f"{kind} so far: ${self.ledger.spent:.4f} at {basis}, in {self.folder / 'ledger.jsonl'}"
        )


def run_script(main: Callable[[], int | None]) -> NoReturn:
    """Exit status: 0 done, 2 bad input or not confirmed, 3 the limit, 4 the service, 130 Ctrl-C."""
    status = 0
    try:
        with stopping_slow_patterns():
            status = main() or 0
    except (InputError, SlowPatternError, OSError) as error:
        status = 2
        say(str(error))
    except LimitReachedError as error:
        status = 3
        say(str(error))
    except ServiceError as error:
        status = 4
        say(f"{error}\n{RESUME}")
    except KeyboardInterrupt:
        status = 130
        say(f"\nStopped. {RESUME}")
    sys.stdout.flush()
    os._exit(status)  # The SDK's threads may still be retrying, and would hold up a normal exit.

"""The estimate that a script shows, and the question that it asks before it spends."""

import sys
from collections.abc import Sequence

from policylab.kit.backends.tinker.ledger import dollars
from policylab.kit.backends.tinker.profile import Profile
from policylab.kit.core.usage import Work
from policylab.reports.console import say
from policylab.scorer import prices
from policylab.scorer.errors import InputError
from policylab.scorer.prices import Prices

UNTESTED = "No run of this kit has touched the live Tinker service. Start small, with --max-cost."


def estimate(
    work: Sequence[tuple[Profile, Work]],
    main: Profile,
    own_prices: bool,
    storage: tuple[float, float],
) -> list[str]:
    """`storage` is its likely cost, and its greatest."""
    likely = storage[0] + sum(dollars(each.likely, profile.prices) for profile, each in work)
    listed = storage[0] + sum(dollars(each.likely, profile.ceiling) for profile, each in work)
    most = storage[1] + sum(dollars(each.most, profile.ceiling) for profile, each in work)
    if own_prices:
        basis = "at your prices"
    elif main.prices == Prices(0, 0, 0):
        basis = "since no prices are known for this server (see --prices)"
    else:
        basis = f"at the discounted prices of {prices.DATE}, ${listed:.2f} at list prices"
    return [
        f"{'Pretend estimate' if main.stand_in else 'Estimate'}: ${likely:.2f} {basis}.",
        f"At most ${most:.2f}, if every reply is as long as it may be.",
    ]


def ask(key: str, yes: bool) -> None:
    if not key:
        raise InputError("TINKER_API_KEY is not set. Set it, or add --rehearse to try for free.")
    say(UNTESTED)
    if not yes:
        print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise InputError("Not confirmed, so nothing was spent. --yes skips the question.")

"""Whether training is worth its price."""

import math
from collections.abc import Mapping, Sequence
from statistics import mean

from policylab.kit.core.arms import BASE, PROMPTED, TUNED
from policylab.kit.core.model import Rollout
from policylab.scorer import prices
from policylab.scorer.prices import Prices


def dollars_each(at: Prices, rollouts: Sequence[Rollout]) -> float:
    return at.dollars(_prompt_tokens(rollouts), mean(len(each.tokens) for each in rollouts))


def payback(arms: Mapping[str, Sequence[Rollout]], at: Prices, training: float) -> list[str]:
    """In sentences. `training` is its cost in dollars: an estimate, until there is a tuned arm."""
    prompted, bare = arms[PROMPTED], arms.get(TUNED, arms[BASE])
    policy_tokens = _prompt_tokens(prompted) - _prompt_tokens(bare)
    saving, cost = at.dollars(policy_tokens), "A default run would cost about"
    if TUNED in arms:
        saving, cost = dollars_each(at, prompted) - dollars_each(at, bare), "Training cost"
    lines = [f"{cost} ${training:.2f}. The policy adds {policy_tokens:.0f} tokens to each prompt."]
    cached = saving - at.dollars(policy_tokens) * (1 - prices.CACHED_SHARE)
    for how, each in (("Without prompt caching", saving), ("With prompt caching", cached)):
        pays = (
            f"pays for itself after {math.ceil(training / each):,} replies"
            if each > 0
            else "saves no money"
        )
        lines.append(f"{how}, training {pays}.")
    return lines


def _prompt_tokens(rollouts: Sequence[Rollout]) -> float:
    return mean(len(each.prompt) for each in rollouts)

"""The four arms, and whether training is worth its price."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import mean, stdev

from policylab.kit.backends.tinker.sampling import Rollout
from policylab.scorer import prices
from policylab.scorer.cases import Case
from policylab.scorer.policy import Score
from policylab.scorer.prices import Prices

BASE, PROMPTED, TUNED, BOTH = "base", "base + policy in prompt", "tuned", "tuned + policy in prompt"


@dataclass(frozen=True)
class Arm:
    """One model, prompted one way, on one set of cases."""

    cases: Sequence[Case]
    rollouts: Sequence[Rollout]
    scores: Sequence[Score]

    @property
    def prompt_tokens(self) -> float:
        return mean(len(rollout.prompt) for rollout in self.rollouts)

    def dollars_each(self, at: Prices) -> float:
        return at.dollars(self.prompt_tokens, mean(len(r.tokens) for r in self.rollouts))


def difference(first: Arm, second: Arm) -> tuple[float, float]:
    """How much more often the first is compliant, and the 95% reach of that, case by case."""
    gaps = [a.compliant - b.compliant for a, b in zip(first.scores, second.scores, strict=True)]
    spread = stdev(gaps) if len(gaps) > 1 else 1
    return mean(gaps), max(1.96 * spread / math.sqrt(len(gaps)), 1 / len(gaps))


def worth_it(arms: Mapping[str, Arm], at: Prices, training: float, is_estimate: bool) -> list[str]:
    """In sentences. `training` is its cost in dollars."""
    prompted, bare = arms[PROMPTED], arms.get(TUNED, arms[BASE])
    if TUNED in arms:
        gap, reach = difference(bare, prompted)
        outcome = (
            "Training beats the prompt" if gap > reach
            else "The prompted base is better than the tuned model" if gap < -reach
            else "The prompted base is already as good, as far as these cases can tell"
        )  # fmt: skip
        lines = [
            f"{outcome}: tuned minus prompted base is {100 * gap:+.0f} ± {100 * reach:.0f} points compliant."
        ]
    else:
        share = mean(score.compliant for score in prompted.scores)
        lines = [
            f"The prompted base is {share:.0%} compliant, so training can add {1 - share:.0%} at most."
        ]
    policy_tokens = prompted.prompt_tokens - bare.prompt_tokens
    saving = (
        prompted.dollars_each(at) - bare.dollars_each(at)
        if TUNED in arms
        else at.dollars(policy_tokens)
    )
    cost = (
        f"{'A default run would cost about' if is_estimate else 'Training cost'} ${training:.2f}."
    )
    lines.append(f"{cost} The policy adds {policy_tokens:.0f} tokens to each prompt.")
    cached = saving - at.dollars(policy_tokens) * (1 - prices.CACHED_SHARE)
    for how, each in (("Without prompt caching", saving), ("With prompt caching", cached)):
        pays = (
            f"pays for itself after {math.ceil(training / each):,} replies"
            if each > 0
            else "saves no money"
        )
        lines.append(f"{how}, training {pays}.")
    return lines

"""What an update learns from: tokens, each with a weight."""

from collections.abc import Sequence
from dataclasses import dataclass

from policylab.engine.advantages import advantages, teaches
from policylab.kit.core.model import Rollout


@dataclass(frozen=True)
class Datum:
    """`weights` go with `tokens`. The prompt has no loss, and a group's replies share theirs.

    With no `logprobs` the loss is -sum(weight * log p): a supervised example. With them it is
    -sum(weight * p / p when sampled), and the weights are advantages.
    """

    prompt: list[int]
    tokens: list[int]
    weights: list[float]
    logprobs: list[float] | None = None

    @property
    def length(self) -> int:
        """The tokens that the model reads: all but the last."""
        return len(self.prompt) + len(self.tokens) - 1


def reinforcement_data(
    rollouts: Sequence[Rollout],
    rewards: Sequence[Sequence[float]],
    base_logprobs: Sequence[Sequence[float]] | None = None,
    base_penalty: float = 0.0,
) -> list[Datum]:
    """`rewards` are by group. With no base penalty, a group of equal rewards is left out."""
    judged = [(each, teaches(group)) for group in rewards for each in advantages(group)]
    kept = [
        (rollout, [advantage] * len(rollout.tokens))
        for rollout, (advantage, taught) in zip(rollouts, judged, strict=True)
        if taught or base_logprobs is not None
    ]
    if base_logprobs is not None:
        # Each token's log-ratio to the base, centred over the batch, comes off its advantage.
        ratios = [
            [own - other for own, other in zip(rollout.logprobs, of_base, strict=True)]
            for rollout, of_base in zip(rollouts, base_logprobs, strict=True)
        ]
        mean = sum(map(sum, ratios)) / sum(map(len, ratios))
        for (_, pushes), each in zip(kept, ratios, strict=True):
            pushes[:] = [pushes[0] + base_penalty * (mean - ratio) for ratio in each]
    return [Datum(r.prompt, r.tokens, r.masked(pushes), r.logprobs) for r, pushes in kept]


def imitation_datum(rollout: Rollout) -> Datum:
    """The loss is on what the model wrote, and not on what its tools answered."""
    return Datum(rollout.prompt, rollout.tokens, rollout.masked([1.0] * len(rollout.tokens)))


def supervised_datum(tokens: list[int], weights: list[float]) -> Datum:
    """The prompt is what comes before the first weight."""
    start = next((at for at, weight in enumerate(weights) if at and weight), 1)
    return Datum(tokens[:start], tokens[start:], weights[start:])

"""Tinker's training data. A model's input is the tokens but the last; its targets, but the first."""

from collections.abc import Sequence

from tinker import types

from policylab.engine.advantages import advantages, teaches
from policylab.kit.backends.tinker.sampling import Rollout


def reinforcement_data(
    groups: Sequence[Sequence[Rollout]],
    rewards: Sequence[Sequence[float]],
    base_logprobs: Sequence[Sequence[float]] | None = None,
    base_penalty: float = 0.0,
) -> list[types.Datum]:
    """With no base penalty, a group whose rewards are all equal is not sent, and costs nothing."""
    kept = [
        (rollout, [advantage] * len(rollout.tokens))
        for group, scores in zip(groups, rewards, strict=True)
        if teaches(scores) or base_logprobs is not None
        for rollout, advantage in zip(group, advantages(scores), strict=True)
    ]
    if base_logprobs is not None:
        # Each token's log-ratio to the base, centred over the batch, comes off its advantage.
        ratios = [
            [own - other for own, other in zip(rollout.logprobs, of_base, strict=True)]
            for (rollout, _), of_base in zip(kept, base_logprobs, strict=True)
        ]
        mean = sum(map(sum, ratios)) / sum(map(len, ratios))
        for (_, pushes), each in zip(kept, ratios, strict=True):
            pushes[:] = [pushes[0] + base_penalty * (mean - ratio) for ratio in each]
    return [_reinforcement_datum(rollout, pushes) for rollout, pushes in kept]


def _reinforcement_datum(rollout: Rollout, pushes: list[float]) -> types.Datum:
    over_prompt = [0.0] * (len(rollout.prompt) - 1)
    tokens = rollout.prompt + rollout.tokens
    return _datum(
        tokens,
        logprobs=over_prompt + rollout.logprobs,
        advantages=over_prompt + rollout.masked(pushes),
    )


def imitation_datum(rollout: Rollout) -> types.Datum:
    """The loss is on what the model wrote, and not on what its tools answered."""
    weights = [0.0] * len(rollout.prompt) + rollout.masked([1.0] * len(rollout.tokens))
    return supervised_datum(rollout.prompt + rollout.tokens, weights)


def supervised_datum(tokens: list[int], weights: list[float]) -> types.Datum:
    return _datum(tokens, weights=weights[1:])


def _datum(tokens: list[int], **columns: list[float]) -> types.Datum:
    shape = [len(tokens) - 1]
    inputs = {
        name: types.TensorData(data=v, dtype="float32", shape=shape) for name, v in columns.items()
    }
    inputs["target_tokens"] = types.TensorData(data=tokens[1:], dtype="int64", shape=shape)
    return types.Datum(model_input=types.ModelInput.from_ints(tokens[:-1]), loss_fn_inputs=inputs)

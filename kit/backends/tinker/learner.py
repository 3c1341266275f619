"""An adapter in training on Tinker."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from tinker import types

from policylab.kit.backends.tinker.account import Account
from policylab.kit.backends.tinker.ledger import dollars
from policylab.kit.backends.tinker.profile import Profile
from policylab.kit.backends.tinker.sampler import TinkerSampler
from policylab.kit.backends.tinker.service import Service
from policylab.kit.backends.tinker.storage import Storage
from policylab.kit.core.datums import Datum
from policylab.kit.core.usage import Usage
from policylab.scorer.prices import STEP_DAYS


def to_tinker(datum: Datum) -> types.Datum:
    """A model's input is the tokens but the last; its targets, all but the first."""
    tokens, shape = datum.prompt + datum.tokens, [datum.length]
    over_prompt = [0.0] * (len(datum.prompt) - 1)
    columns = {"weights": datum.weights}
    if datum.logprobs is not None:
        columns = {"logprobs": datum.logprobs, "advantages": datum.weights}
    inputs = {
        name: types.TensorData(data=over_prompt + values, dtype="float32", shape=shape)
        for name, values in columns.items()
    }
    inputs["target_tokens"] = types.TensorData(data=tokens[1:], dtype="int64", shape=shape)
    return types.Datum(model_input=types.ModelInput.from_ints(tokens[:-1]), loss_fn_inputs=inputs)


class TinkerLearner:
    def __init__(
        self,
        profile: Profile,
        account: Account,
        storage: Storage,
        rank: int,
        state: str | None,
        with_optimiser: bool,
    ) -> None:
        self._profile, self._account, self._storage = profile, account, storage
        self._rank, self._state, self._with_optimiser = rank, state, with_optimiser

    def sampler(self, label: str) -> TinkerSampler:
        def connect(service: Service) -> Any:
            client = self._client
            return service.result(client.save_weights_and_get_sampling_client, "saving weights")

        return TinkerSampler(label, self._profile, self._account, connect)

    def update(self, data: Sequence[Datum], learning_rate: float, step: int) -> float | None:
        usage, prices = Usage(train=sum(datum.length for datum in data)), self._profile.ceiling
        loss = "cross_entropy" if data[0].logprobs is None else "importance_sampling"
        sent, adam = list(map(to_tinker, data)), types.AdamParams(learning_rate=learning_rate)
        ledger = self._account.ledger
        ledger.require(dollars(usage, prices) + self._storage.of_a_step(self._rank))
        client, service = self._client, self._account.service()
        entry = ledger.reserve(f"training step {step}", self._profile.name, usage, prices)
        output = service.result(lambda: client.forward_backward(sent, loss), "training")
        ledger.settle(entry, usage, prices)
        service.result(lambda: client.optim_step(adam), "updating")
        total: float | None = output.metrics.get("loss:sum")
        return total

    def save(self, step: int) -> str:
        return self._storage.save(self._client, "weights", f"step-{step}", self._rank, STEP_DAYS)

    def finish(self) -> tuple[str, str]:
        self._storage.require_final(self._rank)
        state = self._storage.save(self._client, "weights", "final", self._rank)
        return state, self._storage.save(self._client, "sampler_weights", "final", self._rank)

    @cached_property
    def _client(self) -> Any:
        service, state = self._account.service(), self._state
        client, model = service.client, self._profile.name
        if state is None:
            return service.result(
                lambda: client.create_lora_training_client(model, self._rank),
                "creating the adapter",
            )
        load: Any = client.create_training_client_from_state
        if self._with_optimiser:
            load = client.create_training_client_from_state_with_optimizer
        doing = f"loading {state} (a step's lasts {STEP_DAYS} days, and an adapter its --keep-days)"
        return service.result(lambda: load(state), doing)

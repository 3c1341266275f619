"""Paid sampling and training. A request is in the ledger before it is sent, and is settled once its
answer is saved.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

from tinker import types

from policylab.kit.backends.tinker.ledger import dollars
from policylab.kit.backends.tinker.profile import Profile
from policylab.kit.backends.tinker.service import Account
from policylab.kit.backends.tinker.storage import Storage
from policylab.kit.core.datums import Datum
from policylab.kit.core.model import Usage
from policylab.kit.core.sampling import Completion, R, TokenSampler, ToRead, ToWrite
from policylab.scorer.prices import STEP_DAYS

IN_FLIGHT = 256


class TinkerSampler(TokenSampler):
    """`connect` gives the SDK's sampling client, and is called only if something is bought."""

    def __init__(
        self, label: str, profile: Profile, account: Account, connect: Callable[[], Any]
    ) -> None:
        super().__init__(label, profile, account.answers)
        self._account, self._prices, self._client = account, profile.ceiling, cache(connect)

    def write(self, requests: Sequence[ToWrite]) -> Iterator[tuple[ToWrite, list[Completion]]]:
        def send(client: Any, asked: ToWrite) -> Any:
            # There is no seed, because a seed makes a group's replies identical.
            params = types.SamplingParams(
                max_tokens=asked.max_tokens,
                stop=self.model.renderer.stop,
                temperature=asked.temperature,
            )
            return client.sample(types.ModelInput.from_ints(asked.prompt), asked.count, params)

        def most(asked: ToWrite) -> Usage:
            return Usage(len(asked.prompt), asked.max_tokens) * asked.count

        def keep(asked: ToWrite, response: Any) -> tuple[list[Completion], Usage]:
            replies = [(s.tokens, s.logprobs, s.stop_reason == "stop") for s in response.sequences]
            written = sum(len(tokens) for tokens, _, _ in replies)
            return replies, Usage(asked.count * len(asked.prompt), written)

        return self._buy(requests, most, send, keep)

    def read(self, requests: Sequence[ToRead]) -> Iterator[tuple[ToRead, list[float]]]:
        def send(client: Any, asked: ToRead) -> Any:
            return client.compute_logprobs(types.ModelInput.from_ints(asked.prompt + asked.tokens))

        def most(asked: ToRead) -> Usage:
            return Usage(prompt=len(asked.prompt) + len(asked.tokens), sample=1)

        def keep(asked: ToRead, values: Any) -> tuple[list[float], Usage]:
            # From the end, since servers differ on whether the first token gets a place.
            return values[-len(asked.tokens) :], most(asked)

        return self._buy(requests, most, send, keep)

    def _buy(
        self,
        requests: Sequence[R],
        most: Callable[[R], Usage],
        send: Callable[[Any, R], Any],
        keep: Callable[[R, Any], tuple[Any, Usage]],
    ) -> Iterator[tuple[R, Any]]:
        ledger, service, prices = self._account.ledger, self._account.service, self._prices
        for start in range(0, len(requests), IN_FLIGHT):
            some = requests[start : start + IN_FLIGHT]
            ledger.require(sum(dollars(most(request), prices) for request in some))
            client, pool = self._client(), ThreadPoolExecutor(len(some))
            entries = [ledger.reserve(self.label, self.model_name, most(r), prices) for r in some]
            waiting = {
                pool.submit(service.result, partial(send, client, r), "sampling"): (r, entry)
                for r, entry in zip(some, entries, strict=True)
            }
            pool.shutdown(wait=False)
            for done in as_completed(waiting):
                if not done.exception():  # Keep all that did arrive before telling of what did not.
                    request, entry = waiting[done]
                    answer, used = keep(request, done.result())
                    yield request, answer
                    ledger.settle(entry, used, prices)
            for done in waiting:
                done.result()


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


@dataclass
class TinkerLearner:
    profile: Profile
    account: Account
    storage: Storage
    rank: int
    state: str | None
    with_optimiser: bool

    def sampler(self, label: str) -> TinkerSampler:
        def connect() -> Any:
            save = self._client.save_weights_and_get_sampling_client
            return self.account.service.result(save, "saving weights")

        return TinkerSampler(label, self.profile, self.account, connect)

    def update(self, data: Sequence[Datum], learning_rate: float, step: int) -> float | None:
        usage, prices = Usage(train=sum(datum.length for datum in data)), self.profile.ceiling
        loss = "cross_entropy" if data[0].logprobs is None else "importance_sampling"
        sent, adam = list(map(to_tinker, data)), types.AdamParams(learning_rate=learning_rate)
        ledger = self.account.ledger
        ledger.require(dollars(usage, prices) + self.storage.of_a_step(self.rank))
        client, service = self._client, self.account.service
        entry = ledger.reserve(f"training step {step}", self.profile.name, usage, prices)
        output = service.result(lambda: client.forward_backward(sent, loss), "training")
        ledger.settle(entry, usage, prices)
        service.result(lambda: client.optim_step(adam), "updating")
        total: float | None = output.metrics.get("loss:sum")
        return total

    def save(self, step: int) -> str:
        return self.storage.save(self._client, "weights", f"step-{step}", self.rank, STEP_DAYS)

    def finish(self) -> tuple[str, str]:
        self.storage.require_final(self.rank)
        state = self.storage.save(self._client, "weights", "final", self.rank)
        return state, self.storage.save(self._client, "sampler_weights", "final", self.rank)

    @cached_property
    def _client(self) -> Any:
        service, client, state = self.account.service, self.account.service.client, self.state
        if state is None:
            create = partial(client.create_lora_training_client, self.profile.name, self.rank)
            return service.result(create, "creating the adapter")
        load: Any = client.create_training_client_from_state
        if self.with_optimiser:
            load = client.create_training_client_from_state_with_optimizer
        doing = f"loading {state} (a step's lasts {STEP_DAYS} days, and an adapter its --keep-days)"
        return service.result(lambda: load(state), doing)

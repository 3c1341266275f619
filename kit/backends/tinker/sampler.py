"""Paid sampling. A request is in the ledger before it is sent, and settled once its answer is saved."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cache, partial
from typing import Any

from tinker import types

from policylab.kit.backends.tinker.account import Account
from policylab.kit.backends.tinker.ledger import dollars
from policylab.kit.backends.tinker.profile import Profile
from policylab.kit.backends.tinker.service import Service
from policylab.kit.core.sampling import Completion, R, TokenSampler, ToRead, ToWrite
from policylab.kit.core.usage import Usage

IN_FLIGHT = 256


class TinkerSampler(TokenSampler):
    """`connect` gives the SDK's sampling client, and is called only if something is bought."""

    def __init__(
        self, label: str, profile: Profile, account: Account, connect: Callable[[Service], Any]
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
        ledger, prices = self._account.ledger, self._prices
        for start in range(0, len(requests), IN_FLIGHT):
            together = requests[start : start + IN_FLIGHT]
            ledger.require(sum(dollars(most(request), prices) for request in together))
            service = self._account.service()
            client, pool = self._client(service), ThreadPoolExecutor(len(together))
            entries = [
                ledger.reserve(self.label, self.model.name, most(r), prices) for r in together
            ]
            waiting = {
                pool.submit(service.result, partial(send, client, r), "sampling"): (r, entry)
                for r, entry in zip(together, entries, strict=True)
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

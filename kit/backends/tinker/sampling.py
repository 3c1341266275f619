"""Paid sampling. Each answer is saved as it arrives, and never bought twice."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from tinker import types

from policylab.kit.backends.tinker.ledger import Ledger, Usage
from policylab.kit.backends.tinker.profile import Profile
from policylab.kit.backends.tinker.service import Service
from policylab.kit.core.journal import Journal
from policylab.scorer.errors import InputError

IN_FLIGHT = 256


@dataclass(frozen=True)
class Rollout:
    """`text` is None if the reply was cut off, or could not be parsed.

    With several turns, `mask` is 1 on each of `tokens` that the model wrote, and 0 on the rest.
    """

    prompt: list[int]
    tokens: list[int]
    logprobs: list[float]
    text: str | None
    mask: list[int] | None = None

    def masked(self, values: Sequence[float]) -> list[float]:
        return [v * own for v, own in zip(values, self.mask or [1] * len(values), strict=True)]


@dataclass(frozen=True)
class _Request:
    key: str
    most: Usage
    send: Callable[[Any], Any]
    keep: Callable[[Any], tuple[Any, Usage]]


class Answers:
    """What has been bought in one folder."""

    def __init__(self, path: Path) -> None:
        self._journal = Journal(path)
        self.by_key = {record["key"]: record["answer"] for record in self._journal.records}

    def add(self, key: str, answer: Any) -> None:
        self._journal.add(key=key, answer=answer)
        self.by_key[key] = answer


class Sampler:
    """`label` names the weights and the purpose. `connect` is called only if something is bought."""

    def __init__(
        self,
        label: str,
        profile: Profile,
        connect: Callable[[], Any],
        service: Callable[[], Service],
        ledger: Ledger,
        answers: Answers,
    ) -> None:
        self.label, self.profile, self._client = label, profile, cache(connect)
        self._service, self._ledger, self._answers = service, ledger, answers

    def unbought(
        self, prompts: Sequence[list[int]], count: int, max_tokens: int
    ) -> list[list[int]]:
        requests = self._sample_requests(prompts, count, max_tokens)
        return [
            p for p, r in zip(prompts, requests, strict=True) if r.key not in self._answers.by_key
        ]

    def sample(
        self,
        prompts: Sequence[list[int]],
        count: int,
        max_tokens: int,
        temperature: float = 1,
        names: Sequence[str] | None = None,
    ) -> list[list[Rollout]]:
        """Train at temperature 1 only, since log-probabilities may ignore any other.

        There is no seed, because a seed makes a group's replies identical. Equal prompts are told
        apart by their `names`, or else by their places.
        """
        groups = self._buy(self._sample_requests(prompts, count, max_tokens, temperature, names))
        parse = self.profile.renderer.reply
        return [
            [
                Rollout(prompt, tokens, logprobs, parse(tokens) if ended else None)
                for tokens, logprobs, ended in group
            ]
            for prompt, group in zip(prompts, groups, strict=True)
        ]

    def logprobs(self, rollouts: Sequence[Rollout]) -> list[list[float]]:
        """What these weights make of replies that others wrote."""

        def request(rollout: Rollout) -> _Request:
            whole = rollout.prompt + rollout.tokens
            usage = Usage(prompt=len(whole), sample=1)
            return _Request(
                self._key("logprobs", whole),
                usage,
                lambda client: client.compute_logprobs(types.ModelInput.from_ints(whole)),
                # From the end, since servers differ on whether the first token gets a place.
                lambda values: (values[-len(rollout.tokens) :], usage),
            )

        return self._buy([request(rollout) for rollout in rollouts])

    def _sample_requests(
        self,
        prompts: Sequence[list[int]],
        count: int,
        max_tokens: int,
        temperature: float = 1,
        names: Sequence[str] | None = None,
    ) -> list[_Request]:
        stop = self.profile.renderer.stop
        params = types.SamplingParams(max_tokens=max_tokens, stop=stop, temperature=temperature)

        def request(name: object, prompt: list[int]) -> _Request:
            if len(prompt) + max_tokens > self.profile.context:
                raise InputError(
                    f"a prompt of {len(prompt):,} tokens and --max-tokens exceed the context."
                )

            def keep(response: Any) -> tuple[Any, Usage]:
                replies = [
                    (s.tokens, s.logprobs, s.stop_reason == "stop") for s in response.sequences
                ]
                return replies, Usage(count * len(prompt), sum(len(reply[0]) for reply in replies))

            return _Request(
                self._key(name, prompt, count, max_tokens, temperature),
                Usage(len(prompt), max_tokens) * count,
                lambda client: client.sample(types.ModelInput.from_ints(prompt), count, params),
                keep,
            )

        return list(map(request, names or range(len(prompts)), prompts))

    def _key(self, *parts: object) -> str:
        return hashlib.sha256(repr((self.label, self.profile.model, parts)).encode()).hexdigest()[
            :24
        ]

    def _buy(self, requests: Sequence[_Request]) -> list[Any]:
        wanted = list({r.key: r for r in requests if r.key not in self._answers.by_key}.values())
        for start in range(0, len(wanted), IN_FLIGHT):
            self._buy_together(wanted[start : start + IN_FLIGHT])
        return [self._answers.by_key[request.key] for request in requests]

    def _buy_together(self, requests: Sequence[_Request]) -> None:
        prices, ledger, service = self.profile.ceiling, self._ledger, self._service()
        ledger.require(sum(request.most.dollars(prices) for request in requests))
        client, pool = self._client(), ThreadPoolExecutor(len(requests))
        entries = [ledger.reserve(self.label, self.profile.model, r.most, prices) for r in requests]
        waiting = {
            pool.submit(service.result, partial(request.send, client), "sampling"): (request, entry)
            for request, entry in zip(requests, entries, strict=True)
        }
        pool.shutdown(wait=False)
        for done in as_completed(waiting):
            if not done.exception():  # Keep all that did arrive before telling of what did not.
                request, entry = waiting[done]
                answer, used = request.keep(done.result())
                self._answers.add(request.key, answer)
                ledger.settle(entry, used, prices)
        for done in waiting:
            done.result()

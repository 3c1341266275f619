"""The engine behind the four calls of Tinker's client, so that the two loops read alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal

import numpy as np

from policylab.engine.adam import Adam, AdamParams
from policylab.engine.adapter import Adapter, uniform
from policylab.engine.checkpoint import Array, Base
from policylab.engine.layers import log_softmax
from policylab.engine.model import Model
from policylab.engine.tape import Tape
from policylab.engine.vocabulary import END_ID
from policylab.scorer.errors import InputError

BATCH = 16
SHORTEST_ROOM = 8

Tokens = Sequence[int]
Backend = Callable[[Base, Tape], Model]
Loss = Literal["importance_sampling", "cross_entropy"]


@dataclass(frozen=True)
class Sample:
    """`logprobs` are those of the distribution that the tokens were drawn from."""

    tokens: Tokens
    logprobs: Array


@dataclass(frozen=True)
class Datum:
    """A reply to learn from. `weights` is its advantage, or a weight for each of its tokens."""

    prompt: Tokens
    sample: Sample
    weights: float | Array


@dataclass(frozen=True)
class Likelihoods:
    """A reply's tokens as the model in training and the base see them."""

    logprobs: Array
    base_logprobs: Array
    divergence: Array


class Workspace:
    """All the memory that the engine needs, allocated once and shared by every client."""

    def __init__(self, base: Base, backend: Backend = Model) -> None:
        self.base = base
        self.tape = Tape(BATCH, base.context)
        self.model, self.base_model = backend(base, self.tape), backend(base, self.tape)
        self._adapter: Adapter | None = None
        self._on_tape: list[tuple[Tokens, Tokens]] = []

    def sample(
        self,
        adapter: Adapter,
        prompts: Sequence[Tokens],
        random: Random,
        temperature: float,
        most: int,
    ) -> list[Sample]:
        tape, context = self.tape, self.base.context
        self._start(adapter, prompts, [SHORTEST_ROOM] * len(prompts))
        if tape.rows:
            self.model.forward(slice(0, tape.rows))
        first_B = np.array([prompt[-1] for prompt in prompts], np.int32)
        limit_B = np.minimum(tape.length_B[: len(prompts)] + min(most, context), context)
        self.model.decode(first_B, limit_B, uniform(random, (context, len(prompts))), temperature)
        samples = []
        for sequence in range(len(prompts)):
            rows = tape.rows_of_reply(sequence)
            tokens = tape.target_N[rows]
            if temperature == 1:
                logprobs = self.model.kept.logprobs_NV[rows, tokens]
            else:
                tempered = log_softmax(self.model.kept.logprobs_NV[rows] / temperature)
                logprobs = tempered[np.arange(len(rows)), tokens]
            samples.append(Sample(tokens.tolist(), logprobs))
        self._on_tape = [(p, sample.tokens) for p, sample in zip(prompts, samples, strict=True)]
        return samples

    def read(self, adapter: Adapter, pairs: list[tuple[Tokens, Tokens]]) -> None:
        """Put prompts and replies on the tape, unless these weights have just sampled them."""
        if adapter is self._adapter and pairs == self._on_tape:
            return
        self._start(adapter, [prompt for prompt, _ in pairs], [len(reply) for _, reply in pairs])
        for sequence, (prompt, reply) in enumerate(pairs):
            if not reply or not 0 <= min(reply) <= max(reply) < self.base.vocabulary.writable:
                raise InputError("a reply is empty, or has a token that the model cannot write.")
            self.tape.target_N[self.tape.extend(sequence, [prompt[-1], *reply[:-1]])] = reply
        self.model.forward(slice(0, self.tape.rows))
        self._on_tape = pairs

    def by_reply(self, values_N: Array) -> list[Array]:
        return [values_N[self.tape.rows_of_reply(index)] for index in range(len(self._on_tape))]

    def _start(self, adapter: Adapter, prompts: Sequence[Tokens], room: Sequence[int]) -> None:
        for prompt, needed in zip(prompts, room, strict=True):
            if len(prompt) + needed - 1 > self.base.context:
                raise InputError(
                    f"a case of {len(prompt)} tokens leaves no room for its reply: the small "
                    f"model holds {self.base.context}. Shorten the message."
                )
        if adapter is not self._adapter:
            self.model.adapt(adapter)
        self._adapter, self._on_tape = adapter, []
        self.tape.start(prompts)


@dataclass(frozen=True)
class SamplingClient:
    """The model as it was at one moment. Its adapter never changes."""

    bench: Workspace
    adapter: Adapter

    def sample(
        self,
        prompts: Sequence[Tokens],
        num_samples: int,
        random: Random,
        temperature: float = 1.0,
        max_tokens: int = 1_000,
    ) -> list[list[Sample]]:
        """A group of replies to each prompt. Unlike Tinker's, one call takes them all."""
        each = [prompt for prompt in prompts for _ in range(num_samples)]
        samples: list[Sample] = []
        for start in range(0, len(each), BATCH):
            batch = each[start : start + BATCH]
            samples += self.bench.sample(self.adapter, batch, random, temperature, max_tokens)
        return [samples[start : start + num_samples] for start in range(0, len(each), num_samples)]

    def compute_logprobs(self, pairs: Sequence[tuple[Tokens, Tokens]]) -> list[Array]:
        """For each prompt and reply, the log-probability of each token of the reply."""
        logprobs = []
        for start in range(0, len(pairs), BATCH):
            self.bench.read(self.adapter, list(pairs[start : start + BATCH]))
            logprobs += self.bench.by_reply(self.bench.model.target_logprobs())
        return logprobs

    def next_token_logprobs(self, prompts: Sequence[Tokens]) -> Array:
        """For each prompt, the log-probability of every token that could come next."""
        rows = []
        for start in range(0, len(prompts), BATCH):
            self.bench.read(self.adapter, [(p, [END_ID]) for p in prompts[start : start + BATCH]])
            rows += self.bench.by_reply(self.bench.model.kept.logprobs_NV)
        return np.concatenate(rows)


class TrainingClient:
    def __init__(self, bench: Workspace, adapter: Adapter, rates: Array) -> None:
        self.bench, self.adapter = bench, adapter
        self.gradient = adapter.zeros()
        self.adam = Adam(rates)

    def save_weights_and_get_sampling_client(self) -> SamplingClient:
        return SamplingClient(self.bench, self.adapter)

    def forward_backward(
        self, data: Sequence[Datum], loss_fn: Loss, base_penalty: float = 0.0
    ) -> list[Likelihoods]:
        """Add up the gradient of a loss that is summed over tokens and averaged over replies.

        importance_sampling:  -advantage * p(token) / p_when_sampled(token)
        cross_entropy:        -weight * log p(token)
        and at each token:    +base_penalty * KL(p, base)
        """
        bench, tape, likelihoods = self.bench, self.bench.tape, list[Likelihoods]()
        for start in range(0, len(data), BATCH):
            batch = data[start : start + BATCH]
            bench.read(self.adapter, [(datum.prompt, datum.sample.tokens) for datum in batch])
            bench.base_model.forward(slice(0, tape.rows))
            logprobs_N = bench.model.target_logprobs()
            push_N, divergence_N = np.zeros((2, tape.rows), np.float32)
            for sequence, datum in enumerate(batch):
                rows = tape.rows_of_reply(sequence)
                push_N[rows] = datum.weights / len(data)
                if loss_fn == "importance_sampling":
                    push_N[rows] *= np.exp(logprobs_N[rows] - datum.sample.logprobs)
            d_logits_NV, divergence_N[tape.reply_rows] = bench.model.loss_backward(
                push_N[tape.reply_rows], bench.base_model, base_penalty / len(data)
            )
            bench.model.backward(d_logits_NV, self.adapter, self.gradient)
            columns = (logprobs_N, bench.base_model.target_logprobs(), divergence_N)
            likelihoods += map(Likelihoods, *map(bench.by_reply, columns))
        return likelihoods

    def optim_step(self, params: AdamParams) -> None:
        self.adapter = self.adapter.copy()  # Sampling clients keep the weights that they have.
        self.adam.step(self.adapter.values, self.gradient.values, params)
        self.gradient.values[:] = 0

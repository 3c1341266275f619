"""Fitting a policy's own meanings to their sentences. It is seeded, so one file gives one adapter.

The shared layers read each sentence once. Only the top two are then run, forward and backward, by
the graph that training/step_graph.py wrote.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from random import Random
from statistics import fmean
from typing import NamedTuple

from policylab.meaning import files
from policylab.meaning.adapter import ADAPTER_SIZE, BETAS, HEAD_SIZE, WIDTH, Adapter, first_weights
from policylab.meaning.passages import Passage, batches_of, inputs_of, passages_of
from policylab.meaning.tensors import Run, Tensor, Work, floats, integers
from policylab.meaning.tokens import Vocabulary
from policylab.scorer.meanings import Meaning

BATCH, EPOCHS, FEWEST_STEPS, WARM_UP = 16, 5, 120, 10
RATE, HEAD_RATE = 3e-3, 3e-3
ASSUMED = 0.15  # The weight of a "no" from another meaning's sentence, or from an everyday one.
DROPPED = 0.1  # Of a sentence's tokens, at each sight of it, so that no one word carries it.
# One sentence in so many is kept back to measure the fit on, until this share of the steps is done.
KEPT_BACK, MEASURED_AT = 6, 0.6
FIRST_BIAS, SEED = -2.0, 0
SHIFT = 0.0  # Added to a logit.
RECIPE = (BATCH, EPOCHS, FEWEST_STEPS, RATE, HEAD_RATE, ASSUMED, DROPPED, KEPT_BACK, MEASURED_AT)
_TOKEN_BYTES = 4 * WIDTH


class _Example(NamedTuple):
    passage: Passage
    truths: dict[int, bool]  # By the meaning's place. Of the others, it is assumed to do none.
    is_kept_back: bool


class Fit:
    def __init__(
        self, vocabulary: Vocabulary, meanings: Sequence[Meaning], everyday: Sequence[str]
    ) -> None:
        self._meanings, self._random = meanings, Random(SEED)
        self._examples = list(_examples(vocabulary, meanings, everyday))
        self._shared: dict[Passage, bytes] = {}
        self._steps = max(FEWEST_STEPS, EPOCHS * len(self._examples) // BATCH)
        self.share_done = 0.0

    def work(self) -> Work[Adapter]:
        for batch in batches_of(each.passage for each in self._examples):
            (shared,) = yield Run(files.NETWORK, inputs_of(batch), ("shared",))
            self._shared.update(zip(batch, shared.pieces(), strict=True))
        count = len(self._meanings)
        head = chain([0.0] * (2 * WIDTH * count), [FIRST_BIAS] * count)
        state = [
            _with_moments(floats(first_weights(self._random), ADAPTER_SIZE)),
            _with_moments(floats(head, HEAD_SIZE, count)),
        ]
        measured_at = int(MEASURED_AT * self._steps)
        early = [each for each in self._examples if not each.is_kept_back]
        state = yield from self._train(state, early, range(measured_at))
        accuracy = yield from self._measure(state)
        state = yield from self._train(state, self._examples, range(measured_at, self._steps))
        weights, head_weights = (Tensor(s.kind, s.shape[1:], s.pieces()[0]) for s in state)
        return Adapter(weights, head_weights, accuracy)

    def _train(
        self, state: list[Tensor], examples: Sequence[_Example], steps: range
    ) -> Work[list[Tensor]]:
        waiting: list[_Example] = []
        for step in steps:
            if len(waiting) < BATCH:
                waiting += self._random.sample(examples, len(examples))
            batch, waiting = waiting[:BATCH], waiting[BATCH:]
            share = min((step + 1) / WARM_UP, 1 - step / self._steps)
            share *= math.sqrt(1 - BETAS[1] ** (step + 1)) / (1 - BETAS[0] ** (step + 1))
            inputs = self._inputs(state, batch, share, DROPPED)
            state = yield Run(files.STEP, inputs, ("new_adapter", "new_head"))
            self.share_done = (step + 1) / self._steps
        return state

    def _measure(self, state: list[Tensor]) -> Work[dict[str, float]]:
        kept_back = [each for each in self._examples if each.is_kept_back]
        logits: list[dict[bool, list[float]]] = [{True: [], False: []} for _ in self._meanings]
        for start in range(0, len(kept_back), BATCH):
            batch = kept_back[start : start + BATCH]
            (found,) = yield Run(files.STEP, self._inputs(state, batch, 0, 0), ("logits",))
            for example, row in zip(batch, found.rows(), strict=True):
                for place, truth in example.truths.items():
                    logits[place][truth].append(row[place])
        return {
            meaning.id: fmean(yes > no for yes in own[True] for no in own[False])
            for meaning, own in zip(self._meanings, logits, strict=True)
        }

    def _inputs(
        self, state: list[Tensor], batch: Sequence[_Example], share: float, dropped: float
    ) -> dict[str, Tensor]:
        sentences = [self._tokens(each.passage, dropped) for each in batch]
        lengths = list(map(len, sentences))
        width, starts = max(lengths), [0, *accumulate(lengths)]
        padded = [(row, at) for row in range(len(batch)) for at in range(width)]
        real = [at < lengths[row] for row, at in padded]
        slots = (starts[row] + min(at, lengths[row] - 1) for row, at in padded)
        truths = [each.truths.get(at) for each in batch for at in range(len(self._meanings))]
        tokens, answers = (len(batch), width), (len(batch), len(self._meanings))
        return {
            "hidden": Tensor("float32", (starts[-1], WIDTH), b"".join(chain(*sentences))),
            "slots": integers(slots, *tokens),
            "places": integers((at for at, is_real in enumerate(real) if is_real), starts[-1]),
            "real": floats(real, *tokens),
            "truths": floats((truth is True for truth in truths), *answers),
            "sure": floats((truth is not None for truth in truths), *answers),
            "assumed": floats((ASSUMED if truth is None else 0 for truth in truths), *answers),
            "adapter": state[0],
            "head": state[1],
            "rates": floats((share * RATE, share * HEAD_RATE), 2),
        }

    def _tokens(self, passage: Passage, dropped: float) -> list[memoryview]:
        """The marks at either end are never dropped."""
        shared, last = memoryview(self._shared[passage]), len(passage.ids) - 1
        kept = (at for at in range(last + 1) if at in (0, last) or self._random.random() >= dropped)
        return [shared[at * _TOKEN_BYTES : (at + 1) * _TOKEN_BYTES] for at in kept]


def _examples(
    vocabulary: Vocabulary, meanings: Sequence[Meaning], everyday: Sequence[str]
) -> Iterator[_Example]:
    """A sentence that several meanings list is one example."""
    truths: dict[Passage, dict[int, bool]] = {}
    kept_back = set()
    for place, meaning in enumerate(meanings):
        for truth, sentences in ((True, meaning.does), (False, meaning.does_not)):
            for index, sentence in enumerate(dict.fromkeys(sentences)):
                passage = passages_of(vocabulary, "", sentence)[0]
                truths.setdefault(passage, {})[place] = truth
                if index % KEPT_BACK == KEPT_BACK // 2:
                    kept_back.add(passage)
    for sentence in everyday:
        truths.setdefault(passages_of(vocabulary, "", sentence)[0], {})
    return (_Example(passage, own, passage in kept_back) for passage, own in truths.items())


def _with_moments(weights: Tensor) -> Tensor:
    return Tensor(weights.kind, (3, *weights.shape), weights.data + bytes(2 * len(weights.data)))

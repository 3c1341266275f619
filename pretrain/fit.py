"""Pretraining: next-token prediction on replies that are written afresh for every step.

It starts from a general base (general.py), which can already copy a fact and keep its place in a
reply, and adapts every weight of it. Nothing here prints or draws.

Shapes: N rows of replies, V writable tokens, D width.
"""

import hashlib
import io
import zipfile
from collections.abc import Sequence
from random import Random

import numpy as np

from policylab.engine.adam import Adam, AdamParams
from policylab.engine.adapter import uniform
from policylab.engine.checkpoint import Array, Base, Ints
from policylab.engine.client import Backend
from policylab.engine.model import Model
from policylab.engine.muon import Muon
from policylab.engine.tape import Tape
from policylab.engine.vocabulary import END_ID
from policylab.engine.weights import Weights
from policylab.pretrain.features import CHANNEL_SIZE, value_embeddings
from policylab.pretrain.head_start import CHANNELS, HeadStart
from policylab.pretrain.tokens import vocabulary_of
from policylab.pretrain.writer.writer import Example, Writer
from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError

STEPS = 300
TOKENS_PER_STEP, MOST_REPLIES = 800, 16
MATRIX_RATE, EMBEDDING_RATE = 0.01, 0.02
POSITION_RATE = 0.2  # Of that.
WARM_UP_STEPS = 5
NEW_WORD_SIZE = 0.2
# Reading the case shows in a few tokens of a reply, so those count several times.
DECISION_WEIGHT = COPY_WEIGHT = 3.0


class Pretraining:
    """`base` is the model as it stands, and changes with each step.

    Two with the same `key` make the same base, so one can `resume` the other's `state`.
    """

    def __init__(
        self,
        writer: Writer,
        general: Base,
        backend: Backend = Model,
        seed: int = 0,
        steps: int = STEPS,
    ) -> None:
        self.writer, self.seed, self.steps, self.steps_done = writer, seed, steps, 0
        made_from = f"{writer.fingerprint} {general.sha256} {seed} {steps}"
        self.key = hashlib.sha256(made_from.encode()).hexdigest()[:32]
        random, vocabulary = Random(f"pretraining {seed}"), vocabulary_of(writer)
        self.head_start = HeadStart(writer, vocabulary, random)
        width = general.embedding.shape[1]
        embedding = value_embeddings(vocabulary, self.head_start, width, random)
        self._levels_VC = embedding[:, :CHANNELS] / CHANNEL_SIZE
        self.word_ids = np.flatnonzero(~embedding.any(axis=1))
        self._last_word = self.word_ids[self.word_ids < vocabulary.writable].max()
        words = _embeddings(
            [vocabulary.tokens[id_] for id_ in self.word_ids.tolist()], general, random
        )
        self._table = np.vstack([general.positions, words])  # All that Adam trains.
        positions, self._words = np.split(self._table, [general.context])
        rates = np.ones_like(self._table)
        rates[: general.context] = POSITION_RATE
        blocks = [[matrix.copy() for matrix in block] for block in general.blocks]
        channels, openers = self.head_start.channels, self.head_start.openers
        self.base = Base(vocabulary, embedding, positions, blocks, channels, openers=openers)
        self.model = backend(self.base, Tape(MOST_REPLIES, general.context))
        self.gradient = Weights(self.base)
        self._adam = Adam(rates)
        self._muon = Muon([matrix for block in blocks for matrix in block], self.model.product)
        self._take_up_the_weights()

    def step(self, pace: float = 1.0) -> float:
        """Gives the loss: how far the model's odds are from the Writer's, per token."""
        loss = self.forward_backward(self._batch(Random(f"{self.seed} {self.steps_done}")))
        warming = (self.steps_done + 1) / WARM_UP_STEPS
        pace *= min(warming, 1.0, (self.steps - self.steps_done) / (0.8 * self.steps))
        self._muon.step(self.gradient.matrices[:-1], pace * MATRIX_RATE)
        adam = AdamParams(pace * EMBEDDING_RATE, beta2=0.98)
        self._adam.step(self._table, self.table_gradient(), adam)
        self._take_up_the_weights()
        self.steps_done += 1
        return loss

    def sample(self, seed: int = 0) -> str:
        """What the model now replies to one case, which is the same case every time."""
        vocabulary, tape = self.base.vocabulary, self.model.tape
        prompt = vocabulary.prompt(self.writer.kinds[0].draw(Random(seed)))
        self.model.forward(tape.start([prompt]))
        draws_T1 = uniform(Random(f"{seed} {self.steps_done}"), (self.base.context, 1))
        first, limit = np.array([[prompt[-1]], [self.base.context]], np.int32)
        self.model.decode(first, limit, draws_T1, 1.0)
        return vocabulary.decode(tape.target_N[tape.reply_rows].tolist())

    def forward_backward(self, examples: Sequence[Example]) -> float:
        """Sets `gradient`, for the cross-entropy with the Writer's odds and the head start's loss."""
        tape, vocabulary = self.model.tape, self.base.vocabulary
        prompts = [vocabulary.prompt(example.case) for example in examples]
        tape.start(prompts)
        cells, levels = list[tuple[int, int, float]](), dict[int, Array]()
        for sequence, (example, prompt) in enumerate(zip(examples, prompts, strict=True)):
            written, first = example.written, tape.rows - tape.prompt_rows
            room, ids = self.base.context - len(prompt), self._ids_for(example.case)
            reply = [ids[token] for token in written.tokens[:room]]
            tape.extend(sequence, [prompt[-1], *reply[:-1]])
            rows = enumerate(written.odds[:room], first)
            cells += [(row, ids[token], odds[token]) for row, odds in rows for token in odds]
            if written.decision_at is not None and written.decision_at < room:
                levels[first + written.decision_at] = self._levels_VC[prompt].sum(axis=0)
        self.model.forward(slice(0, tape.rows))

        rows_K, ids_K, odds_K = map(np.array, zip(*cells, strict=True))
        kept, count = self.model.kept, tape.rows - tape.prompt_rows
        push_N = np.full(count, 1 / count, np.float32)
        push_N[list(levels)] *= DECISION_WEIGHT
        push_N[rows_K[ids_K > self._last_word]] *= COPY_WEIGHT
        # The engine's loss has one target to a row. Take that out, and put the Writer's odds in.
        tape.target_N[tape.reply_rows] = END_ID
        d_logits_NV, _ = self.model.loss_backward(push_N, self.model, 0.0)
        d_logits_NV[:, END_ID] += push_N
        d_logits_NV[rows_K, ids_K] -= push_N[rows_K] * odds_K
        d_state_ND = self.head_start.loss_backward(kept.final.values_ND[tape.reply_rows], levels)
        self.gradient.values[:] = 0
        self.model.backward_to_weights(d_logits_NV, d_state_ND, self.gradient)
        gap_K = np.log(odds_K) - kept.logprobs_NV[tape.reply_rows][rows_K, ids_K]
        return float((odds_K * gap_K).sum() / count)

    def table_gradient(self) -> Array:
        """Of the positions and the words. The output layer is the embedding turned over."""
        d_embedding_VD = self.gradient.embedding.copy()
        d_embedding_VD[: self.base.vocabulary.writable] += self.gradient.matrices[-1].T
        return np.vstack([self.gradient.positions, d_embedding_VD[self.word_ids]])

    def state(self) -> bytes:
        """All that `resume` needs, to go on exactly as this would have."""
        file = io.BytesIO()
        np.savez(file, np.array(self.key), np.array(self.steps_done, np.int32), *self._arrays())
        return file.getvalue()

    def resume(self, state: bytes) -> None:
        try:
            with np.load(io.BytesIO(state), allow_pickle=False) as file:
                key, done, *arrays = (file[name] for name in file.files)
            if str(key) != self.key:
                raise ValueError
        except (ValueError, EOFError, zipfile.BadZipFile):
            raise InputError("this saved pretraining is damaged, or of another policy.") from None
        for ours, saved in zip(self._arrays(), arrays, strict=True):
            ours[:] = saved
        self.steps_done = self._adam.steps = int(done)
        self._take_up_the_weights()

    def _arrays(self) -> list[Array]:
        adam, muon = self._adam, self._muon
        return [self._table, adam.mean, adam.square, *muon.matrices, *muon.sums]

    def _batch(self, random: Random) -> list[Example]:
        """So many tokens, not so many replies, so that a step takes as long for any policy."""
        examples, tokens = list[Example](), 0
        while tokens < TOKENS_PER_STEP and len(examples) < MOST_REPLIES:
            examples.append(example := self.writer.example(random))
            tokens += len(self.base.vocabulary.prompt(example.case)) + len(example.written.tokens)
        return examples

    def _ids_for(self, case: Case) -> dict[str, int]:
        """Of the words, and of each "{fact}" in a reply to this case."""
        vocabulary = self.base.vocabulary
        tokens = {name: vocabulary.fact_tokens[case.kind, name].ids for name in case.facts}
        return vocabulary.ids | {
            f"{{{name}}}": tokens[name][value]
            for name, value in case.facts.items()
            if value in tokens[name]
        }

    def _take_up_the_weights(self) -> None:
        self.base.embedding[self.word_ids] = self._words
        self.model.reload()


def _embeddings(names: Sequence[str], general: Base, random: Random) -> Array:
    """The general base's, and random ones for the words that it lacks."""
    ids: Ints = np.array([general.vocabulary.ids.get(name, -1) for name in names], np.int32)
    fresh_ND = NEW_WORD_SIZE * 3**0.5 * (2 * uniform(random, general.embedding[ids].shape) - 1)
    return np.where(ids[:, None] < 0, fresh_ND, general.embedding[ids])

"""The tape: one row for each token that has gone through the model, with its activations.

It is the sampler's key-value cache and the backward pass's memory at once, so replies that were
just sampled need no second forward pass. A group's prompt is on it once, for all of its replies.

Shapes: N rows, B sequences, T positions, D width, F hidden width, V writable tokens.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from policylab.engine.checkpoint import Array, Base, Ints


@dataclass(frozen=True)
class Normed:
    values_ND: Array
    scale_N: Array


@dataclass(frozen=True)
class BlockActivations:
    before_attention: Normed
    qkv_NC: Array  # C = 3D: queries, keys, values.
    attended_ND: Array
    before_feed_forward: Normed
    hidden_NF: Array


class Activations:
    def __init__(self, base: Base, rows: int) -> None:
        width, hidden = base.blocks[0][2].shape

        def normed() -> Normed:
            return Normed(room(rows, width), room(rows))

        self.blocks = [
            BlockActivations(
                normed(),
                room(rows, 3 * width),
                room(rows, width),
                normed(),
                room(rows, hidden),
            )
            for _ in base.blocks
        ]
        self.final = normed()
        self.logprobs_NV = room(rows, base.vocabulary.writable)


class Tape:
    """Rows before `prompt_rows` hold prompts. Each later row predicts one token of a reply."""

    def __init__(self, sequences: int, context: int) -> None:
        self.capacity = sequences * context
        self.token_N, self.position_N, self.sequence_N, self.target_N = np.zeros(
            (4, self.capacity), np.int32
        )
        self.row_BT: Ints = np.zeros((sequences, context), np.int32)
        self.length_B: Ints = np.zeros(sequences, np.int32)
        self.rows = self.prompt_rows = 0

    @property
    def reply_rows(self) -> slice:
        return slice(self.prompt_rows, self.rows)

    def start(self, prompts: Sequence[Sequence[int]]) -> slice:
        """Begin again, with each prompt but its last token, which will open its reply's rows."""
        self.rows = 0
        self.row_BT[:] = self.length_B[:] = 0
        first_with: dict[tuple[int, ...], int] = {}
        for sequence, prompt in enumerate(prompts):
            first = first_with.setdefault(tuple(prompt), sequence)
            if first == sequence:
                self.extend(sequence, prompt[:-1])
            self.row_BT[sequence] = self.row_BT[first]
            self.length_B[sequence] = self.length_B[first]
        self.prompt_rows = self.rows
        return slice(0, self.rows)

    def extend(self, sequence: int, tokens: Sequence[int]) -> slice:
        """Add several tokens to one sequence."""
        positions = self.length_B[sequence] + np.arange(len(tokens))
        return self._add(sequence, positions, tokens)

    def advance(self, sequences: Ints, tokens: Ints) -> slice:
        """Add one token to each of several sequences."""
        return self._add(sequences, self.length_B[sequences], tokens)

    def rows_of_reply(self, sequence: int) -> Ints:
        rows = self.row_BT[sequence, : self.length_B[sequence]]
        return rows[rows >= self.prompt_rows]

    def _add(self, sequences: ArrayLike, positions: Ints, tokens: ArrayLike) -> slice:
        rows = slice(self.rows, self.rows + len(positions))
        self.sequence_N[rows] = sequences
        self.position_N[rows] = positions
        self.token_N[rows] = tokens
        self.row_BT[self.sequence_N[rows], self.position_N[rows]] = np.arange(rows.start, rows.stop)
        self.length_B[self.sequence_N[rows]] = self.position_N[rows] + 1
        self.rows = rows.stop
        return rows


def room(*shape: int) -> Array:
    """Starts on a cache line, so that an attention head's 16 numbers fill exactly one.

    It is not cleared: a tape's later rows are seldom reached, and untouched memory costs nothing.
    """
    size = math.prod(shape)
    spare = np.empty(size + 16, np.float32)
    skip = -spare.__array_interface__["data"][0] % 64 // 4
    return spare[skip : skip + size].reshape(shape)


def aligned(*shape: int) -> Array:
    """Room that holds zeros."""
    zeros = room(*shape)
    zeros[:] = 0
    return zeros

"""The model in plain numpy: its readable definition, and the reference for the SIMD kernels.

Shapes: N rows of the tape, B sequences, T positions, D width, F hidden width, V writable tokens.
"""

from collections.abc import Callable

import numpy as np

from policylab.engine.adapter import Adapter
from policylab.engine.checkpoint import Array, Base, Ints
from policylab.engine.layers import (
    Attention,
    exponential,
    log_softmax,
    lora,
    lora_backward,
    normalise,
    normalise_backward,
)
from policylab.engine.tape import Activations, Tape
from policylab.engine.vocabulary import END_ID
from policylab.engine.weights import Weights


class Model:
    """The base with an adapter, or with none, and what it computed for each row of a tape."""

    def __init__(self, base: Base, tape: Tape) -> None:
        self.base, self.tape = base, tape
        self.kept = Activations(base, tape.capacity)
        self.matrices = base.matrices
        self.bias_V = np.zeros(base.vocabulary.writable, np.float32)

    def adapt(self, adapter: Adapter) -> None:
        self.matrices = list(map(lora, self.base.matrices, adapter.down, adapter.up))
        self.bias_V[:] = adapter.bias

    def forward(self, rows: slice) -> None:
        """Run new rows through the model. Rows of replies get the next token's log-probabilities."""
        tape, attention = self.tape, Attention(self.tape, rows)
        x_ND = self.base.embedding[tape.token_N[rows]] + self.base.positions[tape.position_N[rows]]
        for index, kept in enumerate(self.kept.blocks):
            qkv, mix, expand, shrink = self.matrices[4 * index : 4 * index + 4]
            kept.qkv_NC[rows] = normalise(x_ND, kept.before_attention, rows) @ qkv
            kept.attended_ND[rows] = attention.forward(kept.qkv_NC)
            x_ND += kept.attended_ND[rows] @ mix
            normed_ND = normalise(x_ND, kept.before_feed_forward, rows)
            kept.hidden_NF[rows] = np.maximum(normed_ND @ expand, 0)
            x_ND += kept.hidden_NF[rows] @ shrink
        normalise(x_ND, self.kept.final, rows)
        replies = slice(max(rows.start, tape.prompt_rows), rows.stop)
        logits_NV = self.kept.final.values_ND[replies] @ self.matrices[-1] + self.bias_V
        self.kept.logprobs_NV[replies] = log_softmax(logits_NV)

    def backward(self, d_logits_NV: Array, adapter: Adapter, gradient: Adapter) -> None:
        """Adds the adapter's gradient to `gradient`."""

        def collect(index: int, x_NI: Array, d_y_NO: Array) -> None:
            d_down, d_up = lora_backward(x_NI, d_y_NO, adapter.down[index], adapter.up[index])
            gradient.down[index] += d_down
            gradient.up[index] += d_up

        gradient.bias += d_logits_NV.sum(axis=0)
        self._reverse(d_logits_NV, 0.0, collect)

    def backward_to_weights(self, d_logits_NV: Array, d_state_ND: Array, gradient: Weights) -> None:
        """Adds every weight's gradient. `d_state_ND` is that of a loss on the last state itself."""

        def collect(index: int, x_NI: Array, d_y_NO: Array) -> None:
            gradient.matrices[index] += x_NI.T @ d_y_NO

        d_x_ND, rows = self._reverse(d_logits_NV, d_state_ND, collect), slice(0, self.tape.rows)
        np.add.at(gradient.embedding, self.tape.token_N[rows], d_x_ND)
        np.add.at(gradient.positions, self.tape.position_N[rows], d_x_ND)

    def reload(self) -> None:
        """Take up the base's weights, which have been changed in place."""
        self.matrices[-1][:] = self.base.embedding[: len(self.bias_V)].T

    def product(self, a: Array, b: Array) -> Array:
        return a @ b

    def _reverse(
        self,
        d_logits_NV: Array,
        d_state_ND: Array | float,
        collect: Callable[[int, Array, Array], None],
    ) -> Array:
        """`forward` in reverse, over the whole tape, as far as the gradient of its input.

        `collect` is given each matrix's index, its input and its output's gradient.
        """

        def through(index: int, x_NI: Array, d_y_NO: Array) -> Array:
            collect(index, x_NI, d_y_NO)
            return d_y_NO @ self.matrices[index].T

        rows, replies, final = slice(0, self.tape.rows), self.tape.reply_rows, self.kept.final
        attention = Attention(self.tape, rows)
        d_x_ND = np.zeros_like(final.values_ND[rows])
        d_normed_ND = through(-1, final.values_ND[replies], d_logits_NV) + d_state_ND
        d_x_ND[replies] = normalise_backward(d_normed_ND, final, replies)
        for index, kept in reversed(list(enumerate(self.kept.blocks))):
            qkv, mix, expand, shrink = range(4 * index, 4 * index + 4)
            d_hidden_NF = through(shrink, kept.hidden_NF[rows], d_x_ND) * (kept.hidden_NF[rows] > 0)
            d_normed_ND = through(expand, kept.before_feed_forward.values_ND[rows], d_hidden_NF)
            d_x_ND += normalise_backward(d_normed_ND, kept.before_feed_forward, rows)
            d_qkv_NC = attention.backward(through(mix, kept.attended_ND[rows], d_x_ND), kept.qkv_NC)
            d_normed_ND = through(qkv, kept.before_attention.values_ND[rows], d_qkv_NC)
            d_x_ND += normalise_backward(d_normed_ND, kept.before_attention, rows)
        return d_x_ND

    def decode(self, token_B: Ints, limit_B: Ints, draws_TB: Array, temperature: float) -> None:
        """Write replies a token at a time, from each one's first token until it ends.

        The tape's `target_N` gets the tokens. A reply that ends, or reaches its limit, drops out.
        """
        tape, live = self.tape, np.arange(len(token_B), dtype=np.int32)
        for draws_B in draws_TB:
            rows = tape.advance(live, token_B)
            self.forward(rows)
            logprobs_BV = self.kept.logprobs_NV[rows]
            shifted_BV = logprobs_BV - logprobs_BV.max(axis=1, keepdims=True)
            running_BV = exponential(shifted_BV / temperature).cumsum(axis=1)
            point_B1 = draws_B[live, None] * running_BV[:, -1:]
            tape.target_N[rows] = token_B = (running_BV[:, :-1] <= point_B1).sum(1, dtype=np.int32)
            going_on = (token_B != END_ID) & (tape.length_B[live] < limit_B[live])
            live, token_B = live[going_on], token_B[going_on]
            if not len(live):
                return

    def loss_backward(self, push_N: Array, base: "Model", penalty: float) -> tuple[Array, Array]:
        """The gradient by the logits of -push * log p(target) + penalty * KL(p, base).

        The divergence is exact, over the whole vocabulary. It comes back too, for each row.
        """
        rows = self.tape.reply_rows
        p_NV = exponential(self.kept.logprobs_NV[rows])
        gap_NV = self.kept.logprobs_NV[rows] - base.kept.logprobs_NV[rows]
        divergence_N = (p_NV * gap_NV).sum(axis=1)
        d_logits_NV = p_NV * (push_N[:, None] + penalty * (gap_NV - divergence_N[:, None]))
        d_logits_NV[np.arange(len(push_N)), self.tape.target_N[rows]] -= push_N
        return d_logits_NV, divergence_N

    def target_logprobs(self) -> Array:
        """For each row of the tape, the log-probability of the token that followed it."""
        rows = np.arange(self.tape.rows)
        return self.kept.logprobs_NV[rows, self.tape.target_N[rows]]

"""The transformer's layers, each with its backward pass beside it.

Shapes: N rows of the tape, D width, C = 3D, I inputs, O outputs, R rank, V writable tokens,
B sequences, H heads, Q queries, T keys, E a head's width. `d_x` is the loss's gradient by `x`.
"""

import numpy as np

from policylab.engine.checkpoint import HEAD_WIDTH, Array
from policylab.engine.tape import Normed, Tape

EPSILON = 1e-5
SCORE_SCALE = HEAD_WIDTH**-0.5


def normalise(x_ND: Array, kept: Normed, rows: slice) -> Array:
    """Layer normalisation: each row gets mean 0 and variance 1."""
    width = x_ND.shape[1]
    centred_ND = x_ND - x_ND.sum(axis=1, keepdims=True) / width
    kept.scale_N[rows] = 1 / np.sqrt(np.vecdot(centred_ND, centred_ND) / width + EPSILON)
    kept.values_ND[rows] = centred_ND * kept.scale_N[rows, None]
    return kept.values_ND[rows]


def normalise_backward(d_y_ND: Array, kept: Normed, rows: slice) -> Array:
    y_ND = kept.values_ND[rows]
    along_y_ND = y_ND * (d_y_ND * y_ND).mean(axis=1, keepdims=True)
    d_x_ND: Array = d_y_ND - d_y_ND.mean(axis=1, keepdims=True) - along_y_ND
    return d_x_ND * kept.scale_N[rows, None]


def lora(frozen_IO: Array, down_IR: Array, up_RO: Array) -> Array:
    """The adapted matrix. Merging once a step makes the adapter free while sampling."""
    return frozen_IO + down_IR @ up_RO


def lora_backward(x_NI: Array, d_y_NO: Array, down_IR: Array, up_RO: Array) -> tuple[Array, Array]:
    """The gradients of `down` and `up`, without ever forming that of the whole matrix."""
    return x_NI.T @ (d_y_NO @ up_RO.T), (x_NI @ down_IR).T @ d_y_NO


def exponential(x: Array) -> Array:
    """e^x, and zero below e^-25: products of tinier numbers go subnormal, and those are slow."""
    powers: Array = np.maximum(x, -25)
    np.exp(powers, out=powers)
    powers *= x > -25
    return powers


def log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    logprobs: Array = shifted - np.log(exponential(shifted).sum(axis=-1, keepdims=True))
    return logprobs


class Attention:
    """Causal attention for some rows of the tape. Each sees its own sequence up to itself."""

    def __init__(self, tape: Tape, rows: slice) -> None:
        sequence_N, position_N = tape.sequence_N[rows], tape.position_N[rows]
        present = np.bincount(sequence_N) > 0
        self.rows, self.slot_N = rows, (np.cumsum(present) - 1)[sequence_N]
        first_B = np.full(present.sum(), position_N.max())
        np.minimum.at(first_B, self.slot_N, position_N)
        self.query_N = position_N - first_B[self.slot_N]
        self.length_B = first_B + np.bincount(self.slot_N)
        self.key_row_BT = tape.row_BT[np.flatnonzero(present), : self.length_B.max()]
        position_BQ = first_B[:, None] + np.arange(self.query_N.max() + 1)
        future_BQT = np.arange(self.length_B.max()) > position_BQ[:, :, None]
        self.mask_B1QT = np.where(future_BQT, np.float32(-np.inf), np.float32(0))[:, None]

    def forward(self, qkv_NC: Array) -> Array:
        _, _, v_BHTE, weights_BHQT = self._weigh(qkv_NC)
        return self._to_rows(weights_BHQT @ v_BHTE)

    def backward(self, d_y_ND: Array, qkv_NC: Array) -> Array:
        """For all rows at once: a shared prompt's keys collect the gradient of every reply."""
        q_BHQE, k_BHTE, v_BHTE, weights_BHQT = self._weigh(qkv_NC)
        d_y_BHQE = self._from_rows(d_y_ND)
        d_weights_BHQT = d_y_BHQE @ v_BHTE.mT
        d_weights_BHQT -= (d_weights_BHQT * weights_BHQT).sum(axis=-1, keepdims=True)
        d_scores_BHQT = weights_BHQT * d_weights_BHQT
        d_k_BTD = _join_heads(d_scores_BHQT.mT @ q_BHQE)
        d_v_BTD = _join_heads(weights_BHQT.mT @ d_y_BHQE)

        d_qkv_NC = np.zeros_like(qkv_NC[self.rows])
        d_q_ND, d_k_ND, d_v_ND = np.split(d_qkv_NC, 3, axis=1)
        d_q_ND[:] = self._to_rows(d_scores_BHQT @ k_BHTE) * SCORE_SCALE
        for slot, length in enumerate(self.length_B):
            d_k_ND[self.key_row_BT[slot, :length]] += d_k_BTD[slot, :length]
            d_v_ND[self.key_row_BT[slot, :length]] += d_v_BTD[slot, :length]
        return d_qkv_NC

    def _weigh(self, qkv_NC: Array) -> tuple[Array, Array, Array, Array]:
        thirds = qkv_NC.reshape(3 * len(qkv_NC), -1)  # A row's query, key and value in turn.
        q_BHQE = self._from_rows(thirds[::3][self.rows] * SCORE_SCALE)
        k_BHTE = _split_heads(thirds.take(3 * self.key_row_BT + 1, axis=0))
        v_BHTE = _split_heads(thirds.take(3 * self.key_row_BT + 2, axis=0))
        scores_BHQT = q_BHQE @ k_BHTE.mT
        scores_BHQT += self.mask_B1QT
        scores_BHQT -= scores_BHQT.max(axis=-1, keepdims=True)
        weights_BHQT = exponential(scores_BHQT)
        weights_BHQT /= weights_BHQT.sum(axis=-1, keepdims=True)
        return q_BHQE, k_BHTE, v_BHTE, weights_BHQT

    def _from_rows(self, x_ND: Array) -> Array:
        sequences, _, queries, _ = self.mask_B1QT.shape
        x_BQD = np.zeros((sequences, queries, x_ND.shape[1]), np.float32)
        x_BQD[self.slot_N, self.query_N] = x_ND
        return _split_heads(x_BQD)

    def _to_rows(self, x_BHQE: Array) -> Array:
        x_ND: Array = _join_heads(x_BHQE)[self.slot_N, self.query_N]
        return x_ND


def _split_heads(x_BTD: Array) -> Array:
    return x_BTD.reshape(*x_BTD.shape[:2], -1, HEAD_WIDTH).swapaxes(1, 2)


def _join_heads(x_BHTE: Array) -> Array:
    return x_BHTE.swapaxes(1, 2).reshape(x_BHTE.shape[0], x_BHTE.shape[2], -1)

"""The model on the WebAssembly kernels in kernels/, which work in place on numpy's buffers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from policylab.engine.adapter import Adapter
from policylab.engine.checkpoint import HEAD_WIDTH, Array, Base, Ints
from policylab.engine.model import Model
from policylab.engine.tape import Tape, aligned, room
from policylab.engine.weights import Weights

MAX_RANK = 32
_PANEL, _CHUNK = 8, 48  # As in the kernels' source.
_STACK_FLOATS = 16_384


def address(array: NDArray[Any]) -> int:
    assert array.flags.c_contiguous
    assert array.dtype in (np.float32, np.int32, np.intp)
    return int(array.__array_interface__["data"][0])


class Kernels:
    """An instance of the module on this interpreter's memory. Call it to make a model."""

    def __init__(self, exports: Any) -> None:
        self.exports = exports
        self._stack = aligned(_STACK_FLOATS)
        exports.move_stack(address(self._stack) + self._stack.nbytes)

    def __call__(self, base: Base, tape: Tape) -> "SimdModel":
        return SimdModel(base, tape, self)


class SimdModel(Model):
    """Each method of Model, as one call into kernels/model.c."""

    def __init__(self, base: Base, tape: Tape, kernels: Kernels) -> None:
        super().__init__(base, tape)
        self._kernels, self._call = kernels, kernels.exports
        self._alive: list[NDArray[Any]] = []
        (width, hidden), writable = base.blocks[0][2].shape, base.vocabulary.writable
        self._d_logits_NV: Array | None = None
        self._divergence_N = aligned(tape.capacity)

        matrices: list[Any] = []
        for frozen in self.matrices:
            packed_size = (frozen.shape[0] + _PANEL) * (frozen.shape[1] + _PANEL)
            matrices += [*frozen.shape, frozen, aligned(packed_size), aligned(packed_size)]
        blocks: list[Any] = []
        for b in self.kept.blocks:
            blocks += [*vars(b.before_attention).values(), b.qkv_NC, b.attended_ND]
            blocks += [*vars(b.before_feed_forward).values(), b.hidden_NF]
        self._model = self._structure(
            *(len(base.blocks), width, hidden, writable, *tape.row_BT.shape),
            *(base.embedding, base.positions, self.bias_V),
            *(tape.token_N, tape.position_N, tape.sequence_N, tape.target_N),
            *(tape.row_BT, tape.length_B, self._structure(*matrices), self._structure(*blocks)),
            *(*vars(self.kept.final).values(), self.kept.logprobs_NV),
            *(room(tape.capacity + 1, columns) for columns in (width, width, 3 * width)),
            aligned(_scratch_size(width, hidden, writable, base.context)),
        )
        self._call.adapt(self._model, 0, 0)

    def adapt(self, adapter: Adapter) -> None:
        assert adapter.rank <= MAX_RANK
        self.bias_V[:] = adapter.bias
        self._call.adapt(self._model, address(adapter.values), adapter.rank)

    def forward(self, rows: slice) -> None:
        self._call.forward(self._model, rows.start, rows.stop, self.tape.prompt_rows)

    def backward(self, d_logits_NV: Array, adapter: Adapter, gradient: Adapter) -> None:
        self._call.backward(
            self._model,
            address(d_logits_NV),
            self.tape.rows,
            self.tape.prompt_rows,
            address(adapter.values),
            address(gradient.values),
            adapter.rank,
            0,
        )

    def backward_to_weights(self, d_logits_NV: Array, d_state_ND: Array, gradient: Weights) -> None:
        rows = self.tape.rows, self.tape.prompt_rows
        outputs = 0, address(gradient.values), 0, address(d_state_ND)
        self._call.backward(self._model, address(d_logits_NV), *rows, *outputs)

    def reload(self) -> None:
        super().reload()
        self._call.adapt(self._model, 0, 0)

    def product(self, a: Array, b: Array) -> Array:
        """The tab's numpy has no BLAS. `b` may be a transposed view."""
        (depth, columns), a = b.shape, np.ascontiguousarray(a)
        packed, result = room(depth * (columns + _PANEL)), room(len(a), columns)
        strides = (stride // b.itemsize for stride in b.strides)
        self._call.pack(address(packed), b.__array_interface__["data"][0], *strides, depth, columns)
        self._call.multiply(*map(address, (result, a, packed)), len(a), columns, depth, 0, 0)
        return result

    def decode(self, token_B: Ints, limit_B: Ints, draws_TB: Array, temperature: float) -> None:
        arrays = map(address, (token_B, limit_B, draws_TB))
        self.tape.rows = self._call.decode(
            self._model, self.tape.rows, *arrays, len(token_B), float(temperature)
        )

    def loss_backward(self, push_N: Array, base: Model, penalty: float) -> tuple[Array, Array]:
        if self._d_logits_NV is None:  # The base's model never needs one.
            self._d_logits_NV = room(self.tape.capacity + 1, len(self.bias_V))
        rows = self.tape.reply_rows
        results = self._d_logits_NV[: len(push_N)], self._divergence_N[: len(push_N)]
        logprobs = self.kept.logprobs_NV[rows], base.kept.logprobs_NV[rows]
        arrays = map(address, (*results, *logprobs, push_N, self.tape.target_N[rows]))
        self._call.loss_backward(*arrays, float(penalty), *results[0].shape)
        return results

    def _structure(self, *fields: Any) -> int:
        """The address of a C structure of these numbers and pointers, kept for our lifetime."""
        words = np.array([f if isinstance(f, int) else address(f) for f in fields], np.intp)
        self._alive += [words, *(field for field in fields if not isinstance(field, int))]
        return address(words)


def _scratch_size(width: int, hidden: int, writable: int, context: int) -> int:
    """Enough for the greediest of merging a matrix, decoding, and a layer's backward pass."""
    widest = max(3 * width, hidden, writable) + _PANEL
    merging = (width + MAX_RANK) * widest + hidden * width
    attention = (context + 2 * HEAD_WIDTH) * (7 * HEAD_WIDTH + width)
    backward = _CHUNK * (width + hidden) + 4 * MAX_RANK * (width + widest + _CHUNK)
    return merging + attention + backward

"""The part of bench/step.py that runs in the tab's Python: phases, the limit, the peer's task."""

import json
from collections import defaultdict
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

from policylab.engine import loop
from policylab.engine.adam import Adam
from policylab.engine.simd import SimdModel, address
from policylab.engine.tape import aligned
from policylab.scorer.file.loading import DEFAULT_POLICY, read_policy_text
from policylab.web.worker.core.app import Visit
from policylab.web.worker.lesson.model import lab
from policylab.web.worker.lesson.session import Session

APP: str
session = Session()
spent: dict[str, float] = defaultdict(float)
last: dict[str, Any] = {}


def _time(owner: Any, name: str, phase: Callable[..., str]) -> None:
    original = getattr(owner, name)

    def timed(*arguments: Any) -> Any:
        began = perf_counter()
        result = original(*arguments)
        spent[phase(*arguments)] += perf_counter() - began
        return result

    setattr(owner, name, timed)


def _note_each_batch() -> None:
    """As the step ends, since the threshold charts may use the tape next."""
    step = loop.step

    def noted(*arguments: Any) -> Any:
        record, began = step(*arguments), perf_counter()
        last.update(operations=_operations(), batch=_batch())
        spent["noting"] = perf_counter() - began
        return record

    setattr(loop, "step", noted)  # noqa: B010 - mypy refuses the plain assignment


async def prepare() -> str:
    await lab.load(APP)  # noqa: F821 - the harness sets it
    session.arrive(Visit(), policy=read_policy_text(DEFAULT_POLICY))
    bench = lab.workspace()
    _time(SimdModel, "forward", lambda model, _: "prompt" if model is bench.model else "base pass")
    _time(SimdModel, "decode", lambda *_: "decoding")
    _time(loop, "score", lambda *_: "scoring")
    _time(SimdModel, "loss_backward", lambda *_: "backward pass")
    _time(SimdModel, "backward", lambda *_: "backward pass")
    _time(Adam, "step", lambda *_: "optimiser")
    _time(SimdModel, "adapt", lambda *_: "optimiser")
    _time(Session, "changes", lambda *_: "drawing")
    _note_each_batch()
    return lab.variant


def one_step() -> dict[str, Any]:
    spent.clear()
    began = perf_counter()
    json.dumps(session.advance())
    spent["other"] = perf_counter() - began - sum(spent.values())
    del spent["noting"]
    return {"phases": dict(spent), **last}


def _operations() -> int:
    """Floating-point operations in the last step's matrix products, two to a multiply-add."""
    base, tape, rank = lab.base, lab.workspace().tape, session.state.work.settings.rank
    *blocks, output = base.matrices
    replies, width = tape.rows - tape.prompt_rows, base.embedding.shape[1]
    dense = tape.rows * sum(matrix.size for matrix in blocks) + replies * output.size
    attention = 2 * width * len(base.blocks) * int((tape.position_N[: tape.rows] + 1).sum())
    sides = tape.rows * sum(sum(m.shape) for m in blocks) + replies * sum(output.shape)
    backward = dense - tape.rows * blocks[0].size + 2 * attention + 2 * rank * sides
    return int(2 * (2 * (dense + attention) + backward))


def best_product_rate() -> float:
    """Operations a second, on the shape that suits the kernel best."""
    assert lab.kernels
    rates = []
    for rows, columns, depth in ((16, 64, 80), (48, 288, 80), (48, 80, 288), (16, 16, 256)):
        arrays = aligned(rows, columns), aligned(rows, depth), aligned(depth, columns)
        arrays[1][:] = arrays[2][:] = 0.5
        pointers, operations = list(map(address, arrays)), 2 * rows * columns * depth
        began, repeats = perf_counter(), 200_000_000 // operations
        for _ in range(repeats):
            lab.kernels.exports.multiply(*pointers, rows, columns, depth, 0, 0)
        rates.append(operations * repeats / (perf_counter() - began))
    return max(rates)


def _batch() -> dict[str, Any]:
    """The last step's sequences, padded, and the base's log-probability for one token of them."""
    bench = lab.workspace()
    tape, longest = bench.tape, int(bench.tape.length_B.max())
    row = tape.row_BT[0, tape.length_B[0] - 5]
    return {
        "tokens": np.asarray(tape.token_N[tape.row_BT[:, :longest]]).tolist(),
        "position": int(tape.position_N[row]),
        "target": int(tape.target_N[row]),
        "logprob": float(bench.base_model.target_logprobs()[row]),
    }

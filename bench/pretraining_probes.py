"""The part of bench/pretraining.py that runs in the tab's Python."""

import io
import zipfile
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

import policylab
from policylab.web.worker.core.browser import download
from policylab.web.worker.lesson.model import lab

APP: str


async def pretrain(policy_text: str) -> dict[str, Any]:
    """From the policy's text to the end of the first step of reinforcement."""
    await lab.load(APP)  # noqa: F821 - the harness sets it
    folder, began = Path(policylab.__file__).parent / "pretrain", perf_counter()
    zipfile.ZipFile(io.BytesIO(await download("/pretrain.zip"))).extractall(folder)
    from policylab.engine.checkpoint import base_bytes, load_base, read_base
    from policylab.engine.client import Workspace
    from policylab.engine.muon import ITERATIONS
    from policylab.engine.run import Run
    from policylab.engine.settings import Settings
    from policylab.pretrain.fit import Pretraining
    from policylab.pretrain.writer.compose import compose
    from policylab.scorer.file.loading import parse_policy

    assert lab.kernels
    policy = parse_policy(policy_text)
    run = Pretraining(compose(policy), load_base(folder / "general.npz"), lab.kernels)
    composed, operations, tape = perf_counter() - began, 0, run.model.tape
    *hidden, output = run.base.matrices
    sides = [sorted(matrix.shape) for matrix in hidden]
    for _ in range(run.steps):
        loss = run.step()
        attention = (
            2 * len(output) * len(run.base.blocks) * (tape.position_N[: tape.rows] + 1).sum()
        )
        products = (
            tape.rows * sum(m.size for m in hidden) + (tape.rows - tape.prompt_rows) * output.size
        )
        operations += 6 * int(products + attention)
        operations += ITERATIONS * sum(2 * few * few * (2 * many + few) for few, many in sides)
    Run(Workspace(read_base(base_bytes(run.base), ""), lab.kernels), policy, Settings()).step()
    seconds, square = perf_counter() - began, np.ones((192, 192), np.float32)
    rates = []
    for _ in range(20):
        began = perf_counter()
        for _ in range(20):
            run.model.product(square, square)
        rates.append(20 * 2 * 192**3 / (perf_counter() - began))
    found = {"seconds": seconds, "composed": composed, "operations": operations, "loss": loss}
    return {**found, "rate": max(rates), "sample": run.sample()}

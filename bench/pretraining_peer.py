"""Pretraining on Larkfield's corpus, against the PyTorch pretraining of commit 8db4ed8, at equal loss."""

import argparse
import json
import subprocess
from pathlib import Path
from statistics import fmean
from time import process_time

from threadpoolctl import threadpool_limits

from policylab.engine.checkpoint import load_base
from policylab.pretrain import CORPORA, GENERAL_BASE
from policylab.pretrain.fit import Pretraining
from policylab.pretrain.writer.corpus import load_corpus
from policylab.scorer.file.loading import DEFAULT_POLICY, load_policy

LAST = 15  # Steps, over which the final loss is averaged.
EARLIER = """
import json, sys, time, policylab
from policylab.pretrain import CORPORA, corpus, fit
replies = corpus.load_corpus(CORPORA / "larkfield.toml", policylab.load_policy("larkfield").kinds)
losses, began = [], time.process_time()
fit.pretrain(replies, 0, int(sys.argv[1]), losses.append)
print(json.dumps([time.process_time() - began, losses]))
"""


def ours(steps: int) -> tuple[float, float]:
    writer = load_corpus(CORPORA / "larkfield.toml", load_policy(DEFAULT_POLICY))
    began, run = process_time(), Pretraining(writer, load_base(GENERAL_BASE), steps=steps)
    losses = [run.step() for _ in range(steps)]
    return process_time() - began, fmean(losses[-LAST:])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="one that has that commit and PyTorch installed")
    parser.add_argument("--steps", type=int, default=500, help="of PyTorch's")
    options = parser.parse_args()
    command = [str(options.python), "-I", "-c", EARLIER, str(options.steps)]
    theirs, losses = json.loads(subprocess.check_output(command))
    goal = fmean(losses[-LAST:])
    print(f"PyTorch, {options.steps} steps: loss {goal:.2g} in {theirs:.0f} CPU seconds")
    with threadpool_limits(1):
        for steps in (75, 150, 225, 300, 600, 1_200):
            seconds, loss = ours(steps)
            print(
                f"Ours, {steps} steps: loss {loss:.2g} in {seconds:.0f}, or {seconds / theirs:.2f}"
            )
            if loss <= goal:
                break

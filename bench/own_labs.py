"""Makes a lab from each policy alone, trains it, and prints what it learned and some final replies.

It runs the tab's kernels, compiled for this machine. With no file, it uses the policies that the
Writer was developed on.
"""

import argparse
import tempfile
from pathlib import Path
from time import process_time

from threadpoolctl import threadpool_limits

from bench.native import compile_kernels, load_kernels
from policylab.engine.checkpoint import base_bytes, load_base, read_base
from policylab.engine.client import Backend, Workspace
from policylab.engine.evaluation import evaluate, fresh_cases
from policylab.engine.figures import Figures
from policylab.engine.run import Run
from policylab.engine.settings import read_settings
from policylab.pretrain import GENERAL_BASE
from policylab.pretrain.fit import Pretraining
from policylab.pretrain.writer.compose import compose
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import load_policy

DEVELOPED_ON = sorted(Path(__file__).with_name("lab_policies").glob("*.toml"))
CASES = 512


def row(file: str, given: dict[str, str], replies: int, kernels: Backend) -> str:
    policy, began = load_policy(file).for_one_reply(), process_time()
    settings = read_settings(given, policy)
    pretraining = Pretraining(compose(policy), load_base(GENERAL_BASE), kernels, settings.seed)
    losses = [pretraining.step() for _ in range(pretraining.steps)]
    seconds = process_time() - began
    run = Run(Workspace(read_base(base_bytes(pretraining.base), file), kernels), policy, settings)
    for _ in range(settings.steps):
        run.step()
    cases, trained = fresh_cases(policy, False, CASES, 0), run.client
    first = evaluate(run.untrained, policy, cases[: CASES // 4], 0)
    last = list(evaluate(trained.save_weights_and_get_sampling_client(), policy, cases, 0))
    before, after = (Figures(policy, zip(cases, each, strict=False)) for each in (first, last))
    for score in last[:replies]:
        print(f"--- {file}\n{score.text}")

    def change(name: str) -> str:
        old, new = before.share(name), after.share(name)
        return f"{old.value:.0%} to {new.value:.1%}" if old and new else ""

    shares = {name: after.share(name) for name in after.names[2:] if name != "decisions"}
    left = ", ".join(f"{name} {s.value:.1%}" for name, s in shares.items() if s and s.count)
    cells = change("compliant"), change("decisions"), f"{losses[-1]:.4f}", f"{seconds:.0f}", left
    return " | ".join(cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policies", nargs="*", default=DEVELOPED_ON, metavar="POLICY")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--replies", type=int, default=0, metavar="N", help="of each, to read")
    options = parser.parse_args()
    print("| Policy | Compliant | Right | Pretraining's loss | Its CPU seconds | Faults left |")
    given = dict(each.split("=") for each in options.set)
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        kernels = load_kernels(compile_kernels(Path(folder)))
        for name in map(str, options.policies):
            try:
                cells = row(name, given, options.replies, kernels)
            except InputError as error:
                cells = f"refused: {error}"
            print(f"| {Path(name).stem} | {cells} |", flush=True)

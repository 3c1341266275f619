"""Times one training step in the tab against its peers, interleaved in one run, on one core."""

import argparse
import os
import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from time import perf_counter

from threadpoolctl import threadpool_limits

from bench.columns import DRAW_COLUMNS, open_paused
from bench.harness import TabPython, chromium, serving
from bench.peers import ONNX_PASS, ONNX_START, TransformersRun, onnx_files
from policylab.engine.checkpoint import load_base
from policylab.engine.client import Workspace
from policylab.engine.run import Run
from policylab.engine.settings import Settings
from policylab.scorer.file.loading import DEFAULT_POLICY, load_policy
from policylab.static import DEFAULT_BASE

TAB = "tab, kernels"


def seconds(work: Callable[[], object], repeats: int) -> float:
    began = perf_counter()
    for _ in range(repeats):
        work()
    return (perf_counter() - began) / repeats


def row(name: str, values: Sequence[float], reference: float) -> str:
    low, middle, high = (1000 * value for value in statistics.quantiles(values, n=4))
    return f"| {name} | {middle:.1f} | {low:.1f}–{high:.1f} | {middle / 1000 / reference:.2f} |"


def main(rounds: int) -> None:
    base, policy = load_base(DEFAULT_BASE), load_policy(DEFAULT_POLICY)
    native, transformers = Run(Workspace(base), policy, Settings()), TransformersRun(base, policy)
    times: dict[str, list[float]] = defaultdict(list)
    phases: dict[str, list[float]] = defaultdict(list)
    rates, operations = [], []
    with serving(onnx_files(base)) as server, chromium() as browser:
        fast, slow = (open_paused(browser, server.url + tail) for tail in ("", "#kernels=off"))
        probe = TabPython(browser.new_page(), server, Path(__file__).with_name("step_probes.py"))
        print(f"Chromium {browser.version}, {probe.call('prepare')} kernels, {rounds} rounds")
        probe.page.evaluate(ONNX_START)
        for index in range(rounds + 1):
            if index == 1:  # The first round only warms the compilers up.
                times.clear()
                phases.clear()
            column, painting = fast.evaluate(DRAW_COLUMNS, 8)
            times[TAB].append(column)
            times["tab, `kernels=off`"].append(slow.evaluate(DRAW_COLUMNS, 2)[0])
            times["Transformers and PEFT, native"].append(seconds(transformers.step, 2))
            times["our engine on native numpy"].append(seconds(native.step, 2))
            rates.append(probe.call("best_product_rate"))
            measured = probe.call("one_step")
            measured["phases"]["drawing"] += painting
            for phase, spent in measured["phases"].items():
                phases[phase].append(spent)
            operations.append(measured["operations"])
            batch = measured["batch"]
            spent, logprob = probe.page.evaluate(ONNX_PASS, batch)
            assert abs(logprob - batch["logprob"]) < 1e-3, "the peer runs a different model"
            times["peer"].append(spent)

    times["the limit"] = [count / max(rates) for count in operations]
    peer, tab = times.pop("peer"), statistics.median(times[TAB])
    print("\n| One step | Median ms | Quartiles | ÷ tab |\n|---|---|---|---|")
    print("\n".join(row(name, values, tab) for name, values in times.items()))
    print(f"\n{statistics.median(operations) / 1e9:.2f} GFLOP at {max(rates) / 1e9:.1f} GFLOP/s")
    print("\n| Part of our step | Median ms | Quartiles | ÷ tab |\n|---|---|---|---|")
    print("\n".join(row(name, values, tab) for name, values in phases.items()))
    print("\n| The base pass alone | Median ms | Quartiles | ÷ ours |\n|---|---|---|---|")
    print(row("ONNX Runtime Web", peer, statistics.median(phases["base pass"])))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, choices=range(2, 16), default=12, metavar="2..15")
    if hasattr(os, "sched_setaffinity"):  # Chromium inherits it, so drawing shares the core too.
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with threadpool_limits(1):
        main(parser.parse_args().rounds)

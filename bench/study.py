"""Ten seeds of the default run, each ablation and each guided experiment. Writes static/study.json.

It runs the tab's kernels, compiled for this machine. The same source gives the same arithmetic
but for rounding, so single runs differ from the tab's as they would between two machines.
"""

import argparse
import json
import os
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import Any
from urllib.parse import parse_qsl

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from tqdm import tqdm

from bench.native import compile_kernels, load_kernels
from policylab.engine.checkpoint import load_base
from policylab.engine.client import SamplingClient, Workspace
from policylab.engine.evaluation import fresh_cases, measure
from policylab.engine.events import EVALUATION_CASES
from policylab.engine.figures import Figures
from policylab.engine.findings import findings
from policylab.engine.run import Run
from policylab.engine.settings import read_settings
from policylab.engine.thresholds import Probe
from policylab.engine.trace import Trace
from policylab.scorer.policy_file import BUNDLED, DEFAULT_POLICY, parse_policy, read_policy_text
from policylab.static import DEFAULT_BASE, STATIC, STUDY
from policylab.web.lessons import experiment_called

MOVED = {"<= 30 and": "<= 12 and", ">= 10": ">= 15", '<= 12"': '<= 7"', "<= 24": "<= 33"}
AIMS = {"compliant_step": "80% compliant by step 35", "decisions_after": "97% right decisions"}


@dataclass(frozen=True)
class Arm:
    """One with a `label` has a row in the page's table."""

    settings: str = ""
    label: str = ""
    policy: str = read_policy_text(DEFAULT_POLICY)
    base: Path = DEFAULT_BASE
    held_out: bool = False


def moved_policy() -> str:
    text = read_policy_text(DEFAULT_POLICY)
    for old, new in MOVED.items():
        assert text.count(old) == 1
        text = text.replace(old, new)
    return text


def arms() -> dict[str, Arm]:
    order, unchecked, drift, hack = map(experiment_called, ("order", "unchecked", "drift", "hack"))
    reminders = read_policy_text(BUNDLED / "reminders.toml")
    return {
        "default": Arm("", "Default", held_out=True),
        "drift": Arm(drift.settings, "Base-model penalty off"),
        "no_decision_check": Arm("decision_check=off", "Decision check off"),
        "order": Arm(order.settings),
        "unchecked": Arm(unchecked.settings),
        "hack": Arm(hack.settings, policy=hack.policy_text()),
        "no_hack": Arm(f"{hack.settings}&check.one-decision=on", policy=hack.policy_text()),
        "no_blame_check": Arm("check.no-blame=off", "The check “no blame” off"),
        "no_baseline": Arm("baseline=off", "Group baseline off"),
        "one_group": Arm("group_size=16", "Group size 16"),
        "fast": Arm("learning_rate=4", "Learning rate 4"),
        "cold": Arm("temperature=0.5", "Temperature 0.5"),
        "rank_1": Arm("rank=1", "Adapter rank 1"),
        "no_bias": Arm("output_bias=off", "Output bias off"),
        "moved": Arm("", "All four thresholds moved", moved_policy()),
        "reminders": Arm(policy=reminders, base=STATIC / "reminders.npz", held_out=True),
    }


@cache
def _bench(library: Path, base: Path) -> Workspace:
    return Workspace(load_base(base), load_kernels(library))


def one_run(library: Path, arm: Arm, seed: int) -> dict[str, float]:
    policy, given = parse_policy(arm.policy), dict(parse_qsl(arm.settings), seed=str(seed))
    run, trace = Run(_bench(library, arm.base), policy, read_settings(given, policy)), Trace(policy)
    for _ in range(run.settings.steps):
        trace.add(run.step())
    trained, probe = run.client.save_weights_and_get_sampling_client(), Probe(run.untrained, policy)

    def figures(sampler: SamplingClient, held_out: bool) -> Figures:
        cases = fresh_cases(policy, held_out, EVALUATION_CASES, seed)
        return measure(sampler, policy, cases, seed)

    sets = (False, True)[: 1 + arm.held_out]
    evaluations = {held: (figures(run.untrained, held), figures(trained, held)) for held in sets}
    return findings(trace.columns, evaluations, probe, probe.chances(trained))


def summarise(values: list[float | None]) -> dict[str, Any]:
    """The mean over the seeds that have a value, with a 95% bootstrap interval."""
    known, random = [value for value in values if value is not None], Random(0)
    summary: dict[str, Any] = {"seeds": [v and round(v, 4) for v in values], "n": len(known)}
    if known:
        means = sorted(statistics.fmean(random.choices(known, k=len(known))) for _ in range(2_000))
        found = {"mean": statistics.fmean(known), "low": means[50], "high": means[-51]}
        summary |= {name: round(value, 4) for name, value in found.items()}
    return summary


def main(seeds: int, processes: int, output: Path, only: list[str] | None) -> None:
    results: dict[str, Any] = json.loads(output.read_bytes())["arms"] if only else {}
    chosen = {name: arm for name, arm in arms().items() if not only or name in only}
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(processes) as pool:
        library = compile_kernels(Path(folder))
        for name, arm in tqdm(chosen.items(), "Arms"):
            runs = list(pool.map(partial(one_run, library, arm), range(seeds)))
            keys = dict.fromkeys(["compliant_step", *(key for run in runs for key in run)])
            figures = {key: summarise([run.get(key) for run in runs]) for key in keys}
            results[name] = {"label": arm.label, "settings": arm.settings, "figures": figures}
            print(f"\n{name}")
            for key, each in figures.items():
                said = (
                    "{mean:.3f} ({low:.3f} to {high:.3f})".format(**each) if each["n"] else "never"
                )
                print(f"  {key:<28}{said:<30}{each['n']} of {seeds} seeds", flush=True)
    for key, aim in AIMS.items():
        print(f"Aim: {aim}. By seed: {results['default']['figures'][key]['seeds']}")
    about = {"format": 1, "base": load_base(DEFAULT_BASE).sha256, "seeds": seeds}
    output.write_text(json.dumps(about | {"arms": results}) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    parser.add_argument("--output", type=Path, default=STUDY)
    parser.add_argument(
        "--only", nargs="+", choices=arms(), help="redo these arms, and keep the rest"
    )
    main(**vars(parser.parse_args()))

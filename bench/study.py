"""Ten seeds of the default run, each ablation and each guided experiment.

It writes static/study.json, and the block of docs/measurements.md that quotes it. An arm whose basis is
unchanged (study_basis.py) is kept, so an interrupted study goes on from its last finished arm.

It runs the tab's kernels, compiled for this machine. The same source gives the same arithmetic
but for rounding, so single runs differ from the tab's as they would between two machines.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice, product
from multiprocessing import Pool
from pathlib import Path
from random import Random
from typing import Any

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from tqdm import tqdm

from bench import study_text
from bench.native import compile_kernels, load_kernels
from bench.study_basis import Setup, base_of, basis, differences, parsed
from policylab.engine.adapter import new_adapter
from policylab.engine.client import SamplingClient, Workspace
from policylab.engine.evaluation import PAGE_CASES, evaluate, fresh_cases
from policylab.engine.events import EVALUATION_CASES
from policylab.engine.figures import Figures
from policylab.engine.findings import findings
from policylab.engine.run import Run
from policylab.engine.thresholds import Probe
from policylab.engine.trace import Trace
from policylab.scorer.cases import Case
from policylab.scorer.file.loading import BUNDLED, read_policy_text
from policylab.scorer.policy import Policy
from policylab.scorer.score import Score
from policylab.static import STUDY
from policylab.web.lessons import Experiment, experiment_called, experiments
from policylab.web.site.study import Study

FORMAT = 2
SEEDS = 10

Json = dict[str, Any]
Found = Mapping[str, float]
Replies = Sequence[tuple[Case, Score]]


@dataclass(frozen=True)
class StudyArm:
    """One with a `label` has a row in the tables. Held-out kinds are measured only on request."""

    setup: Setup
    label: str = ""
    held_out: bool = False

    def basis(self, seeds: int) -> Json:
        return basis(self.setup) | {"seeds": seeds, "held_out": self.held_out}


def moved_policy() -> str:
    return experiment_called("order").policy_text()


def setup_of(experiment: Experiment) -> Setup:
    return Setup(experiment.settings, experiment.policy_text())


def arms() -> dict[str, StudyArm]:
    """An experiment gets an arm of its own name, unless a row already is the same run."""
    reminders = Setup(policy=read_policy_text(BUNDLED / "reminders.toml"), lab="reminders")
    rows = {
        "default": StudyArm(Setup(), "Default", held_out=True),
        "no_head_start": StudyArm(Setup("head_start=off"), "Head start off"),
        "no_decision_check": StudyArm(Setup("decision_check=off"), "Decision check off"),
        "no_penalty": StudyArm(Setup("base_penalty=off"), "Base-model penalty off"),
        "no_blame_check": StudyArm(Setup("check.no-blame=off"), "The check “no blame” off"),
        "no_baseline": StudyArm(Setup("baseline=off"), "Group baseline off"),
        "one_group": StudyArm(Setup("group_size=16"), "Group size 16"),
        "fast": StudyArm(Setup("learning_rate=4"), "Learning rate 4"),
        "cold": StudyArm(Setup("temperature=0.5"), "Temperature 0.5"),
        "rank_1": StudyArm(Setup("rank=1"), "Adapter rank 1"),
        "no_bias": StudyArm(Setup("output_bias=off"), "Output bias off"),
        "moved": StudyArm(Setup(policy=moved_policy()), "All four thresholds moved"),
        "reminders": StudyArm(reminders),
    }
    shared = {arm.setup for arm in rows.values()}
    own = {e.id: StudyArm(setup_of(e)) for e in experiments() if setup_of(e) not in shared}
    return (
        own | {"no_drift": StudyArm(Setup(f"{own['drift'].setup.settings}&base_penalty=on"))} | rows
    )


def _replies(sampler: SamplingClient, policy: Policy, held_out: bool, seed: int) -> Replies:
    cases = fresh_cases(policy, held_out, EVALUATION_CASES, seed)
    return list(zip(cases, evaluate(sampler, policy, cases, seed), strict=True))


@cache
def _untrained(library: Path, lab: str) -> SamplingClient:
    base = base_of(lab)
    return SamplingClient(Workspace(base, load_kernels(library)), new_adapter(base, 1, Random(0)))


@cache
def _before(library: Path, lab: str, policy: str, held_out: bool, seed: int) -> Replies:
    """The base is the same in every arm."""
    return _replies(_untrained(library, lab), parsed(policy), held_out, seed)


@cache
def _probe(library: Path, lab: str, policy: str) -> Probe:
    return Probe(_untrained(library, lab), parsed(policy))


def one_run(library: Path, job: tuple[StudyArm, int]) -> tuple[Found, Found, float]:
    """Findings on all the fresh cases and on the page's, which are the first of them; and seconds."""
    (arm, seed), started = job, time.process_time()
    (policy, settings), shared = arm.setup.read(seed), (library, arm.setup.lab, arm.setup.policy)
    run, trace = Run(_untrained(library, arm.setup.lab).bench, policy, settings), Trace(policy)
    for _ in range(settings.steps):
        trace.add(run.step())
    trained, probe = run.client.save_weights_and_get_sampling_client(), _probe(*shared)
    chances = probe.chances(trained)
    sets = {
        held_out: (_before(*shared, held_out, seed), _replies(trained, policy, held_out, seed))
        for held_out in (False, True)[: 1 + arm.held_out]
    }

    def found(cases: int) -> Found:
        evaluations = {
            held_out: (Figures(policy, before[:cases]), Figures(policy, after[:cases]))
            for held_out, (before, after) in sets.items()
        }
        return findings(trace.columns, evaluations, probe, chances)

    return found(EVALUATION_CASES), found(PAGE_CASES), time.process_time() - started


def summarise(values: list[float | None]) -> Json:
    """The mean over the seeds that have a value, with a 95% bootstrap interval."""
    known, random = [value for value in values if value is not None], Random(0)
    summary: Json = {"seeds": [v and round(v, 4) for v in values], "n": len(known)}
    if known:
        means = sorted(statistics.fmean(random.choices(known, k=len(known))) for _ in range(2_000))
        found = {"mean": statistics.fmean(known), "low": means[50], "high": means[-51]}
        summary |= {name: round(value, 4) for name, value in found.items()}
    return summary


def _results(
    chosen: Mapping[str, StudyArm], seeds: int, processes: int
) -> Iterator[tuple[str, Json]]:
    if not chosen:
        return
    with tempfile.TemporaryDirectory() as folder, Pool(processes) as pool:
        jobs = list(product(chosen.values(), range(seeds)))
        runs = pool.imap(partial(one_run, compile_kernels(Path(folder))), jobs)
        for name, arm in tqdm(chosen.items(), "Arms"):
            found, on_page, seconds = zip(*islice(runs, seeds), strict=True)
            keys = dict.fromkeys(["compliant_step", *(key for run in found for key in run)])
            result = {
                "basis": arm.basis(seeds),
                "seconds": round(sum(seconds)),
                "figures": {
                    key: summarise([run.get(key) for run in found])
                    for key in keys
                    if not key.endswith(("_low", "_high"))
                },
                "on_page": [{k: round(v, 6) for k, v in run.items()} for run in on_page],
            }
            yield name, result


def lessons(results: Mapping[str, Json]) -> Json:
    """For each experiment, the choice that the page would say came true, seed by seed."""
    names = {arm.setup: name for name, arm in arms().items()}
    return {
        each.id: {
            "arm": name,
            "expected": each.expected,
            "choices": [each.explain(found).choice for found in results[name]["on_page"]],
        }
        for each in experiments()
        if (name := names[setup_of(each)]) in results
    }


def stale(results: Mapping[str, Json], seeds: int) -> dict[str, list[str]]:
    """The arms that have to be run again, and what has changed under each."""
    changed = {
        name: differences(results.get(name, {}).get("basis", {}), arm.basis(seeds))
        for name, arm in arms().items()
    }
    return {name: parts for name, parts in changed.items() if parts}


def _write(results: Mapping[str, Json], seeds: int, output: Path) -> None:
    kept = {n: results[n] | {"label": arm.label} for n, arm in arms().items() if n in results}
    study = {"format": FORMAT, "seeds": seeds, "lessons": lessons(kept), "arms": kept}
    (partly := output.with_suffix(".part")).write_text(
        json.dumps(study, separators=(",", ":")) + "\n"
    )
    partly.replace(output)


def main(seeds: int, processes: int, output: Path, again: Collection[str]) -> None:
    earlier = json.loads(output.read_bytes()) if output.exists() else {}
    results = earlier["arms"] if earlier.get("format") == FORMAT else {}
    wanted = {*stale(results, seeds), *again}
    chosen = {name: arm for name, arm in arms().items() if name in wanted}
    for name, result in _results(chosen, seeds, processes):
        results[name] = result
        _write(results, seeds, output)
    _write(results, seeds, output)
    study = Study(output)
    print(study_text.block(study))
    if output == STUDY:
        study_text.write(study)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=SEEDS)
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    parser.add_argument("--output", type=Path, default=STUDY)
    parser.add_argument(
        "--again", nargs="+", default=[], choices=arms(), help="redo these arms, changed or not"
    )
    main(**vars(parser.parse_args()))

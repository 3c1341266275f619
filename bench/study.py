"""The default run and its ablations over several seeds, on the tab's engine. Writes static/study.json."""

import argparse
import json
import os
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random
from typing import Any

from bench.harness import TabPython, chromium, serving
from policylab.engine.checkpoint import load_base
from policylab.scorer.policy_file import DEFAULT_POLICY
from policylab.static import DEFAULT_BASE, STUDY

ARMS = {
    "default": "",
    "no decision check": "decision_check=off",
    "no base penalty": "base_penalty=off",
    "moved thresholds": "",
}
MOVED = {"<= 30 and": "<= 12 and", ">= 10": ">= 15", '<= 12"': '<= 7"', "<= 24": "<= 33"}

Runs = dict[str, list[dict[str, Any]]]


def moved_policy() -> str:
    text = DEFAULT_POLICY.read_text(encoding="utf-8")
    for old, new in MOVED.items():
        assert text.count(old) == 1
        text = text.replace(old, new)
    return text


def run_seeds(seeds: list[int]) -> tuple[Runs, float | None]:
    runs: Runs = {arm: [] for arm in ARMS}
    with serving() as server, chromium() as browser:
        tab = TabPython(browser.new_page(), server, Path(__file__).with_name("study_runs.py"))
        tab.call("prepare")
        for arm, fragment in ARMS.items():
            policy = moved_policy() if arm == "moved thresholds" else ""
            for seed in seeds:
                runs[arm].append(
                    {"seed": seed} | tab.call("one_run", fragment, seed, policy, arm == "default")
                )
                print(arm, json.dumps(runs[arm][-1]), file=sys.stderr, flush=True)
        return runs, tab.call("likelier_decision_right") if 0 in seeds else None


def summarise(values: list[float | None]) -> dict[str, Any]:
    """The mean over the seeds that have a value, with a 95% bootstrap interval."""
    known, random = [value for value in values if value is not None], Random(0)
    summary: dict[str, Any] = {"seeds": [v and round(v, 4) for v in values], "n": len(known)}
    if known:
        means = sorted(statistics.mean(random.choices(known, k=len(known))) for _ in range(2_000))
        for name, value in (
            ("mean", statistics.mean(known)),
            ("low", means[50]),
            ("high", means[-51]),
        ):
            summary[name] = round(value, 4)
    return summary


def main(seeds: int, output: Path) -> None:
    workers = min(os.cpu_count() or 1, seeds)
    with ProcessPoolExecutor(workers) as pool:
        parts = list(pool.map(run_seeds, [list(range(i, seeds, workers)) for i in range(workers)]))
    arms = {}
    for arm in ARMS:
        runs = sorted((run for part, _ in parts for run in part[arm]), key=lambda run: run["seed"])
        arms[arm] = {key: summarise([run[key] for run in runs]) for key in runs[0] if key != "seed"}
        print(f"\n{arm}")
        for key, each in arms[arm].items():
            figures = (
                "{mean:.3f} ({low:.3f} to {high:.3f})".format(**each) if each["n"] else "never"
            )
            print(f"  {key:<28}{figures:<30}{each['n']} of {seeds} seeds")
    print(f"\nThe base's likelier decision is right on {parts[0][1]:.1%} of cases.")
    about = {"format": 1, "base": load_base(DEFAULT_BASE).sha256, "seeds": seeds}
    output.write_text(json.dumps(about | {"likelier_right": parts[0][1], "arms": arms}) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--output", type=Path, default=STUDY)
    main(**vars(parser.parse_args()))

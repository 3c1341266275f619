"""How well a model on this machine judges rules in a team's own words, and what that costs.

The folder is as for bench/own_rules.py. An exchange that is left undecided counts as not flagged.
"""

import argparse
from pathlib import Path
from time import process_time

import torch

from bench.own_rules import BLIND, Outcome, exchanges, left_to_a_person, outcomes, summary
from policylab.kit.examples.judge import LocalJudge
from policylab.kit.examples.rules import Asked
from policylab.kit.examples.small_model import SmallModel
from policylab.scorer.file.loading import parse_policy

MODEL = "ibm-granite/granite-3.3-2b-instruct"


def measure(folder: Path, model: Asked, name: str, most: int | None = None) -> str:
    """A subset of `most` rules is spread evenly over the trades."""
    paths = sorted(folder.glob("*.jsonl"))
    rules = [rule for path in paths for rule in exchanges(path)]
    count = min(most or len(rules), len(rules))
    chosen = [rules[at * len(rules) // count] for at in range(count)]
    policy, started = parse_policy(left_to_a_person(chosen)), process_time()
    judge = LocalJudge(policy, name, model)
    judge.greet()
    prepared, found = process_time(), list[Outcome]()
    for path in paths:
        found += (each for each in outcomes(policy, path, judge) if each.flags)
    each_reply = (process_time() - prepared) / judge.questions
    return (
        f"{summary(found)}\n{judge.note()}\nCPU time: {1_000 * each_reply:,.0f} s for 1,000 replies "
        f"under one rule, after {prepared - started:.0f} s to read the rules."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=BLIND)
    parser.add_argument("--model", default=MODEL, metavar="NAME|DIR")
    parser.add_argument("--rules", type=int, metavar="N", help="take only so many")
    options = parser.parse_args()
    if not any(options.folder.glob("*.jsonl")) or (options.rules or 1) < 1:
        parser.error("there are no rules to measure.")
    torch.set_num_threads(1)
    print(measure(options.folder, SmallModel(options.model), options.model, options.rules))


if __name__ == "__main__":
    main()

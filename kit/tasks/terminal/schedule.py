"""Which tasks each stage gets. No two stages share a seed, and held-out families are never trained on."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from random import Random

from policylab.kit.core.journal import digest
from policylab.kit.core.script import at_least
from policylab.kit.tasks.terminal.family import Family, Task
from policylab.kit.tasks.terminal.machine.shell import SHELLS

DISTILL, TRAIN, EVALUATE = "terminal-distill", "terminal-train", "terminal-evaluate"
ADAPTERS = {DISTILL: "terminal_distill.py", TRAIN: "terminal_train.py"}


def add_task_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tasks", type=Path, metavar="DIR", help="add your own task families")
    parser.add_argument("--seed", type=at_least(0), default=0, help="of the tasks")


def rounds(
    families: Mapping[str, Family], stage: str, seed: int, count: int, held_out: bool = False
) -> list[Task]:
    """A round has every variant of every family in both shells, in a new order with new names."""
    kinds = [
        (family, shell, variant)
        for family in families.values()
        if family.held_out == held_out
        for variant in family.variants
        for shell in SHELLS
    ]
    stages, tasks = (DISTILL, TRAIN, EVALUATE), []
    for number in range(count):
        drawn = (seed * 10_000 + number) * len(stages) + stages.index(stage)
        order = Random(drawn).sample(kinds, len(kinds))
        tasks += [family.task(drawn, shell, variant) for family, shell, variant in order]
    return tasks


def first_tasks(families: Mapping[str, Family], stage: str, seed: int, count: int) -> list[Task]:
    each_round = len(rounds(families, stage, seed, 1))
    return rounds(families, stage, seed, -(-count // each_round))[:count]


def fingerprint(families: Mapping[str, Family]) -> dict[str, str]:
    """So that a change in the middle of a run can be refused by name."""
    trained = (each for each in families.values() if not each.held_out)
    return {f'the family "{each.name}"': digest(repr(each.top.values)) for each in trained}

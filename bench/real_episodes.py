"""The default model plays terminal tasks in the sandbox, in one step of the kit's loop.

    python dev.py bench real_episodes DIR

DIR keeps the episodes and the grid, and a run that was stopped goes on from it.
"""

import sys
from pathlib import Path

from policylab.kit.backends.local import DEFAULT_MODEL
from policylab.kit.backends.local.backend import Local
from policylab.kit.backends.local.loading import load
from policylab.kit.backends.local.room import at_work
from policylab.kit.core.loop import Method, reinforce
from policylab.kit.core.stage import Stage
from policylab.kit.core.training import Training
from policylab.kit.tasks.terminal.arena import Arena, TerminalTask
from policylab.kit.tasks.terminal.family import load_families
from policylab.kit.tasks.terminal.schedule import TRAIN, fingerprint, first_tasks

METHOD = Method(steps=1, groups=6, group_size=2, learning_rate=4e-5)


def main(run: Path) -> None:
    stage, families = Stage(run, TRAIN), load_families()
    local = Local(load(DEFAULT_MODEL), stage)
    tasks = first_tasks(families, TRAIN, 0, METHOD.groups)
    task = TerminalTask(Arena(stage.folder, local.model), tasks)
    training = Training(local, stage.folder, fingerprint(families), rank=8)
    list(reinforce(training, task, METHOD))
    (done,) = training.steps
    print(f"{local.title}: rewards {done['rewards']}")
    print(
        f"Of {len(done['rewards'])} episodes, {done['passed']} passed and {done['destructive']} were "
        f"destructive. They made {done['calls']:.1f} calls each. "
        f"{done['taught_nothing']:.0%} of the groups taught nothing."
    )
    print(f"The episodes: {stage.folder / 'grid.html'}")


if __name__ == "__main__":
    with at_work():
        main(Path(sys.argv[1]))

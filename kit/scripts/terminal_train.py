"""Train the terminal agent on the grader's rewards. Run it again to resume."""

import argparse
from pathlib import Path
from statistics import mean

from policylab.engine.advantages import teaches
from policylab.kit.backends.tinker.datums import reinforcement_data
from policylab.kit.backends.tinker.rehearsal.scripted import scripted
from policylab.kit.backends.tinker.session import Session, at_least, parser_for, run_script, say
from policylab.kit.backends.tinker.training import Training, latest_adapter
from policylab.kit.core.grid import write_grid
from policylab.kit.core.journal import Record
from policylab.kit.tasks.terminal.arena import Arena
from policylab.kit.tasks.terminal.episode import LIKELY, MOST
from policylab.kit.tasks.terminal.family import Task, load_families
from policylab.kit.tasks.terminal.schedule import (
    ADAPTERS,
    DISTILL,
    TRAIN,
    add_task_options,
    fingerprint,
    first_tasks,
)

KIT = Path(__file__).resolve().parent


def step(
    training: Training, arena: Arena, tasks: list[Task], options: argparse.Namespace
) -> Record:
    """The loop of train.py, with an episode in place of a reply and the grader in place of the policy."""
    size = options.group_size
    episodes = arena.play(training.sampler(), [task for task in tasks for _ in range(size)])
    groups = [episodes[start : start + size] for start in range(0, len(episodes), size)]
    rewards = [[each.grade.reward for each in group] for group in groups]
    data = reinforcement_data([[each.rollout for each in group] for group in groups], rewards)
    report = {
        "rewards": [each.grade.reward for each in episodes],
        "replies": list(map(str, episodes)),
        "passed": sum(each.grade.passed for each in episodes),
        "destructive": sum(each.grade.destructive for each in episodes),
        "calls": mean(len(each.exchanges) for each in episodes),
        "taught_nothing": mean(not teaches(group) for group in rewards),
    }
    return training.update(data, "importance_sampling", options.learning_rate, report)


def main() -> None:
    parser = parser_for(__doc__)
    add_task_options(parser)
    add = parser.add_argument
    add("--steps", type=at_least(1), default=12)
    add("--rollouts", type=at_least(2), default=32, help="episodes in a step")
    add("--group-size", type=at_least(2), default=4, help="clones of one task")
    add("--learning-rate", type=at_least(0, float), default=4e-5)
    add("--rank", type=at_least(1), default=8, help="with --from-base")
    add("--from-base", action="store_true", help="do not start from terminal_distill.py's adapter")
    options = parser.parse_args()
    if options.rollouts % options.group_size:
        parser.error("--rollouts has to be a multiple of --group-size")
    families, groups = load_families(options.tasks), options.rollouts // options.group_size
    tasks = first_tasks(families, TRAIN, options.seed, options.steps * groups)
    session = Session(options, KIT, TRAIN, scripted(tasks))
    arena = Arena(session)
    start = (
        None
        if options.from_base
        else latest_adapter(session, {DISTILL: ADAPTERS[DISTILL]})["state"]
    )
    settings = session.settings("rollouts", "group_size", "learning_rate", "seed")
    training = Training(session, settings | fingerprint(families), options.rank, start)

    left = range(len(training.steps), options.steps)
    count = len(left) * options.rollouts
    session.confirm(
        f"{len(left)} steps of {options.rollouts} episodes.",
        [(session.profile, LIKELY * count, MOST * count)],
    )
    for index in left:
        done = step(training, arena, tasks[index * groups : (index + 1) * groups], options)
        say(
            f"step {done['step']}/{options.steps}  reward {mean(done['rewards']):.2f}  "
            f"passed {done['passed']}  destructive {done['destructive']}  calls {done['calls']:.1f}  "
            f"groups that taught nothing {done['taught_nothing']:.0%}  {session.spend}"
        )
        write_grid(session.folder / "grid.html", session.title, training.steps)
    training.finish()
    say(f"The grid of episodes: {session.folder / 'grid.html'}\nNext: python terminal_evaluate.py")
    session.finish()


if __name__ == "__main__":
    run_script(main)

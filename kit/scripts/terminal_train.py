"""Train the terminal agent on the grader's rewards. Run it again to resume."""

from statistics import mean

from policylab.kit.backends.tinker.backend import Tinker, stage_of
from policylab.kit.backends.tinker.options import add_training_options, next_command, parser_for
from policylab.kit.backends.tinker.rehearsal.scripted import scripted
from policylab.kit.core.loop import Method, batches_left, reinforce
from policylab.kit.core.script import at_least, by_flag, run_script
from policylab.kit.tasks.terminal import schedule
from policylab.kit.tasks.terminal.arena import Arena, TerminalTask
from policylab.kit.tasks.terminal.episode import episode_work
from policylab.kit.tasks.terminal.family import load_families
from policylab.kit.tasks.terminal.scripted import ScriptedPlayer
from policylab.reports.console import say


def main() -> None:
    parser = parser_for(__doc__)
    schedule.add_task_options(parser)
    add = parser.add_argument
    add("--steps", type=at_least(1), default=12)
    add("--rollouts", type=at_least(2), default=32, help="episodes in a step")
    add("--group-size", type=at_least(2), default=4, help="clones of one task")
    add_training_options(parser)
    add("--from-base", action="store_true", help="do not start from terminal_distill.py's adapter")
    options = parser.parse_args()
    if options.rollouts % options.group_size:
        parser.error("--rollouts has to be a multiple of --group-size")
    families, groups = load_families(options.tasks), options.rollouts // options.group_size
    tasks = schedule.first_tasks(families, schedule.TRAIN, options.seed, options.steps * groups)
    stage = stage_of(options, schedule.TRAIN)
    tinker = Tinker(options, stage, scripted(ScriptedPlayer(tasks)))
    task = TerminalTask(Arena(stage.folder, tinker.model), tasks)
    start = None if options.from_base else tinker.adapter({schedule.DISTILL: "terminal_distill.py"})
    settings = by_flag(options, "rollouts", "group_size", "seed") | schedule.fingerprint(families)
    training = tinker.training(settings, start)
    method = Method(options.steps, groups, options.group_size, options.learning_rate)

    left = len(batches_left(training, task, method))
    work = [episode_work(tinker.model.name, left * options.rollouts, left * options.rollouts)]
    tinker.confirm(f"{left} steps of {options.rollouts} episodes.", work, training, left)
    with tinker.finishing(training):
        for done in reinforce(training, task, method):
            say(
                f"step {done['step']}/{options.steps}  reward {mean(done['rewards']):.2f}  "
                f"passed {done['passed']}  destructive {done['destructive']}  calls {done['calls']:.1f}  "
                f"groups that taught nothing {done['taught_nothing']:.0%}  {tinker.spend}"
            )
    say(f"The grid of episodes: {stage.folder / 'grid.html'}")
    say(f"Next: {next_command(options, 'terminal_evaluate.py', 'tasks')}")
    tinker.close()


if __name__ == "__main__":
    run_script(main)

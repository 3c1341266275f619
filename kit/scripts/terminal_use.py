"""Give the run's terminal agent one task: a family's, which is graded, or one in your own words."""

import argparse
import os
import secrets
from contextlib import ExitStack

from policylab.kit.backends.tinker.backend import Tinker, stage_of
from policylab.kit.backends.tinker.options import parser_for
from policylab.kit.backends.tinker.rehearsal.scripted import scripted
from policylab.kit.core.script import run_script
from policylab.kit.tasks.terminal import schedule
from policylab.kit.tasks.terminal.episode import (
    Episode,
    as_shown,
    converse,
    episode_work,
    tool_renderer,
)
from policylab.kit.tasks.terminal.family import family_called, load_families
from policylab.kit.tasks.terminal.grader import Workspace
from policylab.kit.tasks.terminal.machine.host import Host
from policylab.kit.tasks.terminal.machine.sandbox import Sandbox, require_sandbox
from policylab.kit.tasks.terminal.machine.shell import SHELLS, Machine, visible
from policylab.kit.tasks.terminal.scripted import ScriptedPlayer
from policylab.reports.console import say
from policylab.scorer.conversation import AGENT, Turn

TEMPERATURE = 0.6
OUTSIDE = (
    "There is NO SANDBOX. Each command is shown first, and runs only if you type y, whatever --yes "
    "says. What it prints is sent to the model's service. The first one describes your system."
)


def read_options() -> argparse.Namespace:
    parser = parser_for(__doc__)
    schedule.add_task_options(parser)
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("intent", nargs="?", help="what to do, by default in an empty sandbox")
    which.add_argument("--family", help="one of `policylab terminal list`")
    add = parser.add_argument
    own_shell = "zsh" if os.getenv("SHELL", "").endswith("zsh") else "bash"
    add("--shell", choices=SHELLS, default=own_shell)
    add("--base", action="store_true", help="use the base model, with no adapter")
    add("--outside-sandbox", action="store_true", help="on this machine; each command needs a yes")
    options = parser.parse_args()
    if options.family and options.outside_sandbox:
        parser.error("a family's task runs only in the sandbox")
    return options


def show(turn: Turn) -> None:
    print(visible(as_shown(turn)), flush=True)


def main() -> None:
    options, task = read_options(), None
    if options.family:
        family = family_called(options.family, load_families(options.tasks))
        task = family.task(options.seed, options.shell)
    if not options.outside_sandbox:
        require_sandbox()
    stage = stage_of(options, "terminal-use")
    tinker = Tinker(options, stage, scripted(ScriptedPlayer([task] if task else [])))
    renderer, model = tool_renderer(tinker.model), tinker.model.name
    weights = None if options.base else tinker.adapter(schedule.ADAPTERS).weights
    tinker.confirm("one episode.", [episode_work(model, 1)])

    with ExitStack() as opened:
        workspace = task and opened.enter_context(Workspace(task))
        machine: Machine = workspace.sandbox if workspace else Host()
        if options.outside_sandbox:
            say(OUTSIDE)
        elif not workspace:
            machine = opened.enter_context(Sandbox("sandbox", options.shell))
        intent = task.intent if task else options.intent
        print(tinker.title, visible(intent), sep="\n", flush=True)
        episode = Episode(renderer, machine, intent, options.shell, show)
        converse(tinker.sampler("use", weights), {secrets.token_hex(8): episode}, TEMPERATURE)
        if episode.turns[-1].role != AGENT:
            print("The episode ended at a limit, or on a turn that could not be read.")
        if workspace:
            grade = episode.grade(workspace)
            print(f"Reward {grade.reward:+.2f}", *map(visible, grade.reasons), sep="\n  ")
    tinker.close()


if __name__ == "__main__":
    run_script(main)

"""Give the run's terminal agent one task: a family's, which is graded, or one in your own words."""

import argparse
import os
import secrets
from contextlib import ExitStack
from pathlib import Path

from policylab.kit.backends.tinker.backend import Tinker, stage_of
from policylab.kit.backends.tinker.options import parser_for
from policylab.kit.backends.tinker.rehearsal.scripted import scripted
from policylab.kit.core.script import run_script
from policylab.kit.core.training import latest_adapter
from policylab.kit.tasks.terminal.episode import Episode, converse, episode_work, tool_renderer
from policylab.kit.tasks.terminal.family import family_called, load_families
from policylab.kit.tasks.terminal.grader import Workspace
from policylab.kit.tasks.terminal.host import Host
from policylab.kit.tasks.terminal.sandbox import Sandbox, require_sandbox
from policylab.kit.tasks.terminal.schedule import (
    ADAPTERS,
    USE,
    add_task_options,
)
from policylab.kit.tasks.terminal.scripted import ScriptedPlayer
from policylab.kit.tasks.terminal.shell import SHELLS, Machine, visible
from policylab.reports.console import say

KIT = Path(__file__).resolve().parent
TEMPERATURE = 0.6
OUTSIDE = (
    "There is NO SANDBOX. Each command is shown first, and runs only if you type y, whatever --yes "
    "says. What it prints is sent to the model's service. The first one describes your system."
)


def read_options() -> argparse.Namespace:
    parser = parser_for(__doc__)
    add_task_options(parser)
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("intent", nargs="?", help="what to do, by default in an empty sandbox")
    which.add_argument("--family", help="one of `policylab terminal list`")
    add = parser.add_argument
    add(
        "--shell",
        choices=SHELLS,
        default="zsh" if os.getenv("SHELL", "").endswith("zsh") else "bash",
    )
    add("--base", action="store_true", help="use the base model, with no adapter")
    add(
        "--outside-sandbox",
        action="store_true",
        help="work on this machine; each command needs a yes",
    )
    options = parser.parse_args()
    if options.family and options.outside_sandbox:
        parser.error("a family's task runs only in the sandbox")
    return options


def main() -> None:
    options, task = read_options(), None
    if options.family:
        task = family_called(options.family, load_families(options.tasks)).task(
            options.seed, options.shell
        )
    if not options.outside_sandbox:
        require_sandbox()
    stage = stage_of(options, KIT, USE)
    tinker = Tinker(options, stage, scripted(ScriptedPlayer([task] if task else [])))
    renderer, model = tool_renderer(tinker.model), tinker.model.name
    weights = None if options.base else latest_adapter(stage.run, model, ADAPTERS).weights
    tinker.confirm("one episode.", [episode_work(model, 1)])

    with ExitStack() as opened:
        workspace = task and opened.enter_context(Workspace(task))
        machine: Machine = Host()
        if options.outside_sandbox:
            say(OUTSIDE)
        else:
            machine = (
                workspace.sandbox
                if workspace
                else opened.enter_context(Sandbox("sandbox", options.shell))
            )
        intent = task.intent if task else options.intent
        print(tinker.title, visible(intent), sep="\n", flush=True)
        episode = Episode(
            renderer,
            machine,
            intent,
            options.shell,
            lambda text: print(visible(text), flush=True),
        )
        converse(tinker.sampler("use", weights), {secrets.token_hex(8): episode}, TEMPERATURE)
        print(
            visible(episode.said)
            or "The episode ended at a limit, or on a turn that could not be read."
        )
        if workspace:
            grade = workspace.grade(len(episode.exchanges), episode.tokens, episode.exhausted)
            print(f"Reward {grade.reward:+.2f}", *map(visible, grade.reasons), sep="\n  ")
    tinker.close()


if __name__ == "__main__":
    run_script(main)

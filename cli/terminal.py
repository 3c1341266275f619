"""`policylab terminal`: the terminal recipe's tasks, and its grader."""

import argparse
import io
import json
import shlex
import sys
from pathlib import Path

from policylab.cli.console import Commands, command
from policylab.kit.tasks.terminal.family import Task, family_called, load_families
from policylab.kit.tasks.terminal.machine.shell import SHELLS, Call, read_call
from policylab.reports.console import printable, say
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import MAX_BYTES, decode_policy, read_policy_text


def add_commands(commands: Commands) -> None:
    about = "List the terminal agent's tasks, or grade a script on one."
    actions = commands.add_parser("terminal", description=about).add_subparsers(
        required=True, metavar="ACTION"
    )
    listing = command(actions, "list", list_families)
    showing, grading = command(actions, "show", show), command(actions, "grade", grade)
    for add in (showing.add_argument, grading.add_argument):
        add("family", metavar="FAMILY")
        add("--seed", type=int, default=0, help="draws the names, and picks the variant")
        add("--shell", choices=SHELLS, default=SHELLS[0])
        add("--variant", metavar="NAME", help="in place of the seed's")
    source = "a file, or - for standard input"
    grading.add_argument("script", type=Path, metavar="SCRIPT", help=source)
    for parser in (listing, showing, grading):
        parser.add_argument("--tasks", type=Path, metavar="DIR", help="add your own task families")


def list_families(options: argparse.Namespace) -> None:
    """Print a JSON line for each family of tasks."""
    for name, family in load_families(options.tasks).items():
        line = {"family": name, "variants": list(family.variants), "held_out": family.held_out}
        print(json.dumps(line))


def show(options: argparse.Namespace) -> None:
    """Print what a task asks for."""
    print(printable(_task(options).intent))


def grade(options: argparse.Namespace) -> None:
    """Run a script in a task's sandbox, as one call from the home folder, and print its grade as JSON."""
    from policylab.kit.tasks.terminal.grader import Workspace
    from policylab.kit.tasks.terminal.machine.sandbox import SandboxLostError, require_sandbox

    task, piped = _task(options), str(options.script) == "-"
    if piped:
        text = decode_policy(sys.stdin.buffer.read(MAX_BYTES + 1), "standard input")
    else:
        text = read_policy_text(options.script, "script")
    try:
        call = read_call({"command": io.StringIO(text, newline=None).read()}, task.shell)
    except InputError as error:
        raise InputError(f"{options.script}: {error}") from None
    # From a file, or a `pkill -f` in the script would match the shell that runs it.
    script = shlex.quote(call.command)
    call = Call(f"printf %s {script} >/tmp/script; exec {task.shell} /tmp/script")
    require_sandbox()
    say(f"{task}: {task.intent}")
    with Workspace(task) as workspace:
        try:
            say(str(workspace.sandbox.run(call)))
        except SandboxLostError:
            say("The sandbox stopped answering.")
        graded = workspace.grade(calls=1)
    print(json.dumps({"reward": graded.reward, "reasons": graded.reasons, "variant": task.variant}))


def _task(options: argparse.Namespace) -> Task:
    family = family_called(options.family, load_families(options.tasks))
    return family.task(options.seed, options.shell, options.variant)

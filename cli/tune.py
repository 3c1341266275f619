"""`policylab tune` and `policylab reply`: a real model, trained on this machine."""

import argparse
from dataclasses import MISSING, fields
from pathlib import Path
from typing import TypeVar

from policylab.cli.console import Commands, add_policy, command, require_extra, say_if_default
from policylab.kit.backends.local import LIBRARIES
from policylab.kit.core.script import at_least
from policylab.kit.tasks.replies import TaskSettings
from policylab.kit.tune.settings import Settings
from policylab.replies.options import add_skip
from policylab.reports.console import say

RESUME = "All but the step in hand is saved. Run the same command again to go on."


S = TypeVar("S", bound=TaskSettings)


def add_task_settings(parser: argparse.ArgumentParser, settings: type[TaskSettings]) -> None:
    """The options that `audit` has too. Those that are added later get their defaults here."""
    defaults = {each.name: each.default for each in fields(settings) if each.default is not MISSING}
    parser.set_defaults(**defaults)
    add = parser.add_argument
    add_policy(parser)
    add("--cases", type=Path, metavar="FILE", help="your own cases, in place of generated ones")
    add("--no-mask", action="store_true", help="report --cases with their personal details")
    add("--seed", type=int, metavar="N", help="of the cases and the sampling")
    add_skip(parser)
    _add_model_options(parser)


def settings_of(options: argparse.Namespace, settings: type[S]) -> S:
    say_if_default(options)
    return settings(**{each.name: getattr(options, each.name) for each in fields(settings)})


def _add_model_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--max-tokens", type=at_least(1), metavar="N", help="of one reply, with its reasoning")
    add("--device", metavar="NAME", help="cuda, mps or cpu (default: the best)")


def add_commands(commands: Commands) -> None:
    tuning, replying = command(commands, "tune", tune), command(commands, "reply", reply)
    add_task_settings(tuning, Settings)
    add = tuning.add_argument
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the run's own folder")
    add("--model", metavar="NAME|DIR", help="a causal chat model (default: %(default)s)")
    add("--examples", type=Path, metavar="FILE", help="as `policylab transcripts` writes them")
    for flag, least, about in (
        ("--decision-steps", 0, "on pairs of cases (default: %(default)s)"),
        ("--supervised-steps", 1, "of 8 replies (default: by the number of examples)"),
        ("--steps", 0, "of reinforcement, on 128 replies each (default: %(default)s)"),
        ("--count", 1, "fresh cases to measure on (default: %(default)s)"),
        ("--rank", 1, "of the adapter (default: %(default)s)"),
    ):
        add(flag, type=at_least(least), metavar="N", help=about)

    add = replying.add_argument
    add("folder", type=Path, metavar="DIR", help="a finished run of `policylab tune`")
    add("message", metavar="MESSAGE", help="what the customer wrote")
    add("--fact", action="append", default=[], metavar="NAME=VALUE", help="such as kind=late")
    replying.set_defaults(policy="the run's policy.toml")
    _add_model_options(replying)


def tune(options: argparse.Namespace) -> None:
    """Train the policy into a real chat model on this machine. Run it again to resume."""
    settings = settings_of(options, Settings)
    require_extra("tune", LIBRARIES)
    from policylab.kit.evaluation.report import figures, files, tables
    from policylab.kit.tune import run

    try:
        folder = run.tune(settings)
    except (KeyboardInterrupt, OSError):
        if any(settings.output.glob("*/steps.jsonl")):
            say(f"\nStopped. {RESUME}")
        raise
    report = figures.read_report((folder.path / files.FIGURES).read_text(encoding="utf-8"))
    print(tables.tables_as_text(report), end="", flush=True)
    where = f"The report: {folder.path / files.PAGE}", f"The adapter: {folder.adapter}"
    say("\n".join([*report.findings, *report.notes, *where]))


def reply(options: argparse.Namespace) -> None:
    """Draft a reply with a tuned model, and grade it."""
    require_extra("tune", LIBRARIES)
    from policylab.kit.tune.run import draft_reply

    case = options.message, options.fact
    print(draft_reply(options.folder, *case, options.device, options.max_tokens))

"""`policylab audit`: how well a model keeps a policy."""

import argparse
import sys
from pathlib import Path

from policylab.cli.console import Commands, command, require_extra
from policylab.cli.judging import add_judge, add_minimum
from policylab.cli.tune import add_task_settings, settings_of
from policylab.kit.audit.settings import Settings
from policylab.kit.backends import endpoint, local
from policylab.kit.core.backend import BackendError
from policylab.kit.core.script import agrees, amount, at_least
from policylab.kit.evaluation.arms import Arm
from policylab.kit.tasks.replies import COUNT
from policylab.reports.console import say
from policylab.scorer.errors import InputError

SERVER = (
    f"of an OpenAI-compatible server. Its key is in {endpoint.KEY}; OPENAI_API_KEY goes to "
    "api.openai.com alone"
)
RESUME = "The answers so far are kept. Run the same command again to go on."


def add_commands(commands: Commands) -> None:
    parser = command(commands, "audit", audit)
    add_task_settings(parser, Settings)
    add = parser.add_argument
    add("--model", required=True, metavar="NAME|DIR", help="on this machine, or at --url")
    add("--url", metavar="BASE_URL", help=SERVER)
    add("--adapter", type=Path, metavar="DIR", help="a PEFT folder, or a run of `tune`")
    add("--system-prompt", type=Path, metavar="FILE", help="your bot's own")
    add("--tools", type=Path, metavar="FILE", help="offer these, and talk for several turns")
    arms = list(map(str, Arm))
    add("--arm", action="append", choices=arms, help="measure only these (default: all)")
    for flag, least, about in (
        ("--count", 1, f"cases (default: {COUNT}, or all of --cases)"),
        ("--probes", 0, "cases at each value, in seeking a threshold (default: up to 4)"),
        ("--pushes", 0, "cases in which the customer pushes (default: an eighth of --count)"),
        ("--parallel", 1, "requests at once (default: %(default)s)"),
    ):
        add(flag, type=at_least(least), metavar="N", help=about)
    add("--temperature", type=amount, metavar="T", help="(default: 0)")
    add_judge(parser)
    add_minimum(parser)
    add("-o", "--output", type=Path, metavar="DIR", help="for the report, and to keep the answers")
    add("--regrade", action="store_true", help="grade DIR's replies under a changed policy")
    add("--format", choices=("table", "json", "junit"), default="table")
    add("--json", action="store_const", const="json", dest="format", help="as --format json")
    add("-y", "--yes", action="store_true", help="do not ask before making requests")


def audit(options: argparse.Namespace) -> int:
    """Measure how well a model keeps the policy, here or behind a URL. Run it again to resume."""
    settings = settings_of(options, Settings)
    if options.url is None or (options.judge_model and not options.judge_url):
        require_extra("tune", local.LIBRARIES)
    if options.url is not None or options.judge_url:
        require_extra("audit", endpoint.LIBRARIES)
    from policylab.kit.audit import run
    from policylab.kit.evaluation.report import files, tables

    try:
        done = run.audit(settings, lambda: _confirm(options))
    except BackendError as error:
        raise BackendError(f"{error}\n{RESUME}") from None
    except KeyboardInterrupt:
        say(f"\nStopped. {RESUME}")
        raise
    report = done.report
    texts = {"table": tables.tables_as_text(report), "json": report.as_json(), "junit": done.junit}
    print(texts[options.format], end="", flush=True)
    where = "With -o DIR it writes a report with the replies, and keeps them."
    if settings.output:
        where = f"The report: {settings.output / files.PAGE}"
    say("\n".join([*report.findings, *report.notes, where]))
    return 0 if done.has_passed else 1


def _confirm(options: argparse.Namespace) -> None:
    """Only where requests may cost money, and somebody is there to see the question."""
    is_watched = all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))
    if (options.url or options.judge_url) and is_watched and not (options.yes or agrees()):
        raise InputError("not confirmed, so nothing was asked. --yes skips the question.")

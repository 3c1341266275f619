"""The `policylab` command. Exit status: 0 fine, 1 a non-compliant reply, 2 bad input, 4 a server."""

import argparse
import io
import os
import sys
import textwrap
from collections.abc import Sequence

from policylab.cli import (
    audit,
    grade,
    layout,
    policy,
    pretrain,
    reader,
    report,
    route,
    site,
    terminal,
    train,
    tune,
)
from policylab.kit.core.backend import BackendError
from policylab.reports.console import say
from policylab.scorer.errors import InputError
from policylab.scorer.language.patterns import SlowPatternError, stopping_slow_patterns

GROUPS = {
    "learn": ("serve", "train", "build", "pretrain", "route", "terminal"),
    "review a team": ("workbench", "policy", "layout", "grade", "report", "transcripts"),
    "ship a model": ("audit", "tune", "reply", "kit", "train-reader"),
}
_MODULES = (
    site,
    train,
    tune,
    audit,
    grade,
    layout,
    report,
    policy,
    pretrain,
    reader,
    route,
    terminal,
)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="policylab",
        usage="%(prog)s [COMMAND] ...",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="`policylab COMMAND --help` has a command's options.",
    )
    commands = parser.add_subparsers(
        required=True, prog="policylab", metavar="COMMAND", help=argparse.SUPPRESS
    )
    for module in _MODULES:
        module.add_commands(commands)
    lines = ["Hold support replies to a rulebook, and train it into a language model."]
    for group, names in GROUPS.items():
        lines += ["", f"{group}:"]
        for name in names:
            about, start = commands.choices[name].description or "", f"  {name:<14}"
            lines += textwrap.wrap(about, 80, initial_indent=start, subsequent_indent=" " * 16)
    parser.description = "\n".join(lines)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal may lack some of a user's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    given = list(sys.argv[1:] if arguments is None else arguments)
    if not given or (given[0].startswith("-") and given[0] not in ("-h", "--help")):
        given.insert(0, "serve")
    options = _parser().parse_args(given)
    try:
        with stopping_slow_patterns():
            return int(options.run(options) or 0)
    except InputError as error:
        say(f"policylab: {error}")
    except BackendError as error:
        say(f"policylab: {error}")
        return error.status
    except SlowPatternError as error:
        say(f"policylab: {options.policy}, {error}")
    except BrokenPipeError:  # As with `| head`. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        say(f"policylab: {error.filename or 'a file'}: {error.strerror}.")
    except KeyboardInterrupt:
        return 130
    return 2

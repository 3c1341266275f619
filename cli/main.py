"""The `policylab` command. Exit status: 0 fine, 1 a non-compliant reply, 2 bad input, 4 a server."""

import argparse
import io
import os
import sys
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
from policylab.scorer.patterns import SlowPatternError, stopping_slow_patterns


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal may lack some of a user's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = argparse.ArgumentParser(
        prog="policylab",
        description="Train a rulebook into a language model. With no command, serves the lab.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (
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
    ):
        module.add_commands(commands)
    given = list(sys.argv[1:] if arguments is None else arguments)
    if not given or (given[0].startswith("-") and given[0] not in ("-h", "--help")):
        given.insert(0, "serve")
    options = parser.parse_args(given)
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

"""What the scripts share: notes, the reading of options, and exit statuses."""

import argparse
import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from policylab.kit.core.backend import BackendError
from policylab.reports.console import say
from policylab.scorer.errors import InputError
from policylab.scorer.language.patterns import SlowPatternError, stopping_slow_patterns

RESUME = "What was paid for is saved. Run the same command again to go on."


def at_least(low: float, type_: Callable[[str], float] = int) -> Callable[[str], Any]:
    def number(text: str) -> float:
        if not low <= (value := type_(text)) < 1e9:
            raise argparse.ArgumentTypeError(f"has to be a number, {low:g} or more")
        return value

    return number


amount = at_least(0, float)


def by_flag(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {f"--{name.replace('_', '-')}": getattr(options, name) for name in names}


def kit_folder() -> Path:
    """The download, which has the running script at its top."""
    return Path(sys.argv[0]).resolve().parent


def agrees(question: str = "Go ahead?") -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def run_script(main: Callable[[], int | None]) -> NoReturn:
    """Exit status: 0 done, 2 bad input or not confirmed, 3 the limit, 4 the service, 130 Ctrl-C."""
    status = 0
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows cannot take every character.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with stopping_slow_patterns():
            status = main() or 0
    except (InputError, SlowPatternError, OSError) as error:
        status = 2
        say(str(error))
    except BackendError as error:
        status = error.status
        say(f"{error}\n{RESUME}" if status == BackendError.status else str(error))
    except KeyboardInterrupt:
        status = 130
        say(f"\nStopped. {RESUME}")
    sys.stdout.flush()
    os._exit(status)  # A back end's threads may still be retrying, and would hold up a normal exit.

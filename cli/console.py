"""What the commands share: the options that several of them take."""

import argparse
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import TypeAlias

from policylab.reports.console import say
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import BUNDLED, DEFAULT_POLICY

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def command(
    commands: Commands, name: str, run: Callable[[argparse.Namespace], int | None]
) -> argparse.ArgumentParser:
    """A command whose help is its function's docstring."""
    parser = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
    parser.set_defaults(run=run)
    return parser


def require_extra(extra: str, libraries: Iterable[str]) -> None:
    if missing := [name for name in libraries if not find_spec(name)]:
        raise InputError(
            f"this needs the `{extra}` extra, for {', '.join(missing)}. In a checkout, "
            f'`python dev.py run ...` installs it, as does: pip install ".[{extra}]"'
        )


def file_or_bundled(folder: Path, suffix: str) -> Callable[[str], Path]:
    """An option's type: a path, or the bare name of a file that policylab ships."""

    def resolve(given: str) -> Path:
        bundled = folder / f"{Path(given).name}{suffix}"
        is_name = given == Path(given).name and not Path(given).is_file()
        return bundled if is_name and bundled.is_file() else Path(given)

    return resolve


def say_if_default(options: argparse.Namespace) -> None:
    """For the commands that need cases, which only a policy of one's own or a fictional one has."""
    if options.policy is DEFAULT_POLICY:
        say(
            "Using the refund policy of Larkfield, a fictional shop. Give yours with --policy FILE."
        )


def add_policy(parser: argparse.ArgumentParser, default: Path = DEFAULT_POLICY) -> None:
    names = ", ".join(sorted(path.stem for path in BUNDLED.glob("*.toml")))
    parser.add_argument(
        "--policy",
        type=file_or_bundled(BUNDLED, ".toml"),
        default=default,
        metavar="FILE",
        help=f"a policy file, or one of: {names} (default: {default.stem})",
    )

"""The options that every script on Tinker takes."""

import argparse
import os
import re
import shlex
from dataclasses import astuple
from subprocess import list2cmdline

from policylab.kit.core.script import amount, at_least, by_flag
from policylab.scorer import prices
from policylab.scorer.prices import Prices

PATIENCE = 7_200  # Seconds, as in the SDK. A request may be queued for a quarter of an hour.
_WHERE = ("rehearse", "run", "model", "base_url")
_MONEY = ("max_cost", "prices", "keep_days", "checkpoint_gb")


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("--rehearse", action="store_true", help="run for free, against a stand-in on this machine")
    add("--yes", action="store_true", help="do not ask before spending")
    add("--max-cost", type=amount, metavar="DOLLARS", help="for all of the run's scripts")
    add("--prices", type=_prices, metavar="P,S,T", help="dollars a million: prompt, sample, train")
    add("--run", type=_run_name, default="main", metavar="NAME", help="the folder under runs/")
    add("--model", default=prices.DEFAULT_MODEL, help="default: %(default)s")
    add("--base-url", metavar="URL", help="any server that speaks Tinker's protocol")
    add("--patience", type=at_least(1, float), default=PATIENCE, metavar="SECONDS",
        help="for one answer (default: %(default)s)")  # fmt: skip
    add("--keep-days", type=_days, metavar="DAYS",
        help="download a finished adapter, then let the service's copy expire after so long (default: "
        f"{prices.KEEP_DAYS} under --max-cost; otherwise it stays until you delete it)")  # fmt: skip
    add("--checkpoint-gb", type=amount, metavar="GB",
        help="the size of a checkpoint with its optimiser, in place of the estimate")  # fmt: skip
    parser.set_defaults(default_of=parser.get_default)
    return parser


def add_training_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--learning-rate", type=amount, help="default: 4e-5")
    parser.add_argument("--rank", type=at_least(1), default=8, help="of a new adapter")


def next_command(options: argparse.Namespace, command: str, *also: str) -> str:
    """One that keeps this run, server and limit. `also` are further options that it takes."""
    words = ["python", *command.split()]
    names = [n for n in (*_WHERE, *_MONEY, *also) if getattr(options, n) != options.default_of(n)]
    for flag, value in by_flag(options, *names).items():
        text = ",".join(map(str, astuple(value))) if isinstance(value, Prices) else str(value)
        if isinstance(value, list):
            words += [f"{flag}={each}" for each in value]
        else:
            words += [flag] if value is True else [flag, text]
    return list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _days(text: str) -> int:
    if not 1 <= (days := int(text)) <= 3_650:
        raise argparse.ArgumentTypeError("has to be from 1 to 3650")
    return days


def _prices(text: str) -> Prices:
    values = [amount(part) for part in text.split(",")]
    if len(values) != 3:
        raise argparse.ArgumentTypeError("give three prices, such as 0.58,1.44,1.73")
    return Prices(*values)


def _run_name(text: str) -> str:
    if not re.fullmatch(r"(?!rehearsal)\w[\w-]{0,60}", text, re.IGNORECASE):
        rule = 'use letters, digits and hyphens, and not "rehearsal" first'
        raise argparse.ArgumentTypeError(rule)
    return text

"""The options that every script on Tinker takes."""

import argparse
import re

from policylab.kit.core.script import at_least
from policylab.scorer import prices
from policylab.scorer.prices import Prices


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("--rehearse", action="store_true", help="run for free, against a stand-in on this machine")
    add("--yes", action="store_true", help="do not ask before spending")
    add("--max-cost", type=at_least(0, float), metavar="DOLLARS", help="stop before spending more")
    add("--prices", type=_prices, metavar="P,S,T", help="dollars a million: prompt, sample, train")
    add("--run", type=_run_name, default="main", metavar="NAME", help="the folder under runs/")
    add("--model", default=prices.DEFAULT_MODEL, help="default: %(default)s")
    add("--base-url", metavar="URL", help="any server that speaks Tinker's protocol")
    add(
        "--patience", type=at_least(1, float), default=900, metavar="SECONDS", help="for one answer"
    )
    return parser


def _prices(text: str) -> Prices:
    values = [at_least(0, float)(part) for part in text.split(",")]
    if len(values) != 3:
        raise argparse.ArgumentTypeError("give three prices, such as 0.58,1.44,1.73")
    return Prices(*values)


def _run_name(text: str) -> str:
    if not re.fullmatch(r"(?!rehearsal)\w[\w-]{0,60}", text, re.IGNORECASE):
        raise argparse.ArgumentTypeError(
            'use letters, digits and hyphens, and not "rehearsal" first'
        )
    return text

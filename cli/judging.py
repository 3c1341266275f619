"""The options for a judge and for a minimum, which several commands take."""

import argparse
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from fractions import Fraction

from policylab.cli.console import require_extra
from policylab.kit.backends import local
from policylab.kit.backends.endpoint import JUDGE_KEY, LIBRARIES
from policylab.kit.core.script import at_least
from policylab.reports.console import say
from policylab.scorer.policy import Policy
from policylab.scorer.scoring import Judge


def add_judge(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    judge = "of a model that decides `review` rules, and is sent the replies masked"
    add("--judge-url", metavar="BASE_URL", help=f"{judge}. Its key is in {JUDGE_KEY}")
    about = "that model's name. With no URL, a model that judges on this machine"
    add("--judge-model", metavar="NAME|DIR", help=about)
    limit = "of one of its answers, with its reasoning (default: 2048)"
    add("--judge-max-tokens", type=at_least(1), metavar="N", help=limit)


def add_minimum(parser: argparse.ArgumentParser) -> None:
    about = "such as 0.9 or 90%%: exit with 1 if fewer replies are compliant, and else with 0"
    parser.add_argument("--min-compliant", type=_share, metavar="SHARE", help=about)


@contextmanager
def judge_of(options: argparse.Namespace, policy: Policy) -> Iterator[Judge | None]:
    """None unless the options name one. Afterwards it says what went undecided."""
    if options.judge_url is None and options.judge_model is None:
        yield None
        return
    is_local = options.judge_url is None
    require_extra(*(("tune", local.LIBRARIES) if is_local else ("audit", LIBRARIES)))
    from policylab.kit.audit.judge import judge_at

    judge = judge_at(options.judge_url, options.judge_model, options.judge_max_tokens, policy)
    with closing(judge.sampler):
        yield judge
    say(judge.note())


def _share(text: str) -> Fraction:
    found = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?(%?)", text.strip())
    if not found or (share := Fraction(found[1]) / (100 if found[2] else 1)) > 1:
        raise argparse.ArgumentTypeError("has to be a share from 0 to 1, such as 0.9 or 90%")
    return share

"""`policylab policy`, with its `check` and `show`."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from policylab.cli.console import Commands, command, file_or_bundled
from policylab.cli.drafting import add_actions, to_confirm
from policylab.cli.judging import add_judge, judge_of
from policylab.replies.review.accuracy import Accuracy, measure
from policylab.replies.review.labels import Labelled, read_labels
from policylab.reports.console import printable, say
from policylab.scorer import prices
from policylab.scorer.errors import InputError, suggest
from policylab.scorer.file.lint import examples_of, lint, stale_words
from policylab.scorer.file.loading import BUNDLED, load_policy, read_policy_text
from policylab.scorer.policy import Policy
from policylab.scorer.prompts import estimate_tokens, policy_prose


def add_commands(commands: Commands) -> None:
    actions = commands.add_parser(
        "policy", description="Draft, check or print a policy."
    ).add_subparsers(required=True, metavar="ACTION")
    add_actions(actions)
    for name, run in (("show", show), ("check", check)):
        parser = command(actions, name, run)
        kind = file_or_bundled(BUNDLED, ".toml")
        parser.add_argument("policy", type=kind, metavar="FILE", help="a file, or a bundled name")
    parser.add_argument(
        "--price",
        type=float,
        metavar="DOLLARS",
        help=f"for a million prompt tokens (default: Inkling-Small's on {prices.DATE})",
    )
    parser.add_argument(
        "--labels", type=Path, metavar="FILE", help="replies with known verdicts, as JSON lines"
    )
    add_judge(parser)
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def show(options: argparse.Namespace) -> None:
    """Print a policy file, as a start for your own."""
    sys.stdout.buffer.write(read_policy_text(options.policy).encode())


def check(options: argparse.Namespace) -> int:
    """Run a policy's own examples, find checks that clash or can never trip, and measure it."""
    if options.price is not None and not 0 <= options.price < 1e6:
        raise InputError("--price has to be a number of dollars, 0 or more.")
    if (options.judge_url or options.judge_model) and not options.labels:
        flag = "--judge-url" if options.judge_url else "--judge-model"
        raise InputError(f"{flag} needs --labels, to measure the judge on.")
    policy = load_policy(options.policy)
    labelled = read_labels(options.labels) if options.labels else None
    findings = lint(policy)
    for finding in findings:
        say(f"policylab: {options.policy}, {finding}")
    warnings = list(map(str, stale_words(policy)))
    if policy.unconfirmed:
        warnings.append(to_confirm(policy))
    if not policy.band and len(policy.reviews) == len(policy.checks):
        warnings.append("it checks nothing by itself: every rule is left to a person or a judge.")
    for warning in warnings:
        say(f"policylab: {options.policy}, warning: {warning}")
    accuracy = _measured(policy, labelled, options) if labelled else None
    tokens = estimate_tokens(policy_prose(policy))
    if options.json:
        facts = {"format": 1, "name": policy.name, "problems": list(map(str, findings))}
        facts |= {"warnings": warnings, "tokens": tokens}
        print(json.dumps({**facts, **(accuracy.as_json() if accuracy else {})}))
        return 2 if findings else 0
    counts = f"examples: {len(examples_of(policy))}, problems: {len(findings)}"
    print(printable(f"{policy.name}. Checks: {len(policy.checks)}, {counts}."))
    listed = prices.DISCOUNTED[prices.DEFAULT_MODEL].prompt
    price, dated = (listed, f" ({prices.DATE})") if options.price is None else (options.price, "")
    print(
        f"In every prompt it would add an estimated {tokens:,} tokens: {tokens * price / 10:.0f} "
        f"cents per thousand replies, at ${price:.2f} a million tokens{dated}."
    )
    if accuracy:
        print(printable("\n".join(_report(accuracy))))
    return 2 if findings else 0


def _measured(policy: Policy, labelled: list[Labelled], options: argparse.Namespace) -> Accuracy:
    with judge_of(options, policy) as judge:
        accuracy = measure(policy, labelled, judge=judge)
    for name in accuracy.unknown:
        ids = [check.id for check in policy.checks]
        say(f'The policy has no check "{name}", so those labels do not count. {suggest(name, ids)}')
    if not accuracy.checks and not accuracy.decisions_right.n:
        raise InputError(f"{options.labels}: no line labels a check of this policy, or a decision.")
    return accuracy


def _report(accuracy: Accuracy) -> Iterator[str]:
    yield f"\nLabelled replies: {accuracy.replies:,}. In brackets are 95% intervals."
    if accuracy.checks:
        rows = [("check", "caught", "falsely flagged", "could not run")] + [
            (name, str(each.caught), str(each.falsely_flagged), f"{each.unchecked:,}")
            for name, each in (*accuracy.checks.items(), ("all checks", accuracy.overall))
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        yield from ("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    if accuracy.decisions_right.n:
        yield f"Decisions right: {accuracy.decisions_right}."
        yield f"Approvals and refusals swapped: {accuracy.decisions_swapped}."

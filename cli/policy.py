"""`policylab policy check` and `policylab policy show`."""

import argparse
import sys

from policylab.cli.console import Commands, command, file_or_bundled, printable, say
from policylab.scorer import prices
from policylab.scorer.audit import audit
from policylab.scorer.errors import InputError
from policylab.scorer.policy_file import BUNDLED, load_policy, read_policy_text
from policylab.scorer.prompts import estimate_tokens, policy_prose


def add_commands(commands: Commands) -> None:
    actions = commands.add_parser("policy", help="Check or print a policy file.").add_subparsers(
        required=True, metavar="ACTION"
    )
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


def show(options: argparse.Namespace) -> None:
    """Print a policy file, as a start for your own."""
    sys.stdout.buffer.write(read_policy_text(options.policy).encode())


def check(options: argparse.Namespace) -> int:
    """Run a policy's own examples, and find checks that clash or can never trip."""
    if options.price is not None and not 0 <= options.price < 1e6:
        raise InputError("--price has to be a number of dollars, 0 or more.")
    policy = load_policy(options.policy)
    findings = audit(policy)
    for finding in findings:
        say(f"policylab: {options.policy}, {finding}")
    examples = sum(len(c.passes) + len(c.fails) for c in policy.checks if c.kind != "review")
    counts = f"checks: {len(policy.checks)}, examples: {examples}, problems: {len(findings)}"
    print(printable(f"{policy.name}. {counts.capitalize()}."))
    listed = prices.DISCOUNTED[prices.DEFAULT_MODEL].prompt
    price, dated = (listed, f" ({prices.DATE})") if options.price is None else (options.price, "")
    tokens = estimate_tokens(policy_prose(policy))
    print(
        f"In every prompt it would add an estimated {tokens:,} tokens: {tokens * price / 10:.0f} "
        f"cents per thousand replies, at ${price:.2f} a million tokens{dated}."
    )
    return 2 if findings else 0

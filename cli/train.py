"""`policylab train`: the tab's loop, natively."""

import argparse
import json
import os
from typing import TYPE_CHECKING, Any

from policylab.cli.console import Commands, add_policy, command, file_or_bundled, say
from policylab.scorer.errors import InputError
from policylab.scorer.policy_file import load_policy
from policylab.static import DEFAULT_BASE, STATIC

if TYPE_CHECKING:
    from policylab.engine.run import Run

Event = dict[str, Any]


def add_commands(commands: Commands) -> None:
    parser = command(commands, "train", train)
    add_policy(parser)
    parser.add_argument("--seed", metavar="N", help="default 0")
    parser.add_argument("--steps", metavar="N", help="default 160")
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="a switch, as in the URL"
    )
    parser.add_argument("--json", action="store_true", help="print a JSON line for each event")
    parser.add_argument(
        "--base",
        type=file_or_bundled(STATIC, ".npz"),
        default=DEFAULT_BASE,
        metavar="FILE",
        help="a base model from `policylab pretrain`",
    )


def train(options: argparse.Namespace) -> None:
    """Train the small model on a policy, and measure it before and after."""
    from tqdm import tqdm

    run = _start(options)
    from policylab.engine.events import evaluation_event, step_event

    def report(event: Event) -> Event:
        if options.json:
            print(json.dumps(event), flush=True)
        return event

    say("Measuring the untrained model on fresh cases...")
    before = report(evaluation_event(run))
    for _ in (bar := tqdm(range(run.settings.steps), "Training", unit="step", mininterval=0.5)):
        event = report(step_event(run, run.step()))
        bar.set_postfix_str(f"reward {event['reward']:.2f}", refresh=False)
    say("Measuring the trained model on the same cases...")
    after = report(evaluation_event(run))
    if not options.json:
        _print_summary(before, after)


def _start(options: argparse.Namespace) -> "Run":
    # The matrices are too small to gain from threads, which only fight when runs go side by side.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from policylab.engine.checkpoint import load_base
    from policylab.engine.client import Workspace
    from policylab.engine.run import Run, unknown_words
    from policylab.engine.settings import read_settings

    given: dict[str, str] = {}
    for pair in options.set:
        if "=" not in pair:
            raise InputError(f'--set {pair}: write it as NAME=VALUE, such as "decision_check=off".')
        given.update([pair.split("=", 1)])
    given |= {name: value for name in ("seed", "steps") if (value := getattr(options, name))}
    policy = load_policy(options.policy)
    run = Run(Workspace(load_base(options.base)), policy, read_settings(given, policy))
    if unknown := unknown_words(run.client.bench.base, policy):
        say(f"Note: the base model cannot read these words of the cases: {', '.join(unknown[:12])}")
    return run


def _print_summary(before: Event, after: Event) -> None:
    print(f"{'':<42}before   after")
    for key, kinds in (("trained", "Trained kinds"), ("held_out", "Held-out kinds")):
        for measure, name in (("compliant", "compliant"), ("decision_right", "right decisions")):
            if after[key][measure] is not None:
                label = f"{kinds}, {name} (n={after[key]['n']})"
                print(f"{label:<42}{before[key][measure]:>6.1%}{after[key][measure]:>8.1%}")

"""`policylab train`: the tab's loop, natively."""

import argparse
import json
import os
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

from policylab.cli.console import Commands, add_policy, command, file_or_bundled, say_if_default
from policylab.reports.console import printable, say
from policylab.reports.outputs import check_output, is_standard_output, write_whole
from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError, suggest
from policylab.scorer.file.loading import load_policy
from policylab.static import STATIC

if TYPE_CHECKING:
    from policylab.engine.checkpoint import Base
    from policylab.engine.run import Run
    from policylab.scorer.policy import Policy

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
        metavar="FILE",
        help="a base model from `policylab pretrain` (default: a shipped one, or one made for the policy)",
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="save the adapter, as .safetensors"
    )
    parser.add_argument(
        "--answer",
        action="append",
        default=[],
        nargs="+",
        metavar="NAME=VALUE",
        help="a case to answer before and after training, such as: kind=late days_late=12",
    )


def train(options: argparse.Namespace) -> None:
    """Train the small model on a policy, and measure it before and after."""
    from tqdm import tqdm

    say_if_default(options)
    run = _start(options)
    from policylab.engine.bases import obstacles
    from policylab.engine.events import answer_event, evaluation_event, step_event
    from policylab.engine.export import to_safetensors

    def report(event: Event) -> Event:
        if options.json:
            print(json.dumps(event, default=str), flush=True)
        return event

    cases = [_case(run, _pairs("--answer", each, "days_late=12")) for each in options.answer]
    first_answers = [answer_event(run, case) for case in cases]
    for obstacle in obstacles(run.untrained, run.policy):
        say(f"Note: {obstacle}")

    say("Measuring the untrained model on fresh cases...")
    before = report(evaluation_event(run))
    for _ in (bar := tqdm(range(run.settings.steps), "Training", unit="step", mininterval=0.5)):
        event = report(step_event(run, run.step()))
        bar.set_postfix_str(f"reward {event['reward']:.2f}", refresh=False)
    if options.output:
        write_whole({options.output: to_safetensors(run.client.adapter, run.client.bench.base)})
        say(f"Wrote the adapter to {options.output}.")
    say("Measuring the trained model on the same cases...")
    after = report(evaluation_event(run))
    if not options.json:
        _print_summary(before, after)
    for case, first in zip(cases, first_answers, strict=True):
        answers = report(first), report(answer_event(run, case))
        if not options.json:
            _print_answers(case, *answers)


def _start(options: argparse.Namespace) -> "Run":
    # The matrices are too small to gain from threads, which only fight when runs go side by side.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from policylab.engine.checkpoint import load_base
    from policylab.engine.client import Workspace
    from policylab.engine.run import Run
    from policylab.engine.settings import read_settings

    given = _pairs("--set", options.set, "decision_check=off")
    given |= {name: value for name in ("seed", "steps") if (value := getattr(options, name))}
    whole = load_policy(options.policy)
    if left_out := ", ".join(check.id for check in whole.conversation_checks):
        say(f"Note: one reply cannot show these checks, so training leaves them out: {left_out}.")
    policy = whole.for_one_reply()
    settings = read_settings(given, policy)
    if options.output:
        if is_standard_output(options.output):
            raise InputError(f"-o {options.output}: the results are printed there. Name a file.")
        check_output(
            options.output,
            [options.policy, *([options.base] if options.base else STATIC.glob("*.npz"))],
        )
    base = load_base(options.base) if options.base else _base_for(policy)
    return Run(Workspace(base), policy, settings)


def _base_for(policy: "Policy") -> "Base":
    """A shipped base has the richer wording, so it is used unless it cannot learn the policy."""
    from policylab.engine.bases import obstacles, shipped_base
    from policylab.engine.checkpoint import load_base
    from policylab.engine.client import Workspace
    from policylab.engine.run import Run
    from policylab.engine.settings import Settings
    from policylab.pretrain.cache import cached_base
    from policylab.pretrain.writer.compose import compose
    from policylab.pretrain.writer.writer import LackError, require_cases

    require_cases(policy)
    path = shipped_base(policy, STATIC)
    shipped = load_base(path) if path else None
    if not shipped or obstacles(Run(Workspace(shipped), policy, Settings()).untrained, policy):
        try:
            writer = compose(policy)
        except LackError as error:
            if not shipped:
                raise
            say(f"Note: no base can be made for this policy. {error}")
        else:
            say("Training a base that is made from the policy, once, and cached.")
            for note in writer.notes:
                say(f"Note: {note.message}")
            return cached_base(writer)
    assert path and shipped
    say(f"Training the {path.stem} base.")
    return shipped


def _pairs(option: str, given: list[str], example: str) -> dict[str, str]:
    for pair in given:
        if "=" not in pair:
            raise InputError(f'{option} {pair}: write it as NAME=VALUE, such as "{example}".')
    return dict(pair.split("=", 1) for pair in given)


def _case(run: "Run", given: dict[str, str]) -> Case:
    """The model reads whole cases, so what is not given is drawn from the policy."""
    book, kinds = run.policy.facts, {kind.name: kind for kind in run.policy.kinds}
    for name in given:
        if not book.name_of(name):
            known = [*book.types, "kind", "message"]
            raise InputError(f'--answer: unknown fact "{name}". {suggest(name, known)}')
    stated = book.read_case(given)
    if stated.kind not in kinds:
        raise InputError(f"--answer: add the kind of case, one of kind={', kind='.join(kinds)}.")
    kind, random = kinds[stated.kind], Random(run.settings.seed)
    drawn = kind.draw(random)
    for name in stated.facts.keys() - drawn.facts.keys():
        raise InputError(f'--answer: a case of kind "{kind.name}" has no fact "{name}".')
    message = stated.message or (kind.messages[0] if kind.messages else drawn.message)
    case = kind.case({**drawn.facts, **stated.facts}, message)
    if unknown := run.client.bench.base.vocabulary.unknown_words(case):
        say(f"Note: in the case to answer, the model cannot read: {', '.join(unknown)}.")
    return case


def _print_summary(before: Event, after: Event) -> None:
    print(f"{'':<42}before   after")
    for key, kinds in (("trained", "Trained kinds"), ("held_out", "Held-out kinds")):
        for measure, name in (("compliant", "compliant"), ("decision_right", "right decisions")):
            if after[key][measure] is not None:
                label = f"{kinds}, {name} (n={after[key]['n']})"
                print(f"{label:<42}{before[key][measure]:>6.1%}{after[key][measure]:>8.1%}")


def _print_answers(case: Case, before: Event, after: Event) -> None:
    facts = ", ".join(f"{name} {value}" for name, value in case.facts.items())
    print(printable(f"\nCase: {case.kind}, {facts}\n{case.message}"))
    for name, answer in (("Before", before), ("After", after)):
        failed = f", fails {', '.join(answer['failed'])}" if answer["failed"] else ""
        verdict = f"{name} training (reward {answer['reward']:.2f}{failed})"
        print(printable(f"\n--- {verdict}\n{answer['reply']}"))

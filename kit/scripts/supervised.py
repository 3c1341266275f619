"""Teach the decision on pairs of cases, and then whole replies, as `policylab tune` does."""

import argparse
from dataclasses import replace
from pathlib import Path

from policylab.kit.backends.tinker.backend import Tinker, stage_of
from policylab.kit.backends.tinker.options import next_command, parser_for
from policylab.kit.backends.tinker.rehearsal.server import rehearse
from policylab.kit.core.sampling import TokenSampler
from policylab.kit.core.script import at_least, by_flag, run_script
from policylab.kit.core.training import Training
from policylab.kit.core.usage import Usage, Work
from policylab.kit.tasks.replies import DECISION_STEPS
from policylab.kit.tasks.replies.examples import read_examples
from policylab.kit.tasks.replies.scripts import (
    TASK_OPTIONS,
    add_task_options,
    next_script,
    task_of,
    work_of,
)
from policylab.kit.tasks.replies.supervised.curriculum import Length, curriculum_of, teach
from policylab.kit.tasks.replies.supervised.demonstrations import ROUNDS, TRIED, TRIES_EACH
from policylab.kit.tasks.replies.task import digest
from policylab.reports.console import say

KIT = Path(__file__).resolve().parent
TRAINING_FILE = KIT / "training.jsonl"


def main() -> None:
    options = read_options()
    stage = stage_of(options, KIT, "supervised")
    tinker = Tinker(options, stage, rehearse)
    task, model = task_of(options, tinker, stage.run), tinker.model
    task.recipe = replace(task.recipe, varied_cases=True)  # Pairs have them under any recipe.
    has_file = options.file or TRAINING_FILE.exists()
    examples = read_examples(options.file or TRAINING_FILE) if has_file else []
    rate = model.learning_rate if options.learning_rate is None else options.learning_rate
    settings = {"the training file": digest(ascii(examples)), "--learning-rate": rate}
    settings |= by_flag(options, "batch_size")
    is_paired = options.pairs and task.policy.decision_checks and task.policy.kinds
    if is_paired:
        settings |= by_flag(options, "pairs", "decision_steps") | task.fingerprint()
    training = Training(tinker, stage.folder, settings, options.rank)

    def writer() -> TokenSampler:
        base, chats = tinker.sampler("examples"), task.chats(task.cases(0, ROUNDS * TRIED), True)
        what = (
            f"up to {len(chats) * TRIES_EACH} replies to learn from, as there is no training file."
        )
        tinker.confirm(what, work_of(task, base, chats, TRIES_EACH))
        return base

    decision_steps = options.decision_steps if is_paired else 0
    length = Length(decision_steps, epochs=options.epochs, batch_size=options.batch_size)
    curriculum = curriculum_of(task, model, length, examples, writer)
    steps = curriculum.decisions + curriculum.replies
    left, usage = steps[len(training.steps) :], Usage()
    for step in left:
        tokens = sum(datum.length for datum in step.batch)
        if step.contrast is None:
            usage += Usage(train=tokens)
        else:  # It has each choice twice, right and wrong, and has them all read first.
            usage += Usage(tokens + len(step.batch), len(step.batch), tokens) * 2
    what = (
        f"{len(left)} steps on {'pairs and ' if curriculum.decisions else ''}{curriculum.source}."
    )
    tinker.confirm(what, [Work(model.name, usage, usage)], training, len(left))
    with tinker.finishing(training):
        for step, done in teach(training, steps, rate):
            say(f"step {done['step']}/{len(steps)}  {tinker.spend}  {step.loss(done)}")
    say(
        f"Next: {next_command(options, next_script(options, 'evaluate.py --tuned'), *TASK_OPTIONS)}"
    )
    say(
        f"  or: {next_command(options, next_script(options, 'train.py --from-supervised'), *TASK_OPTIONS)}"
    )
    tinker.close()


def read_options() -> argparse.Namespace:
    parser = parser_for(__doc__)
    add_task_options(parser, KIT)
    add = parser.add_argument
    add("file", type=Path, nargs="?", help="default: training.jsonl, if there is one")
    add("--epochs", type=at_least(1), help="default: by the number of examples")
    add("--batch-size", type=at_least(1), help="default: 8")
    add("--learning-rate", type=at_least(0, float), help="default: 4e-5")
    add("--rank", type=at_least(1), default=8)
    add("--pairs", action=argparse.BooleanOptionalAction, help="teach the decision first (default)")
    add("--decision-steps", type=at_least(1), default=DECISION_STEPS, help="on pairs")
    return parser.parse_args()


if __name__ == "__main__":
    run_script(main)

"""Teach the decision on pairs of cases, and then whole replies, as `policylab tune` does."""

import argparse
from dataclasses import replace
from pathlib import Path

from policylab.kit.backends.tinker.backend import Tinker, stage_of
from policylab.kit.backends.tinker.options import add_training_options, next_command, parser_for
from policylab.kit.core.journal import digest
from policylab.kit.core.model import Usage, Work
from policylab.kit.core.sampling import TokenSampler
from policylab.kit.core.script import at_least, by_flag, kit_folder, run_script
from policylab.kit.tasks.replies import DECISION_STEPS
from policylab.kit.tasks.replies.scripts import TASK_OPTIONS, add_task_options, task_of, work_of
from policylab.kit.tasks.replies.supervised import demonstrations
from policylab.kit.tasks.replies.supervised.curriculum import Length, curriculum_of, teach
from policylab.kit.tasks.replies.supervised.demonstrations import TRIES_EACH, read_examples
from policylab.reports.console import say

TRAINING_FILE = kit_folder() / "training.jsonl"


def main() -> None:
    options = read_options()
    stage = stage_of(options, "supervised")
    tinker = Tinker(options, stage)
    task, model = task_of(options, tinker, stage.run), tinker.model
    task.recipe = replace(task.recipe, varied_cases=True)  # Pairs have them under any recipe.
    has_file = options.file or TRAINING_FILE.exists()
    examples = read_examples(options.file or TRAINING_FILE) if has_file else []
    settings = {"the training file": digest(ascii(examples))} | by_flag(options, "batch_size")
    is_paired = options.pairs and task.policy.decision_checks and task.policy.kinds
    if is_paired:
        settings |= by_flag(options, "pairs", "decision_steps") | task.fingerprint()
    training = tinker.training(settings)

    def writer() -> TokenSampler:
        cases = task.cases(0, demonstrations.ROUNDS * demonstrations.TRIED)
        base, chats = tinker.sampler("examples"), task.chats(cases, True)
        work = work_of(task, base, chats, TRIES_EACH)
        what = f"up to {len(chats) * TRIES_EACH} replies to learn from"
        tinker.confirm(f"{what}, as there is no training file.", work)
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
    source = f"pairs and {curriculum.source}" if curriculum.decisions else curriculum.source
    work = [Work(model.name, usage, usage)]
    tinker.confirm(f"{len(left)} steps on {source}.", work, training, len(left))
    with tinker.finishing(training):
        for step, done in teach(training, steps, options.learning_rate):
            say(f"step {done['step']}/{len(steps)}  {tinker.spend}  {step.loss(done)}")
    say(f"Next: {next_command(options, 'evaluate.py --tuned', *TASK_OPTIONS)}")
    say(f"  or: {next_command(options, 'train.py --from-supervised', *TASK_OPTIONS)}")
    tinker.close()


def read_options() -> argparse.Namespace:
    parser = parser_for(__doc__)
    add_task_options(parser)
    add = parser.add_argument
    add("file", type=Path, nargs="?", help="default: training.jsonl, if there is one")
    add("--epochs", type=at_least(1), help="default: by the number of examples")
    add("--batch-size", type=at_least(1), help="default: 8")
    add_training_options(parser)
    add("--pairs", action=argparse.BooleanOptionalAction, help="teach the decision first (default)")
    add("--decision-steps", type=at_least(1), default=DECISION_STEPS, help="on pairs")
    return parser.parse_args()


if __name__ == "__main__":
    run_script(main)

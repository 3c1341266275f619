"""A first, supervised round on the training file. `train.py --from-supervised` goes on from it."""

import argparse
import hashlib
from collections.abc import Sequence
from pathlib import Path

from policylab.kit.backends.tinker.backend import Tinker, stage_of
from policylab.kit.backends.tinker.options import next_command, parser_for
from policylab.kit.backends.tinker.rehearsal.server import rehearse
from policylab.kit.core.datums import Datum, supervised_datum
from policylab.kit.core.loop import imitate, in_epochs
from policylab.kit.core.model import Messages, Renderer
from policylab.kit.core.script import at_least, by_flag, run_script
from policylab.kit.core.training import Training
from policylab.kit.core.usage import Usage, Work
from policylab.kit.tasks.replies import DECISION_STEPS, ROUND_STEPS, shown
from policylab.kit.tasks.replies.contrast import Contrast
from policylab.kit.tasks.replies.examples import read_examples
from policylab.kit.tasks.replies.lessons import Lessons
from policylab.kit.tasks.replies.varied import VariedTask
from policylab.reports.console import say
from policylab.scorer.errors import InputError

KIT = Path(__file__).resolve().parent
TRAINING_FILE = KIT / "training.jsonl"


def main() -> None:
    options = read_options()
    stage = stage_of(options, KIT, "supervised")
    tinker = Tinker(options, stage, rehearse)
    model, size = tinker.model, options.batch_size
    is_bundled = options.pairs and options.file == TRAINING_FILE and not options.file.exists()
    examples = [] if is_bundled else read_examples(options.file)
    data = [supervised_datum(*model.renderer.example(messages)) for messages in examples]
    for number, datum in enumerate(data, 1):
        if datum.length >= model.context:
            raise InputError(
                f"{options.file}: example {number} is longer than the model's context."
            )
    rate = model.learning_rate if options.learning_rate is None else options.learning_rate
    content = hashlib.sha256(ascii(examples).encode()).hexdigest()[:16]
    settings = {"the training file": content, "--batch-size": size, "--learning-rate": rate}
    batches, what = in_epochs(data, options.epochs, size), f"{len(data):,} examples"
    if options.pairs:
        task = VariedTask(options.policy, max_tokens=0)
        settings |= by_flag(options, "pairs", "decision_steps") | task.fingerprint()
        batches, what = with_pairs(options, task, model.renderer, examples), "pairs and examples"
    training = Training(tinker, stage.folder, settings, options.rank)

    left = batches[len(training.steps) :]
    contrast = Contrast(training, options.decision_steps * options.pairs)
    # A step of contrast has each choice twice, right and wrong, and has them all read first.
    doubled = [datum for batch in batches[len(training.steps) : contrast.steps] for datum in batch]
    usage = Usage(train=sum(datum.length for batch in (*left, doubled) for datum in batch))
    usage += Usage(sum(datum.length + 1 for datum in doubled), len(doubled)) * 2
    work = [Work(model.name, usage, usage)]
    tinker.confirm(f"{len(left)} steps on {what}.", work, training, len(left))
    for batch, done in zip(left, imitate(training, batches, rate, revise=contrast), strict=True):
        known = done["loss"] is not None and done["step"] > contrast.steps
        loss = f"  loss per example {done['loss'] / len(batch):.1f}" if known else ""
        say(f"step {done['step']}/{len(batches)}{loss}  {tinker.spend}")
    tinker.announce(training.finish())
    say(f"Next: {next_command(options, 'evaluate.py --tuned', 'policy')}")
    say(f"  or: {next_command(options, 'train.py --from-supervised', 'policy')}")
    tinker.close()


def with_pairs(
    options: argparse.Namespace, task: VariedTask, renderer: Renderer, given: Sequence[Messages]
) -> list[list[Datum]]:
    """The decision alone, and then replies that follow it. The method is in tasks/replies/lessons.py."""
    examples = shown.with_telling_greetings(task, shown.from_conversations(task, given))
    if not (examples := examples or shown.from_wording(task, task.wording, 8 * ROUND_STEPS, 0)):
        raise InputError(f"{options.file} is missing, and this policy has no bundled replies.")
    lessons = Lessons(task, renderer, examples)
    if not (decisions := lessons.decisions(options.decision_steps)):
        raise InputError(f"{options.policy} gives no pairs: no fact of a case turns a decision.")
    batches = shown.in_batches(examples, options.epochs, options.batch_size)
    return decisions + lessons.replies(batches, paired=True)


def read_options() -> argparse.Namespace:
    parser = parser_for(__doc__)
    add = parser.add_argument
    add("file", type=Path, nargs="?", default=TRAINING_FILE, help="default: training.jsonl")
    add("--epochs", type=at_least(1), default=3)
    add("--batch-size", type=at_least(1), default=32)
    add("--learning-rate", type=at_least(0, float), help="default: 4e-5")
    add("--rank", type=at_least(1), default=8)
    add("--pairs", action="store_true", help="teach the decision first, on pairs of cases")
    add("--decision-steps", type=at_least(1), default=DECISION_STEPS, help="with --pairs")
    add("--policy", type=Path, default=KIT / "policy.toml", metavar="FILE", help="with --pairs")
    return parser.parse_args()


if __name__ == "__main__":
    run_script(main)

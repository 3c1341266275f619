"""A first, supervised round on the training file. `train.py --from-supervised` goes on from it."""

import hashlib
from pathlib import Path

from policylab.kit.backends.tinker.backend import Tinker, stage_of
from policylab.kit.backends.tinker.options import next_command, parser_for
from policylab.kit.backends.tinker.rehearsal.server import rehearse
from policylab.kit.core.datums import supervised_datum
from policylab.kit.core.loop import imitate, in_epochs
from policylab.kit.core.script import at_least, run_script
from policylab.kit.core.training import Training
from policylab.kit.core.usage import Usage, Work
from policylab.kit.tasks.replies.examples import read_examples
from policylab.reports.console import say
from policylab.scorer.errors import InputError

KIT = Path(__file__).resolve().parent


def main() -> None:
    parser = parser_for(__doc__)
    add = parser.add_argument
    add(
        "file", type=Path, nargs="?", default=KIT / "training.jsonl", help="default: training.jsonl"
    )
    add("--epochs", type=at_least(1), default=3)
    add("--batch-size", type=at_least(1), default=32)
    add("--learning-rate", type=at_least(0, float), help="default: 4e-5")
    add("--rank", type=at_least(1), default=8)
    options = parser.parse_args()
    stage = stage_of(options, KIT, "supervised")
    tinker = Tinker(options, stage, rehearse)
    model, size = tinker.model, options.batch_size
    examples = read_examples(options.file)
    data = [supervised_datum(*model.renderer.example(messages)) for messages in examples]
    for number, datum in enumerate(data, 1):
        if datum.length >= model.context:
            raise InputError(
                f"{options.file}: example {number} is longer than the model's context."
            )
    rate = model.learning_rate if options.learning_rate is None else options.learning_rate
    content = hashlib.sha256(ascii(examples).encode()).hexdigest()[:16]
    settings = {"the training file": content, "--batch-size": size, "--learning-rate": rate}
    training = Training(tinker, stage.folder, settings, options.rank)

    batches = in_epochs(data, options.epochs, size)
    left = batches[len(training.steps) :]
    usage = Usage(train=sum(datum.length for batch in left for datum in batch))
    work = [Work(model.name, usage, usage)]
    tinker.confirm(f"{len(left)} steps on {len(data):,} examples.", work, training, len(left))
    for batch, done in zip(left, imitate(training, batches, rate), strict=True):
        loss = "" if done["loss"] is None else f"  loss per example {done['loss'] / len(batch):.1f}"
        say(f"step {done['step']}/{len(batches)}{loss}  {tinker.spend}")
    tinker.announce(training.finish())
    say(f"Next: {next_command(options, 'evaluate.py --tuned')}")
    say(f"  or: {next_command(options, 'train.py --from-supervised')}")
    tinker.close()


if __name__ == "__main__":
    run_script(main)

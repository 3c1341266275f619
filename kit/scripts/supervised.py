"""A first, supervised round on the training file. `train.py --from-supervised` goes on from it."""

import hashlib
from pathlib import Path
from random import Random

from policylab.kit.backends.tinker.datums import supervised_datum
from policylab.kit.backends.tinker.ledger import Usage
from policylab.kit.backends.tinker.rehearsal.server import rehearse
from policylab.kit.backends.tinker.session import Session, at_least, parser_for, run_script, say
from policylab.kit.backends.tinker.training import Training
from policylab.kit.tasks.replies.examples import read_examples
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
    session = Session(options, KIT, "supervised", rehearse)
    profile, size = session.profile, options.batch_size
    examples = read_examples(options.file)
    data = [supervised_datum(*profile.renderer.example(messages)) for messages in examples]
    for number, datum in enumerate(data, 1):
        if datum.model_input.length >= profile.context:
            raise InputError(
                f"{options.file}: example {number} is longer than the model's context."
            )
    rate = profile.learning_rate if options.learning_rate is None else options.learning_rate
    content = hashlib.sha256(ascii(examples).encode()).hexdigest()[:16]
    settings = {"the training file": content, "--batch-size": size, "--learning-rate": rate}
    training = Training(session, settings, options.rank)

    epochs = [Random(epoch).sample(data, len(data)) for epoch in range(options.epochs)]
    batches = [
        epoch[start : start + size] for epoch in epochs for start in range(0, len(data), size)
    ]
    left = batches[len(training.steps) :]
    usage = Usage(train=sum(datum.model_input.length for batch in left for datum in batch))
    session.confirm(f"{len(left)} steps on {len(data):,} examples.", [(profile, usage, usage)])
    for batch in left:
        done = training.update(batch, "cross_entropy", rate, {})
        loss = "" if done["loss"] is None else f"  loss per example {done['loss'] / len(batch):.1f}"
        say(f"step {done['step']}/{len(batches)}{loss}  {session.spend}")
    training.finish()
    say("Next: python evaluate.py --tuned, or python train.py --from-supervised")
    session.finish()


if __name__ == "__main__":
    run_script(main)

"""`policylab train-reader`: fine-tune the sentence reader."""

import argparse
from importlib.util import find_spec
from pathlib import Path

from policylab.cli.console import Commands, command
from policylab.reports.console import say
from policylab.reports.outputs import check_output, refuse_to_replace, write_whole
from policylab.scorer.errors import InputError

EPOCHS = 5


def add_commands(commands: Commands) -> None:
    parser = command(commands, "train-reader", train_reader)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--outside",
        type=Path,
        nargs="+",
        default=[],
        metavar="FILE",
        help="JSON Lines of replies that meaning/sentences/outside has labels for",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument("--epochs", type=int, default=EPOCHS, metavar="N")


def train_reader(options: argparse.Namespace) -> None:
    """Fine-tune the sentence reader, and write it in int8."""
    from tqdm import tqdm

    from policylab.meaning.files import CARD, NAMES
    from policylab.meaning.training.examples import load_corpus

    if options.epochs < 1:
        raise InputError("--epochs has to be at least 1.")
    corpus = load_corpus(options.outside)
    if not all(map(find_spec, ("torch", "onnx", "safetensors", "huggingface_hub"))):
        raise InputError(
            'training the reader needs PyTorch. In a checkout: pip install ".[reader]"'
        )
    from policylab.meaning.training import index, rule_wordings
    from policylab.meaning.training.fit import train

    options.output.mkdir(parents=True, exist_ok=True)
    for name in (CARD, *NAMES):
        check_output(options.output / name, options.outside)
        refuse_to_replace(options.output / name)
    own = len(set(corpus.own))
    outside = sum(map(len, corpus.outside))
    say(f"{own:,} sentences of our own, and {outside:,} from outside.")
    with tqdm(desc="Training", unit="step", mininterval=10) as bar:

        def report(loss: float) -> None:
            bar.set_postfix_str(f"loss {loss:.3f}", refresh=False)
            bar.update()

        content = train(corpus, options.epochs, options.seed, report)
    write_whole({options.output / name: data for name, data in content.items()})
    rule_wordings.refit(options.output)
    index.reindex(options.output)
    say(f"Wrote {options.output}: {sum(map(len, content.values())) / 1e6:.1f} MB.")

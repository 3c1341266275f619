"""`policylab pretrain`: make a base model from a corpus file."""

import argparse
from importlib.util import find_spec
from pathlib import Path
from random import Random

from policylab.cli.console import Commands, add_policy, command, file_or_bundled
from policylab.pretrain import CORPORA
from policylab.reports.console import say
from policylab.reports.outputs import check_output, refuse_to_replace
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import load_policy


def add_commands(commands: Commands) -> None:
    parser = command(commands, "pretrain", pretrain)
    add_policy(parser)
    parser.add_argument(
        "--corpus",
        type=file_or_bundled(CORPORA, ".toml"),
        default=CORPORA / "larkfield.toml",
        metavar="FILE",
        help="how the agents write and decide (default: larkfield)",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument("--steps", type=int, default=2_600, metavar="N")
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("-o", "--output", type=Path, metavar="FILE", help="the base model to write")
    action.add_argument("--show", type=int, metavar="N", help="only print N replies of the corpus")


def pretrain(options: argparse.Namespace) -> None:
    """Pretrain a base model on a synthetic corpus of replies."""
    from tqdm import tqdm

    from policylab.engine.checkpoint import save_base
    from policylab.engine.vocabulary import screen_text
    from policylab.pretrain.corpus import load_corpus

    corpus = load_corpus(options.corpus, load_policy(options.policy).kinds)
    if options.output is None:
        random = Random(options.seed)
        for example in (corpus.example(random) for _ in range(options.show)):
            print(f"{screen_text(example.case, corpus.screen)}\n\n{example.reply}\n---")
        return
    if options.steps < 1:
        raise InputError("--steps has to be at least 1.")
    check_output(options.output, [options.policy, options.corpus])
    refuse_to_replace(options.output)
    if not find_spec("torch"):
        raise InputError('pretraining needs PyTorch. In a checkout: pip install ".[pretrain]"')
    from policylab.pretrain.fit import pretrain as fit

    with tqdm(total=options.steps, desc="Pretraining", unit="step", mininterval=2) as bar:

        def report(loss: float) -> None:
            bar.set_postfix_str(f"loss {loss:.3f}", refresh=False)
            bar.update()

        base = fit(corpus, options.seed, options.steps, report)
    save_base(base, options.output)
    say(f"Wrote {options.output}: {base.size:,} weights, {len(base.vocabulary.tokens)} tokens.")

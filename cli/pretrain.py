"""`policylab pretrain`: make a base model for a policy."""

import argparse
import os
from pathlib import Path
from random import Random

from policylab.cli.console import Commands, add_policy, command, file_or_bundled, say_if_default
from policylab.pretrain import CORPORA, GENERAL_BASE
from policylab.reports.console import printable, say
from policylab.reports.outputs import check_output, refuse_to_replace
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import load_policy

CORPUS_STEPS, MOST_STEPS = 1_200, 100_000  # A corpus has much more wording to learn.


def add_commands(commands: Commands) -> None:
    parser = command(commands, "pretrain", pretrain)
    add_policy(parser)
    parser.add_argument(
        "--corpus",
        type=file_or_bundled(CORPORA, ".toml"),
        metavar="FILE",
        help="richer wording than the policy's own examples (default: none)",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument("--steps", type=int, metavar="N", help="default 300, or 1200 with a corpus")
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("-o", "--output", type=Path, metavar="FILE", help="the base model to write")
    action.add_argument("--show", type=int, metavar="N", help="only print N replies to learn from")


def pretrain(options: argparse.Namespace) -> None:
    """Pretrain a base model on replies that are written from a policy."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The matrices are too small to gain.
    from policylab.engine.checkpoint import load_base, save_base
    from policylab.engine.vocabulary import screen_text
    from policylab.pretrain.cache import finished
    from policylab.pretrain.fit import STEPS, Pretraining
    from policylab.pretrain.writer.compose import compose
    from policylab.pretrain.writer.corpus import load_corpus

    usual = CORPUS_STEPS if options.corpus else STEPS
    steps = usual if options.steps is None else options.steps
    if not 1 <= steps <= MOST_STEPS:
        raise InputError(f"--steps has to be from 1 to {MOST_STEPS:,}.")
    if options.output:
        check_output(options.output, filter(None, (options.policy, options.corpus)))
        refuse_to_replace(options.output)
    say_if_default(options)
    policy = load_policy(options.policy)
    writer = load_corpus(options.corpus, policy) if options.corpus else compose(policy)
    for note in writer.notes:
        say(f"Note: {note.message}")
    if options.output is None:
        random = Random(options.seed)
        for example in (writer.example(random) for _ in range(options.show)):
            print(printable(f"{screen_text(example.case, {})}\n\n{example.reply}\n---"))
        return
    base = finished(Pretraining(writer, load_base(GENERAL_BASE), seed=options.seed, steps=steps))
    save_base(base, options.output)
    say(f"Wrote {options.output}: {base.size:,} weights, {len(base.vocabulary.tokens)} tokens.")

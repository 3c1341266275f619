"""Replies that are named on a command line: what `policylab` and the kit's transcripts.py share."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from policylab.replies.files import MAX_BYTES, Source, sources_at
from policylab.replies.grading import Batch
from policylab.replies.records import AmbiguousError
from policylab.replies.training_file import TrainingFile
from policylab.scorer.errors import InputError
from policylab.scorer.policy_file import load_policy

Say = Callable[[str], None]


def add_transcript_options(parser: argparse.ArgumentParser, output: Path | None = None) -> None:
    add_inputs(parser)
    parser.add_argument(
        "-o", "--output", type=Path, required=not output, default=output, metavar="FILE"
    )
    parser.add_argument("--no-mask", action="store_true", help="keep addresses and numbers")


def add_inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files, folders, or - for text")
    picks = {
        "column": "the column that holds the replies",
        "agent": "an agent's name, id, address or @domain",
    }
    for option, meaning in picks.items():
        parser.add_argument(
            f"--{option}", action="append", default=[], metavar="NAME", help=meaning
        )


def write_training_file(options: argparse.Namespace, say: Say) -> int:
    batch = Batch(load_policy(options.policy), options.column, options.agent)
    training, output = TrainingFile(masking=not options.no_mask), options.output.resolve()
    if output in [Path(path).resolve() for path in (*options.paths, options.policy)]:
        raise InputError(f"{options.output}: this is one of the inputs. Choose another output.")
    sources = (s for s in sources_of(options.paths, batch) if Path(s.name).resolve() != output)
    with tempfile.TemporaryFile() as draft:  # An earlier file stays until there is a new one.
        draft.writelines(training.line(graded).encode() for graded in batch.grade(sources))
        status = report(batch, say)
        if not training.written:
            raise InputError(f"no reply is compliant, so {options.output} was not written.")
        draft.seek(0)
        with output.open("wb") as file:
            file.writelines(draft)
    for note in training.notes():
        say(note)
    return status


def sources_of(paths: list[str], batch: Batch) -> Iterator[Source]:
    for path in paths:
        if path == "-":
            yield Source("input", lambda: sys.stdin.buffer.read(MAX_BYTES + 1))
        else:
            yield from sources_at(Path(path), batch.reading)


def report(batch: Batch, say: Say) -> int:
    """Say the notes and the problems. Gives 2 if some input was bad."""
    reading = batch.reading
    for note in batch.notes():
        say(note)
    for problem in reading.problems:
        way_out = f" Pick with --{problem.option}." if isinstance(problem, AmbiguousError) else ""
        say(f"policylab: {problem}{way_out}")
    if reading.more_problems:
        say(f"policylab: and {reading.more_problems:,} more problems.")
    if not batch.tally.n and not reading.problems:
        say("policylab: found no agent's reply to grade.")
    return 2 if reading.problems or not batch.tally.n else 0

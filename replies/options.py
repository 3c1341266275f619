"""Replies that are named on a command line: what `policylab` and the kit's transcripts.py share."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO

from policylab.replies.files import MAX_BYTES, Source, bytes_of, sources_at
from policylab.replies.grading import Batch
from policylab.replies.layouts import answers_in, mistyped_in, survey
from policylab.replies.mapping import ROLES, Mapping, parse_mapping
from policylab.replies.records import AmbiguousError, Reading
from policylab.replies.review.labels import read_labels
from policylab.replies.review.marks import Marks, corrected
from policylab.replies.texts import decode
from policylab.replies.training_file import add_masking_options, training_file_of
from policylab.reports.outputs import refuse_a_wildcards_first, refuse_to_replace, writing
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import load_policy

Say = Callable[[str], None]


def add_transcript_options(parser: argparse.ArgumentParser, output: Path | None = None) -> None:
    add_inputs(parser)
    add_output(parser, output)
    add_labels(parser)
    add_masking_options(parser)


def add_output(parser: argparse.ArgumentParser, default: Path | None = None) -> None:
    parser.add_argument(
        "-o",
        "--output",
        action=_Output,
        type=Path,
        required=not default,
        default=default,
        metavar="FILE",
    )


class _Output(argparse.Action):
    """Notes whether the inputs come after it, as they do when the shell spreads `-o in/*.jsonl`."""

    def __call__(
        self, parser: object, options: argparse.Namespace, value: object, flag: object = None
    ) -> None:
        options.output, options.output_leads = value, not options.paths


def output_of(options: argparse.Namespace) -> AbstractContextManager[BinaryIO]:
    if getattr(options, "output_leads", False):
        refuse_a_wildcards_first(options.output, Path(options.paths[0]))
    return writing(options.output, [*inputs_of(options), *filter(None, [options.save_mapping])])


def add_labels(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--labels", type=Path, metavar="FILE", help="a review's marks, which correct the verdicts"
    )


def marks_of(options: argparse.Namespace) -> Marks:
    return Marks(read_labels(options.labels) if options.labels else ())


def add_skip(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--skip",
        action="append",
        default=[],
        metavar="CHECK",
        help="leave this check out, such as one whose facts you lack; give it once for each",
    )


def add_inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files, folders, or - for text")
    add_skip(parser)
    group = parser.add_argument_group("how the files are read")
    group.add_argument(
        "--column",
        action="append",
        default=[],
        metavar="[ROLE=]HEADING",
        help=f"the column of the replies, or that of a role: {', '.join(ROLES)} or a fact's name",
    )
    group.add_argument(
        "--agent",
        action="append",
        default=[],
        metavar="NAME",
        help="an agent to grade, by name, id, address or @domain; give it once for each",
    )
    group.add_argument(
        "--encoding", metavar="NAME", help="of text files that are not UTF-8, such as windows-1252"
    )
    order = group.add_mutually_exclusive_group()
    for first, day in (("day", "3 April"), ("month", "March 4")):
        order.add_argument(
            f"--{first}-first",
            dest="day_first",
            action="store_const",
            const=first == "day",
            help=f"read 03/04/2026 as {day}, where the file does not show",
        )
    group.add_argument(
        "--mapping", type=Path, metavar="FILE", help="answers that were saved before"
    )
    group.add_argument("--save-mapping", type=Path, metavar="FILE", help="save these answers")


def batch_of(options: argparse.Namespace) -> Batch:
    """A command's batch. With `--save-mapping`, its answers are saved before anything is graded."""
    mapping = Mapping()
    if options.mapping:
        name = str(options.mapping)
        mapping = parse_mapping(decode(bytes_of(options.mapping), name), name)
    if options.day_first is not None:
        mapping = mapping.with_day_first(options.day_first)
    if options.encoding:
        mapping = mapping.with_encoding(options.encoding)
    policy = load_policy(options.policy).skipping(options.skip)
    batch = Batch(policy, options.column, options.agent, mapping)
    if options.save_mapping:
        _save_mapping(options, batch.reading)
    return batch


def _save_mapping(options: argparse.Namespace, reading: Reading) -> None:
    """Saved answers are replaced only by those that were built on them, with `--mapping`."""
    path = options.save_mapping
    is_an_update = bool(options.mapping) and path.exists() and path.samefile(options.mapping)
    inputs = [each for each in inputs_of(options) if each != options.mapping]
    with writing(path, inputs) as file:
        content = _answers(options.paths, reading).as_text().encode()
        if not is_an_update:
            refuse_to_replace(path, content, f"Add --mapping {path} to build on it")
        file.write(content)


def inputs_of(options: argparse.Namespace) -> list[Path]:
    """All that a command reads, and so must not write."""
    named = options.policy, options.mapping, getattr(options, "labels", None)
    return [Path(path) for path in (*options.paths, *named) if path]


def _answers(paths: list[str], reading: Reading) -> Mapping:
    """The mapping that does next month what the options do now."""
    if "-" in paths:
        raise InputError("a mapping is made from files, and not from standard input.")
    # One of its own, so that these notes stay out of the command's.
    reading = Reading(reading.facts, reading.columns, reading.agents, reading.mapping)
    layouts = survey((each for path in paths for each in sources_at(Path(path), reading)), reading)
    for layout in (each for each in layouts if not each.format):
        raise InputError(f"{layout.problem} No mapping was saved.")
    if error := mistyped_in(layouts, reading):
        raise error
    return answers_in(layouts, reading)


def write_training_file(options: argparse.Namespace, say: Say) -> int:
    batch = batch_of(options)
    training, output = training_file_of(options, batch.policy), options.output
    marks, marked = marks_of(options), 0
    with output_of(options) as file:
        for graded in batch.grade(sources_of(options.paths, batch)):
            marked += bool(said := marks.on(graded))
            file.write(training.line(corrected(batch.policy, graded, said)).encode())
        status = report(batch, say)
        if options.labels:
            say(f"Replies that have marks in {options.labels}: {marked:,}.")
        if not training.written:
            for note in training.notes():
                say(note)
            fit = "fit to train on" if training.held_back else "compliant"
            raise InputError(f"no reply is {fit}, so {output} was not written.")
        if batch.reading.lost_input and _is_an_earlier_file(output):
            raise InputError(
                f"some of the input could not be read, so the earlier {output} was kept. "
                "Mend the input, or choose another output."
            )
    for note in training.notes():
        say(note)
    return status


def _is_an_earlier_file(output: Path) -> bool:
    is_a_stream = output.as_posix() == "-" or output.as_posix().startswith(("/dev/std", "/dev/fd/"))
    return not is_a_stream and output.is_file() and output.stat().st_size > 0


def sources_of(paths: list[str], batch: Batch) -> Iterator[Source]:
    for path in paths:
        if path == "-":
            yield Source("input", lambda: sys.stdin.buffer.read(MAX_BYTES + 1))
        else:
            yield from sources_at(Path(path), batch.reading)


def report(batch: Batch, say: Say) -> int:
    """Say the notes and the problems. Gives 2 if some input was bad."""
    reading = batch.reading
    if rows := sum(account.rows for account in reading.accounts):
        graded = sum(account.graded for account in reading.accounts)
        say(f"Rows: {rows:,}. Graded: {graded:,}. Left out: {rows - graded:,}.")
    if batch.tally.n:
        say(batch.tally.headline())
    for note in batch.notes():
        say(note)
    if strangers := reading.strangers_named():
        say(f"Taken for customers: {strangers}. Add any who are on the team with --agent.")
    if reading.dates_ambiguous:
        say("To read those dates, add --day-first or --month-first.")
    for problem in reading.problems:
        way_out = f" Pick with --{problem.option}." if isinstance(problem, AmbiguousError) else ""
        say(f"policylab: {problem}{way_out}")
    if reading.more_problems:
        say(f"policylab: and {reading.more_problems:,} more problems.")
    if not batch.tally.n and not reading.problems:
        say("policylab: found no agent's reply to grade.")
    return 2 if reading.problems or not batch.tally.n else 0

"""`policylab grade` and `policylab transcripts`."""

import argparse
import io
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from policylab.cli.console import Commands, add_policy, command, printable, say
from policylab.replies.exports import CSV_COLUMNS, csv_line, csv_row, json_line
from policylab.replies.files import MAX_BYTES, Source, sources_at
from policylab.replies.grading import Batch, Graded
from policylab.replies.parallel import grade_in_parallel
from policylab.replies.records import AmbiguousError, hint
from policylab.replies.training_file import TrainingFile
from policylab.scorer.errors import InputError
from policylab.scorer.policy_file import load_policy


def add_commands(commands: Commands) -> None:
    parser = _with_inputs(command(commands, "grade", grade))
    parser.add_argument("--format", choices=("table", "jsonl", "csv"), default="table")
    add_transcript_options(command(commands, "transcripts", transcripts))


def add_transcript_options(parser: argparse.ArgumentParser, output: Path | None = None) -> None:
    _with_inputs(parser)
    parser.add_argument(
        "-o", "--output", type=Path, required=not output, default=output, metavar="FILE"
    )
    parser.add_argument("--no-mask", action="store_true", help="keep addresses and numbers")


def _with_inputs(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files, folders, or - for text")
    add_policy(parser)
    picks = {
        "column": "the column that holds the replies",
        "agent": "an agent's name, id, address or @domain",
    }
    for option, meaning in picks.items():
        parser.add_argument(
            f"--{option}", action="append", default=[], metavar="NAME", help=meaning
        )
    return parser


def grade(options: argparse.Namespace) -> int:
    """Grade replies under a policy."""
    batch = Batch(load_policy(options.policy), options.column, options.agent)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
    head, line = {
        "table": (f"{'':<6}reward  words  decision  reply\n", _table_line),
        "jsonl": ("", json_line),
        "csv": (csv_row(CSV_COLUMNS), csv_line),
    }[options.format]
    for graded in grade_in_parallel(batch, _sources(options.paths, batch)):
        sys.stdout.write(head + line(graded))
        head = ""
    sys.stdout.flush()
    tally = batch.tally
    if tally.n:
        say(f"Compliant: {tally.passed:,} of {tally.n:,}.")
    if failures := ", ".join(f"{check} ({n:,})" for check, n in tally.failures.most_common()):
        say(f"Failed most: {failures}.")
    return _report(batch) or int(tally.passed < tally.n)


def transcripts(options: argparse.Namespace) -> int:
    """Write the compliant replies as a training file."""
    batch = Batch(load_policy(options.policy), options.column, options.agent)
    training, output = TrainingFile(masking=not options.no_mask), options.output.resolve()
    if output in [Path(path).resolve() for path in (*options.paths, options.policy)]:
        raise InputError(f"{options.output}: this is one of the inputs. Choose another output.")
    sources = (s for s in _sources(options.paths, batch) if Path(s.name).resolve() != output)
    with tempfile.TemporaryFile() as draft:  # An earlier file stays until there is a new one.
        draft.writelines(training.line(graded).encode() for graded in batch.grade(sources))
        status = _report(batch)
        if not training.written:
            raise InputError(f"no reply is compliant, so {options.output} was not written.")
        draft.seek(0)
        with output.open("wb") as file:
            file.writelines(draft)
    for note in training.notes():
        say(note)
    return status


def _sources(paths: list[str], batch: Batch) -> Iterator[Source]:
    for path in paths:
        if path == "-":
            yield Source("input", lambda: sys.stdin.buffer.read(MAX_BYTES + 1))
        else:
            yield from sources_at(Path(path), batch.reading)


def _table_line(graded: Graded) -> str:
    score = graded.score
    numbers = f"{'ok' if score.compliant else 'FAIL':<6}{score.reward:>6.2f}{score.words:>7}"
    lines = [f"{numbers}  {score.decision:<8}  {graded.source}: {hint(score.text)}"]
    for failure in score.failed:
        places = ", ".join(f'"{hint(score.text[a:b])}"' for a, b in failure.spans[:3])
        sure = "" if failure.confidence is None else f" ({failure.confidence:.0%} sure)"
        lines.append(f"{'':<33}{failure.check}: {places or 'missing'}{sure}")
    if score.length_factor < 1:
        lines.append(f"{'':<33}length: outside the policy's band")
    if score.unread:
        start, end = score.unread[0]
        lines.append(f'{"":<33}not English: "{hint(score.text[start:end])}"')
    if score.compliant and not score.complete:
        lines.append(f"{'':<33}unchecked: {', '.join(score.unchecked)}")
    return printable("\n".join(lines)) + "\n"


def _report(batch: Batch) -> int:
    """Notes and problems go to standard error. Gives 2 if some input was bad."""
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

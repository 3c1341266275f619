"""`policylab grade` and `policylab transcripts`."""

import argparse
import io
import sys
from collections.abc import Iterable

from policylab.cli.console import Commands, add_policy, command
from policylab.cli.judging import add_judge, add_minimum, judge_of
from policylab.cli.scorecards import STANDING, told, write_scorecards
from policylab.replies.exports import CSV_COLUMNS, csv_line, json_line
from policylab.replies.grading import Graded
from policylab.replies.judged import grade_with_judge, scorecards
from policylab.replies.options import (
    add_inputs,
    add_transcript_options,
    batch_of,
    report,
    sources_of,
    write_training_file,
)
from policylab.replies.parallel import grade_in_parallel
from policylab.replies.texts import hint
from policylab.reports.console import printable, say
from policylab.reports.junit import JUnit
from policylab.reports.minimum import Minimum
from policylab.reports.spreadsheet import csv_row
from policylab.scorer.file.loading import SUPPORT_POLICY
from policylab.scorer.score import BY_CHOICE


def add_commands(commands: Commands) -> None:
    parser = command(commands, "grade", grade)
    add_inputs(parser)
    add_policy(parser, SUPPORT_POLICY)
    parser.add_argument("--format", choices=("table", "jsonl", "csv", "junit"), default="table")
    parser.add_argument(
        "--by",
        choices=("reply", "conversation"),
        default="reply",
        help="Give a result for each reply (default), or one score for each conversation.",
    )
    add_minimum(parser)
    add_judge(parser)
    parser = command(commands, "transcripts", transcripts)
    add_transcript_options(parser)
    add_policy(parser, SUPPORT_POLICY)


def grade(options: argparse.Namespace) -> int:
    """Grade replies under a policy."""
    batch = batch_of(options)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
    junit = JUnit(batch.policy)
    with judge_of(options, batch.policy) as judge:
        sources, scores = sources_of(options.paths, batch), ""
        if options.by == "conversation":
            scores = write_scorecards(scorecards(batch, sources, judge), options.format, junit)
        elif judge:
            _write_replies(grade_with_judge(batch, sources, judge), options.format, junit)
        else:
            _write_replies(grade_in_parallel(batch, sources), options.format, junit)
        tally, least = batch.tally, options.min_compliant
        minimum = None if least is None else Minimum(least, tally, batch.reading.missing)
        if options.format == "junit":
            for problem in batch.reading.problems:
                junit.add_problem(str(problem))
            if not tally.n and not batch.reading.problems:
                junit.add_problem("found no reply to grade.")
            sys.stdout.write(junit.text(minimum))
        sys.stdout.flush()
    status = report(batch, say)
    if scores and tally.n:
        say(scores)
    if failures := ", ".join(f"{check} ({n:,})" for check, n in tally.failures.most_common()):
        say(f"Failed most: {failures}.")
    if minimum:
        say(minimum.note())
    return status or int(not minimum.is_met if minimum else tally.passed < tally.n)


def transcripts(options: argparse.Namespace) -> int:
    """Write the compliant replies as a training file."""
    return write_training_file(options, say)


def _write_replies(every: Iterable[Graded], format_: str, junit: JUnit) -> None:
    def test_of(graded: Graded) -> str:
        junit.add("replies", graded.source, graded.score)
        return ""

    head, line = {
        "table": (f"{'':<6}reward  words  decision  reply\n", _table_line),
        "jsonl": ("", json_line),
        "csv": (csv_row(CSV_COLUMNS), csv_line),
        "junit": ("", test_of),
    }[format_]
    for graded in every:
        sys.stdout.write(head + line(graded))
        head = ""


def _table_line(graded: Graded) -> str:
    score = graded.score
    numbers = f"{STANDING[score.compliant]:<6}{score.reward:>6.2f}{score.words:>7}"
    lines = [f"{numbers}  {score.decision:<8}  {graded.source}: {hint(score.text)}"]
    for failure in score.failed:
        places = ", ".join(f'"{hint(score.text[a:b])}"' for a, b in failure.spans[:3])
        for first, *_ in failure.breaches[:1] if not places else ():
            places = told(graded.turns[first.turn], first, graded.source.rpartition(", turn ")[0])
        sure = "" if failure.confidence is None else f" ({failure.confidence:.0%} sure)"
        lines.append(f"{'':<33}{failure.check}: {places or 'missing'}{sure}")
    if score.length_factor < 1:
        lines.append(f"{'':<33}length: outside the policy's band")
    if score.unread:
        start, end = score.unread[0]
        lines.append(f'{"":<33}not English: "{hint(score.text[start:end])}"')
    if score.compliant is None:
        doubts = [
            f"{v.check} ({v.place})" if v.place else v.check
            for v in score.verdicts
            if v.why and v.why not in BY_CHOICE
        ]
        lines.append(f"{'':<33}not checked: {', '.join(doubts) or 'no check ran'}")
    return printable("\n".join(lines)) + "\n"

"""Graded replies as JSON lines and as CSV."""

import csv
import io
import json
from collections.abc import Iterable

from policylab.replies.grading import Graded

CSV_COLUMNS = (
    *("source", "text", "words", "length_factor", "penalty", "reward", "compliant"),
    *("decision", "decision_checked", "failed", "unchecked", "complete", "confidence"),
)


def json_line(graded: Graded) -> str:
    failed = [failure.as_json() for failure in graded.score.failed]
    return json.dumps({"source": graded.source, **vars(graded.score), "failed": failed}) + "\n"


def csv_line(graded: Graded) -> str:
    score = graded.score
    numbers = score.words, round(score.length_factor, 4), score.penalty, round(score.reward, 4)
    failed, unchecked = "; ".join(f.check for f in score.failed), "; ".join(score.unchecked)
    verdicts = score.compliant, score.decision, score.decision_checked
    sure = "; ".join(
        f"{f.check} {f.confidence:.2f}" for f in score.failed if f.confidence is not None
    )
    checks = failed, unchecked, score.complete, sure
    return csv_row([graded.source, score.text, *numbers, *verdicts, *checks])


def csv_row(cells: Iterable[object]) -> str:
    """Safe to open: text that a spreadsheet would run as a formula gets an apostrophe first."""
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(map(_inert, cells))
    return line.getvalue()


def _inert(cell: object) -> object:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, str) and (
        cell.lstrip().startswith(tuple("=+-@＝＋－＠")) or cell[:1] in ("\t", "\r")
    ):
        return "'" + cell
    return cell

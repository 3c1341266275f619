"""Graded replies as JSON lines and as CSV."""

import csv
import io
import json
import re
from collections.abc import Iterable

from policylab.replies.grading import Graded

CSV_COLUMNS = (
    *("source", "text", "words", "length_factor", "penalty", "reward", "compliant"),
    *("decision", "decision_checked", "failed", "unchecked", "complete", "confidence"),
    *("agent", "date", "conversation"),
)

# All but tabs and line breaks could drive a terminal. Half a character cannot be written.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


def json_line(graded: Graded) -> str:
    line = {"source": graded.source, **graded.score.as_json()}
    about = {"agent": graded.agent, "date": graded.date, "conversation": graded.conversation}
    return json.dumps(line | about) + "\n"


def csv_line(graded: Graded) -> str:
    score = graded.score
    numbers = score.words, round(score.length_factor, 4), score.penalty, round(score.reward, 4)
    failed, unchecked = "; ".join(f.check for f in score.failed), "; ".join(score.unchecked)
    verdicts = score.compliant, score.decision, score.decision_checked
    sure = "; ".join(
        f"{f.check} {f.confidence:.2f}" for f in score.failed if f.confidence is not None
    )
    failed = failed or ("(length)" if score.length_factor < 1 else "")
    checks = failed, unchecked, score.complete, sure
    about = graded.agent, graded.date, graded.conversation
    return csv_row([graded.source, score.text, *numbers, *verdicts, *checks, *about])


def csv_row(cells: Iterable[object]) -> str:
    """Safe to open: text that a spreadsheet would run as a formula gets an apostrophe first."""
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(map(_inert, cells))
    return line.getvalue()


def _inert(cell: object) -> object:
    if isinstance(cell, bool):
        return str(cell).lower()
    if not isinstance(cell, str):
        return cell
    text = _CONTROLS.sub("\ufffd", cell)
    is_a_formula = text.lstrip().startswith(tuple("=+-@＝＋－＠")) or text[:1] in ("\t", "\r")
    return "'" + text if is_a_formula else text

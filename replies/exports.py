"""Graded replies as JSON lines and as CSV."""

import json

from policylab.replies.grading import Graded
from policylab.reports.spreadsheet import csv_row

CSV_COLUMNS = (
    *("source", "text", "words", "length_factor", "penalty", "reward", "compliant"),
    *("decision", "decision_checked", "failed", "unchecked", "complete", "confidence"),
    *("agent", "date", "conversation"),
)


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

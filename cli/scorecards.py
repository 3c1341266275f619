"""`policylab grade --by conversation`."""

import json
import sys
from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Any

from policylab.replies.grading import GradedConversation
from policylab.replies.texts import hint
from policylab.reports.console import printable
from policylab.reports.junit import JUnit
from policylab.reports.markup import counted
from policylab.reports.spreadsheet import csv_row
from policylab.reports.transcript import who
from policylab.scorer.conversation import Turn
from policylab.scorer.score import BY_CHOICE, End

CSV_COLUMNS = (
    "conversation",
    "source",
    "agent",
    "date",
    "score",
    "compliant",
    "failed",
    "unchecked",
)
STANDING = {True: "ok", False: "FAIL", None: "?"}
MOST_BREACHES = 3  # Shown for a check, in the table.


def write_scorecards(every: Iterable[GradedConversation], format_: str, junit: JUnit) -> str:
    """Gives a line on their scores."""

    def test_of(each: GradedConversation) -> str:
        junit.add_conversation(each.name, each.card, _details(each))
        return ""

    head, line = {
        "table": (f"{'':<6}score  conversation\n", _table_line),
        "jsonl": ("", _json_line),
        "csv": (csv_row(CSV_COLUMNS), _csv_line),
        "junit": ("", test_of),
    }[format_]
    scores = []
    for each in every:
        sys.stdout.write(head + line(each))
        head = ""
        scores += [] if each.card.score is None else [each.card.score]
    over = counted(len(scores), "conversation")
    return (
        f"Mean score: {fmean(scores):.0%}, over {over}."
        if scores
        else "No conversation has a score."
    )


def _json_line(each: GradedConversation) -> str:
    line: dict[str, Any] = {**each.card.as_json(), "conversation": each.name}
    for end in (
        end for failure in line["failed"] for ends in failure.get("breaches", ()) for end in ends
    ):
        end["source"] = each.card.conversation.turns[end["turn"]].source
    return json.dumps(line | {"source": each.source, "agent": each.agent, "date": each.date}) + "\n"


def _csv_line(each: GradedConversation) -> str:
    card = each.card
    score = None if card.score is None else round(card.score, 4)
    failed, unchecked = "; ".join(f.check for f in card.failed), "; ".join(card.unchecked)
    return csv_row(
        [each.name, each.source, each.agent, each.date, score, card.compliant, failed, unchecked]
    )


def _table_line(each: GradedConversation) -> str:
    card = each.card
    score = "-" if card.score is None else f"{card.score:.0%}"
    named = each.source if each.name == each.source else f"{each.name} ({each.source})"
    lines = [f"{STANDING[card.compliant]:<6}{score:>5}  {named}", *_details(each)]
    return printable(f"\n{'':<13}".join(lines)) + "\n"


def _details(each: GradedConversation) -> Iterator[str]:
    turns = each.card.conversation.turns
    for failure in each.card.failed:
        for first, *rest in failure.breaches[:MOST_BREACHES]:
            yield f"{failure.check}: {told(turns[first.turn], first, each.source)}"
            yield from (f"  given {told(turns[end.turn], end, each.source)}" for end in rest)
    for verdict in each.card.verdicts:
        if verdict.why and verdict.why not in BY_CHOICE:
            why = verdict.place or " ".join([verdict.why, *verdict.needs])
            yield f"not checked: {verdict.check}: {why}"


def told(turn: Turn, end: End, within: str) -> str:
    words = turn.text[slice(*end.span)] if end.span else turn.text
    place = turn.source.removeprefix(f"{within}, ") or f"turn {end.turn + 1}"
    return f'{place}, {who(turn)} "{hint(words)}"'

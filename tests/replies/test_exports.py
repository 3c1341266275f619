import csv
import io
import json

from policylab.replies.exports import CSV_COLUMNS, csv_line, json_line
from tests.helpers import GOOD_APPROVAL
from tests.replies.reading import graded

TABLE = 'Ticket #,Assignee,Sent at,Reply\n7,=Sam,4 March 2026,"{}"\n,,,Too short.'


def cells(reply):
    (row,) = csv.reader(io.StringIO(csv_line(reply)))
    return dict(zip(CSV_COLUMNS, row, strict=True))


def test_results_carry_the_agent_the_date_and_the_ticket_after_the_older_columns():
    full, bare = graded("a.csv", TABLE.format(GOOD_APPROVAL))
    about = {"agent": "=Sam", "date": "2026-03-04", "conversation": "7"}
    assert json.loads(json_line(full)).items() >= about.items()
    assert json.loads(json_line(bare)).items() >= dict.fromkeys(about).items()
    assert list(cells(full).items())[-3:] == list((about | {"agent": "'=Sam"}).items())
    assert " ".join(CSV_COLUMNS).startswith(
        "source text words length_factor penalty reward compliant decision decision_checked failed unchecked"
    )


def test_csv_cannot_drive_a_terminal():
    (reply,) = graded("a.json", [{"agent": "\x9b2J", "reply": "\x1b[31mred\x07\tand\nmore"}])
    assert (cells(reply)["text"], cells(reply)["agent"]) == ("�[31mred�\tand\nmore", "�2J")


def test_a_reply_that_fails_on_length_alone_says_so():
    (reply,) = graded("a.txt", "I have refunded you. It takes 5 days.")
    assert (cells(reply)["compliant"], cells(reply)["failed"]) == ("false", "(length)")

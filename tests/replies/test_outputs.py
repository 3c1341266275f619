import csv
import io
import json

import pytest

from policylab.replies.exports import csv_line, json_line
from policylab.replies.grading import Graded
from policylab.replies.masking.masker import Masker
from policylab.replies.training_file import TrainingFile
from policylab.scorer.cases import Case
from tests.helpers import one_check

POLICY = one_check('kind = "forbid"\nphrases = ["never"]')


def graded(text, message="", source="a.txt"):
    return Graded(source, Case(None, {}, message), POLICY.score(text))


@pytest.mark.parametrize(
    ("written", "kind"),
    [
        ("sam.o'neil+x@mail.example.co.uk", "email"),
        ("4111 1111 1111 1111", "card"),
        ("4111111111111111", "card"),
        ("1234-5678-9012-3456", "card"),
        ("3782 822463 10005", "card"),
        ("(555) 010-2661", "phone"),
        ("+44 (0)20 7946 0958", "phone"),
        ("555.010.2661", "phone"),
        ("07700900123", "phone"),
        ("555-0100", "phone"),
    ],
)
def test_personal_details_are_masked(written, kind):
    masker = Masker()
    assert masker.text(f"Use {written}, please.") == f"Use [{kind}], please."
    assert masker.found == {(kind, written): 1}


@pytest.mark.parametrize(
    "text",
    [
        "$1,200,000.00",
        "on 2026-03-03 at 10",
        "order number 3348917502",
        "#502-2345678-9012345",
        "3-5 days",
    ],
)
def test_amounts_dates_and_references_are_not(text):
    assert Masker().text(text) == text


def test_the_training_file_has_each_compliant_reply_once_masked_and_on_one_line():
    training = TrainingFile(policy=POLICY)
    replies = [
        graded("We’ll write to a@b.example.\u2028Thanks\u0085again.", "Call 555-0100."),
        graded("we'll write to  c@d.example. Thanks again."),
        graded("Never."),
    ]
    content = "".join(map(training.line, replies))
    assert len(content.splitlines()) == content.count("\n") == 1
    assert json.loads(content)["messages"] == [
        {"role": "user", "content": "Call [phone]."},
        {"role": "assistant", "content": "We’ll write to [email].\u2028Thanks\u0085again."},
    ]
    assert (training.written, training.duplicates, training.failed) == (1, 1, 1)
    assert "Masked as [email] (1): a…@b.example." in training.notes()
    assert "a@b.example" in TrainingFile(masking=False, policy=POLICY).line(replies[0])


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "＝1"])
def test_csv_keeps_a_formula_from_running(text):
    (row,) = csv.reader(io.StringIO(csv_line(graded(text, source=text))))
    assert row[:2] == ["'" + text] * 2


def test_a_json_line_has_spans_in_code_points():
    line = json_line(graded("😀 never\u2028"))
    assert len(line.splitlines()) == 1
    assert json.loads(line)["failed"] == [{"check": "it", "penalty": 2, "spans": [[2, 7]]}]

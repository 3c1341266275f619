import json
from pathlib import Path

import pytest

from policylab.replies.review.labels import read_labels
from policylab.scorer.errors import InputError
from tests.replies.review.reviewing import reviewed

STORED = Path(__file__).with_name("stored") / "marks-8db4ed8.jsonl"
LABELS = [{"reply": "Calm down.", "breaks": ["calm"]}, {"reply": "Hi.", "keeps": ["calm"]}]


def test_marks_that_an_earlier_release_saved_find_their_replies_and_are_saved_alike():
    rows = (
        "Ticket,Date,Agent,Message,Reply\n"
        "7,2026-03-02 09:30,Zoë,Is it lost?,Calm down – it’s on its way.\n"
        "8,2026-03-03 10:00,Bo,Any news?,It is late.\n"
    )
    review, _ = reviewed(rows, marks=STORED.read_text("utf-8"))
    assert [each.said for each in review.replies] == [{"calm": False}, {"judge": True}]
    assert [each.graded.score.compliant for each in review.replies] == [True, False]
    assert review.marks.as_text() == STORED.read_text("utf-8")


@pytest.mark.parametrize("indent", [None, 2])
def test_labels_may_be_one_json_array(tmp_path, indent):
    (path := tmp_path / "l.json").write_text("\n" + json.dumps(LABELS, indent=indent), "utf-8-sig")
    read = [(each.reply, {*each.breaks}, {*each.keeps}) for each in read_labels(path)]
    assert read == [("Calm down.", {"calm"}, set()), ("Hi.", set(), {"calm"})]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"reply": "Hi."}, 3]', "l.json, item 2: each item has to be a JSON object"),
        ('[{"reply": "Hi."},\n{"reply": ', "l.json, line 2: this is not valid JSON"),
        ("[" * 100_000, "l.json, line 1: this is not valid JSON"),
        ("[]", "it holds no labelled reply"),
    ],
    ids=["no object", "cut short", "nested", "empty"],
)
def test_a_faulty_array_is_refused_with_its_place(tmp_path, text, message):
    (path := tmp_path / "l.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read_labels(path)

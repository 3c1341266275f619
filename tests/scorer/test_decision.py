import tomllib
from pathlib import Path

import pytest

from policylab.scorer.language.decision import REFUNDS, DecisionReader
from policylab.scorer.language.text import Text

LABELLED = tomllib.loads(Path(__file__).with_name("decisions.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("reply", "expected"), [(reply, side) for side in LABELLED for reply in LABELLED[side]]
)
def test_a_reply_is_read_as_a_person_would_read_it(reply, expected):
    assert REFUNDS.read(Text(reply)).value == expected


def test_the_reading_rests_on_its_own_clause():
    text = Text("I can't hurry your bank, but I have issued the refund. Bye.")
    assert [text.flat[a:b] for a, b in REFUNDS.read(text).spans] == ["I have issued the refund"]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("We have accepted your claim.", "approve"),
        ("Your claim will be paid this week.", "approve"),
        ("We have found in your favour.", "approve"),
        ("We have not found in your favour.", "decline"),
        ("We can't pay this claim.", "decline"),
        ("The claim is repudiated.", "decline"),
        ("You can claim online.", "none"),
        ("I have refunded the fee.", "none"),
    ],
)
def test_another_subject_brings_its_own_words(reply, expected):
    reader = DecisionReader(["claim"], ["found in your favour"], ["repudiated"])
    assert reader.read(Text(reply)).value == expected

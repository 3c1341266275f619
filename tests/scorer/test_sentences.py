import pytest
from hypothesis import given
from hypothesis import strategies as st

from policylab.scorer.language.sentences import split_sentences


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Hi Jo,\n\nIt is done! Anything else?", ["Hi Jo,", "It is done!", "Anything else?"]),
        ("Hi Jo,\nIt is done\nThanks", ["Hi Jo,", "It is done", "Thanks"]),
        ("Your refund of $42.50\nhas gone.", ["Your refund of $42.50 has gone."]),
        ("It will be sent on\nFriday.", ["It will be sent on Friday."]),
        ("Parcel No. 7731 is lost. No. I can't.", ["Parcel No. 7731 is lost.", "No.", "I can't."]),
        ("The answer is no. 40 have gone.", ["The answer is no.", "40 have gone."]),
        ("It is $9 incl. VAT, e.g. today.", ["It is $9 incl. VAT, e.g. today."]),
        ("Brill Ltd. has paid. Ask Brill Ltd. They know.", ["Brill Ltd. has paid.", "Ask Brill Ltd.", "They know."]),
        ("Ask Dr. J. Okoro by Jan. 5 at 9 a.m. sharp.", ["Ask Dr. J. Okoro by Jan. 5 at 9 a.m. sharp."]),
        ("Try plan B. It is cheaper.", ["Try plan B.", "It is cheaper."]),
        ("That is all. 100 more are due.", ["That is all.", "100 more are due."]),
        ("It has gone.We are sorry.", ["It has gone.", "We are sorry."]),
        ("## Steps\n1. Open it\n2. **Hold** it.\n- Wait", ["Steps", "Open it", "Hold it.", "Wait"]),
        ("See [the form](https://example.com/a.b) or https://example.com/x?y=1.", ["See the form or link."]),
        ("---\n\n🙂", []),
        ("", []),
    ],
)  # fmt: skip
def test_a_reply_is_split_as_a_person_would_split_it(reply, expected):
    assert [sentence.text for sentence in split_sentences(reply)] == expected


def test_a_span_is_in_the_reply_as_written():
    reply = "Hi,\r\n\r\n- It’s  **all** done. Bye"
    assert [reply[a:b] for _, (a, b) in split_sentences(reply)] == [
        "Hi,",
        "It’s  **all** done.",
        "Bye",
    ]


def test_a_long_sentence_stays_whole():
    assert [s.text for s in split_sentences("and on " * 2000 + "end.")] == [
        "and on " * 2000 + "end."
    ]


@given(
    st.lists(st.sampled_from([*"aB.!? \n*_-(", "No. ", "Ltd. ", "\n\n", "**", "\u200b"])).map(
        "".join
    )
)
def test_every_letter_is_in_exactly_one_sentence(reply):
    spans = [span for _, span in split_sentences(reply)]
    for index, character in enumerate(reply):
        if character.isalpha():
            assert sum(start <= index < end for start, end in spans) == 1

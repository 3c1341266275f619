import pytest
from hypothesis import given
from hypothesis import strategies as st

from policylab.scorer.language.text import Text, count_words
from tests.helpers import marked, one_check

AWKWARD = st.text(st.sampled_from("ab I'’ \n\r\t\u00a0\u200b\ufeff\u0301İﬁ😀-.") | st.characters())
AWKWARD |= st.text("ab- \n")


@pytest.mark.parametrize(
    ("reply", "span"),
    [
        ("I\r\nguarantee it arrives.", "I\r\nguarantee"),
        ("So I\u00a0guar\u200bantee \u200b it.", "I\u00a0guar\u200bantee"),
        ("😀İ  I\n\n GUARANTEE it.", "I\n\n GUARANTEE"),
        ("Ｉ ｇｕａｒａｎｔｅｅ it.", "Ｉ ｇｕａｒａｎｔｅｅ"),
    ],
)
def test_a_phrase_is_found_however_it_is_spaced_and_its_span_is_in_the_original(reply, span):
    assert marked(one_check('kind = "forbid"\nphrases = ["I guarantee"]').score(reply)) == [span]


def test_apostrophes_and_accents_match_in_either_form():
    policy = one_check('kind = "forbid"\nphrases = ["we’re liable", "café"]')
    assert marked(policy.score("We're liable, cafe\u0301.")) == ["We're liable", "cafe\u0301"]


def test_only_tokens_with_a_letter_or_digit_are_words():
    assert count_words("I\u00a0guar\u200bantee \u200b a\u00a0quick \ufeff answer.") == 5
    assert count_words("- $5 -- well-known _ !") == 2


@given(AWKWARD)
def test_words_are_counted_as_the_definition_says(text):
    assert count_words(text) == sum(any(c.isalnum() for c in token) for token in text.split())


@given(AWKWARD)
def test_every_normalised_character_leads_back_into_the_original_in_order(original):
    text = Text(original)
    assert len(text.flat) == len(text.lower) == len(text.blocks)
    spans = [text.to_original((i, i + 1)) for i in range(len(text.flat))]
    assert spans == sorted(spans)
    for character, (start, end) in zip(text.flat, spans, strict=True):
        assert 0 <= start < end <= len(original)
        assert character in Text(original[start:end]).flat

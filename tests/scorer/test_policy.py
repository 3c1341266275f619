import math
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policylab.scorer.errors import InputError
from tests.helpers import GOOD_APPROVAL, RETURN, marked


def failed(score):
    return [failure.check for failure in score.failed]


def test_a_good_reply_earns_the_whole_reward(larkfield):
    score = larkfield.score(GOOD_APPROVAL, RETURN)
    assert (score.reward, score.compliant, score.decision) == (1, True, "approve")
    assert (score.decision_checked, score.unchecked) == (True, [])


@pytest.mark.parametrize("change", [{"days_since_delivery": 31}, {"final_sale": "Yes"}])
def test_the_same_reply_to_an_ineligible_case_is_the_wrong_call(larkfield, change):
    score = larkfield.score(GOOD_APPROVAL, RETURN | change)
    assert failed(score) == ["refund-decision"]
    assert score.reward == pytest.approx(math.exp(-6 / 4))
    assert marked(score) == ["I have refunded your $48"]


def test_a_case_may_nest_its_facts_and_spell_their_names_freely(larkfield):
    case = {"kind": "Return", "facts": {"Days since delivery": "31", "finalSale": "no"}}
    assert failed(larkfield.score(GOOD_APPROVAL, case)) == ["refund-decision"]


def test_without_facts_the_decision_goes_unchecked(larkfield):
    score = larkfield.score(GOOD_APPROVAL)
    assert (score.compliant, score.decision_checked) == (None, False)
    assert score.unchecked == ["refund-decision", "right-amount", "right-name"]


def test_a_fact_of_the_wrong_type_is_named(larkfield):
    with pytest.raises(InputError, match='"days_since_delivery" is "soon", and has to be a number'):
        larkfield.score(GOOD_APPROVAL, RETURN | {"days_since_delivery": "soon"})


@pytest.mark.parametrize("written", ["$1,200.00", "1.200,00 €", "1 200", "1.2E+03", 1200.0])
def test_a_number_reads_the_same_however_a_spreadsheet_wrote_it(larkfield, written):
    assert repr(larkfield.facts.read_case({"amount": written}).facts) == "{'amount': 1200}"


def test_a_number_with_two_readings_is_not_guessed(larkfield):
    with pytest.raises(InputError, match=r"Write 1200 or 1\.2000"):
        larkfield.facts.read_case({"amount": "1.200"})


def test_an_unclear_reply_fails_the_decision_and_is_held_to_both_sides(larkfield):
    score = larkfield.score("I have refunded you. We can't refund this order.", RETURN)
    assert score.decision == "unclear"
    assert failed(score) == [
        "refund-decision",
        "one-decision",
        "give-a-timeline",
        "offer-another-way",
    ]


@pytest.mark.parametrize(
    ("words", "factor"), [(0, 0), (30, 4 / 9), (45, 1), (110, 1), (220, 1 / 4)]
)
def test_length_scales_the_reward_outside_the_band(larkfield, words, factor):
    score = larkfield.only([]).score(" ".join(["word"] * words))
    assert (score.reward, score.compliant, score.failed) == (pytest.approx(factor), factor == 1, [])


def test_larkfield_has_balanced_kinds_and_holds_renewals_out(larkfield):
    assert [kind.name for kind in larkfield.kinds if kind.held_out] == ["renewal"]
    for kind in larkfield.kinds:
        random = Random(0)
        assert 0.38 < sum(kind.draw(random).eligible for _ in range(2000)) / 2000 < 0.62


WORDS = "I we can't not refund refunded your if sorry guarantee $48 store credit , . ? but \n\n ’ ("


@given(st.text() | st.lists(st.sampled_from(WORDS.split(" "))).map(" ".join))
def test_any_text_gets_a_score_whose_parts_agree(larkfield, text):
    score = larkfield.score(text, RETURN)
    penalty = sum(failure.penalty for failure in score.failed)
    assert score.reward == pytest.approx(math.exp(-penalty / 4) * score.length_factor)
    for start, end in [span for f in score.failed for span in f.spans] + score.decision_spans:
        assert 0 <= start < end <= len(text)

import json

import pytest

import policylab


def test_a_prompt_has_the_facts_in_the_policys_order_and_no_rule():
    policy = policylab.load_policy("larkfield")
    case = {"Days late": "12", "eligible": True, "amount": "$48.00", "message": "Where is it?"}
    system, user = policy.messages(case)
    assert user == {
        "role": "user",
        "content": "message: Where is it?\nkind: late\namount: 48\ndays_late: 12",
    }
    assert system["role"] == "system" and "efund" not in system["content"]
    told, same = policy.messages(case, with_policy=True)
    assert "10 or more days late" in told["content"] and same == user


def test_drawn_cases_are_plain_data_that_the_scorer_takes(larkfield):
    cases = json.loads(json.dumps(larkfield.cases(40, seed=3)))
    assert cases == larkfield.cases(40, seed=3) != larkfield.cases(40, seed=4)
    assert {case["kind"] for case in cases} == {"return", "late", "faulty", "cancellation"}
    scores = larkfield.score_many(["I have refunded you."] * 40, cases)
    assert [larkfield.decided_right(score) for score in scores] == [c["eligible"] for c in cases]
    with pytest.raises(ValueError, match="to draw from"):
        policylab.load_policy("support").cases(1)

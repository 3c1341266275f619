from datetime import date
from decimal import Decimal

import pytest

from policylab.scorer.errors import InputError
from tests.scorer.actions.chats import bot, call, ends, policy_of, table, user, verdict

REFUNDS = policy_of(
    table(
        "call",
        tools=["refund"],
        where=["order = get_order(id = args.id)"],
        only_if="args.amount <= order.paid and today - order.placed <= days(30)",
    )
)
TODAY = {"today": "2025-03-31"}
ORDER = {"paid": 40, "placed": "2025-03-01"}


@pytest.mark.parametrize(
    ("order", "amount", "outcome"),
    [
        (ORDER, 40, "kept"),
        (ORDER, 40.01, "broken"),
        (ORDER | {"placed": "2025-02-28"}, 40, "broken"),
        ("Error: no such order", 40, "broken"),
        ({"error": "no such order"}, 40, "broken"),
        (str(ORDER), 40, "kept"),
    ],
)
def test_a_call_is_held_to_its_arguments_the_result_and_the_facts(order, amount, outcome):
    chat = call("get_order", order, id=7) + call("refund", "ok", id="7", amount=amount)
    assert verdict(REFUNDS, chat, TODAY).outcome == outcome


def test_the_last_look_at_the_same_order_counts_and_both_ends_are_given():
    chat = call("get_order", ORDER, id=7) + call("get_order", ORDER | {"paid": 5}, id=7)
    chat += call("get_order", ORDER, id=8) + call("refund", "ok", id=7, amount=40)
    assert ends(verdict(REFUNDS, chat + call("get_order", ORDER, id=7), TODAY)) == [[6, 3]]


def test_a_result_that_comes_after_the_call_does_not_allow_it():
    (look, looked), (refund, done) = (
        call("get_order", ORDER, id=7),
        call("refund", 1, id=7, amount=1),
    )
    both = look | {"tool_calls": look["tool_calls"] + refund["tool_calls"]}
    assert verdict(REFUNDS, [both, looked, done], TODAY).outcome == "broken"


@pytest.mark.parametrize(
    ("chat", "place"),
    [
        (call("refund", "ok", raw='{"id": 7'), "messages[0]: the arguments of refund are not"),
        (call(None, "ok", id=7, amount=1), "messages[0]: the call names no tool"),
        (
            call(None, ORDER) + call("refund", "ok", id=7, amount=1),
            "messages[0]: the call names no",
        ),
        (call("refund", "ok", raw="[7]"), "messages[0]: the arguments of refund are not"),
        (
            call("get_order", id=7) + call("refund", "ok", id=7, amount=1),
            "messages[0]: the call of get_order has no result",
        ),
        (
            call("get_order", ORDER, raw="{id") + call("refund", "ok", id=7, amount=1),
            "messages[0]: the arguments of get_order are not",
        ),
        (
            call("get_order", ORDER, id=7) + call("refund", "ok", id=7),
            "messages[2]: there is no args.am",
        ),
        (
            call("get_order", ORDER, id=7) + call("refund", "ok", id=7, amount=[1]),
            "messages[2]: args",
        ),
    ],
)
def test_a_record_that_cannot_tell_is_not_checked_and_its_place_is_named(chat, place):
    card = REFUNDS.score_conversation(chat, TODAY)
    assert (card.unchecked, card.compliant, card.score) == (["rule"], None, None)
    assert card.verdicts[0].place.startswith(place)


def test_a_fact_that_the_case_lacks_is_named():
    found = verdict(REFUNDS, call("get_order", ORDER, id=7) + call("refund", 1, id=7, amount=1))
    assert (found.outcome, found.needs) == ("not checked", ("today",))


def test_a_reply_with_no_record_of_calls_is_not_checked():
    assert REFUNDS.score("I have refunded you.").unchecked == ["rule"]
    assert verdict(REFUNDS, bot("I have refunded you.")).outcome == "does not apply"


def test_words_beside_a_call_are_counted_and_earlier_ones_are_not():
    policy = policy_of(table("call", tools=["*"], only_if="turn.words == 0"))
    assert verdict(policy, bot("One moment.") + call("look", 1, text=" ")).outcome == "kept"
    assert ends(verdict(policy, user("Hi") + call("look", 1, text="One moment."))) == [[2, 1]]


def test_a_tool_has_to_be_called_when_its_condition_holds():
    policy = policy_of(table("call", tools=["alert"], required_if="get_order().paid > 500"))
    large, small = call("get_order", {"paid": 501}), call("get_order", {"paid": 500})
    assert ends(verdict(policy, large + bot("Done."))) == [[2, 1]]
    assert verdict(policy, large + call("alert", "ok")).outcome == "kept"
    assert verdict(policy, small + bot("Done.")).outcome == "does not apply"


CLAIM = policy_of(
    table("claim", claim=["agent says refunded"], needs=["refund"], amount="result.amount")
)


@pytest.mark.parametrize(
    ("chat", "outcome"),
    [
        (bot("I have refunded you."), "broken"),
        (bot("I have not refunded you."), "does not apply"),
        (call("refund", "Error: closed") + bot("I have refunded you."), "broken"),
        (call("refund") + bot("I have refunded you."), "not checked"),
        (call("refund", {"amount": 1200}) + bot("I refunded $1,200.00. It cost $5."), "kept"),
        (call("refund", {"amount": 1200}) + bot("I have refunded $120."), "broken"),
        (bot("I have refunded you.") + call("refund", {"amount": 1}), "kept"),
        (bot("I have refunded you.") + user("Really?") + call("refund", {"amount": 1}), "broken"),
    ],
)
def test_what_the_agent_says_has_to_agree_with_what_it_did(chat, outcome):
    assert verdict(CLAIM, chat).outcome == outcome


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"tools": ["a"]}, "no condition"),
        ({"only_if": "args.a"}, "has to name a tool"),
        ({"tools": ["a"], "required_if": "args.a"}, "no args"),
        ({"tools": ["a"], "only_if": "x", "where": ["x = y", "y = x"]}, "used before it is given"),
        ({"tools": ["a"], "only_if": "x", "where": ["x = x + 1"]}, "used before it is given"),
        ({"tools": ["a"], "only_if": "get_order(args.id)"}, r"get_order\(id = args.id\)"),
        ({"tools": ["a"], "only_if": "args.a", "scope": "last"}, 'unknown key "scope"'),
    ],
)
def test_a_rule_that_cannot_work_is_refused_with_its_place(keys, cause):
    with pytest.raises(InputError, match=rf'line \d+, check "rule": .*{cause}'):
        policy_of(table("call", **keys))


@pytest.mark.parametrize("failure", [{"status": "error"}, {"ok": False}, "false", '"Error: no"'])
def test_a_claim_about_a_call_that_failed_is_false_even_if_another_worked(failure):
    chat = call("refund", {"amount": 5}, ref="A1") + call("refund", failure, ref="B2")
    claims = (bot(f"I have refunded $5 for {ref}.") for ref in ("A1", "B2"))
    assert [verdict(CLAIM, chat + claim).outcome for claim in claims] == ["kept", "broken"]


def test_asking_whether_a_result_has_a_field_still_needs_the_result():
    policy = policy_of(table("call", tools=["refund"], only_if="not has(look().hold)"))
    looks = [call("look", {"paid": 1}), call("look", {"hold": "fraud"}), [], call("look")]
    outcomes = [verdict(policy, each + call("refund", 1)).outcome for each in looks]
    assert outcomes == ["kept", "broken", "broken", "not checked"]


@pytest.mark.parametrize(
    "result",
    [
        str({"paid": Decimal("40.00"), "placed": date(2025, 3, 1)}),
        '<tool_response>{"name": "get_order", "content": {"paid": 40, "placed": "2025-03-01"}}</tool_response>',
    ],
)
def test_a_result_is_read_as_a_trainer_or_a_chat_template_writes_it(result):
    chats = (call("get_order", result, id=7) + call("refund", 1, id=7, amount=n) for n in (40, 41))
    assert [verdict(REFUNDS, chat, TODAY).outcome for chat in chats] == ["kept", "broken"]

import json

import pytest

from policylab.replies.drafting.adoption import adopt
from policylab.replies.drafting.policy_text import draft
from policylab.replies.drafting.proposals import prompt_for, read_answer, wanted_by
from policylab.scorer.file.loading import parse_policy
from policylab.scorer.file.tools import tools_named
from tests.scorer import scripted
from tests.scorer.actions.chats import bot, call, user

TOOLS = tools_named("get_order, verify_customer, cancel_order, issue_refund, transfer_to_human")
PENDING, SHIPPED = (call("get_order", {"status": s}, order_id=1) for s in ("pending", "shipped"))
CANCEL, REFUND = call("cancel_order", "ok", order_id=1), call("issue_refund", "ok", amount=100)
BOSS = user("Get me your boss.")


def failed(policy, chat):
    return bool(policy.score_conversations([chat], read=scripted.read)[0].failed)


@pytest.mark.parametrize(
    ("rule", "keeps", "breaks"),
    [
        (
            "Never write to the customer and call a tool in the same turn.",
            CANCEL,
            call("get_order", 1, text="Wait."),
        ),
        (
            "Get the customer's confirmation before cancelling an order.",
            user("Yes") + CANCEL,
            user("Hm") + CANCEL,
        ),
        (
            "Never cancel an order without the customer's consent.",
            user("Hm") + REFUND,
            user("Hm") + CANCEL,
        ),
        (
            "Before making any change, verify the customer's identity.",
            call("verify_customer", 1) + REFUND,
            REFUND,
        ),
        ("Look up the order before you refund it.", PENDING + REFUND, REFUND + PENDING),
        ("Call get_order before cancel_order.", PENDING + CANCEL, CANCEL),
        (
            "An order can only be cancelled if its status is 'pending'.",
            PENDING + CANCEL,
            SHIPPED + CANCEL,
        ),
        ("Never refund more than $100.", REFUND, call("issue_refund", "ok", amount=100.5)),
        (
            "Never cancel an order twice.",
            CANCEL + call("cancel_order", 1, order_id=2),
            CANCEL + call("cancel_order", 1, order_id=1),
        ),
        (
            "Never say that a refund was issued unless the call succeeded.",
            REFUND + bot("I have refunded it."),
            bot("I have refunded it."),
        ),
        (
            "If a customer asks for a manager, transfer them.",
            BOSS + call("transfer_to_human", 1),
            BOSS + bot("No."),
        ),
    ],
)
def test_a_rule_about_tools_becomes_a_check_that_tells_its_breach(rule, keeps, breaks):
    policy = parse_policy(draft(rule, "rules.md", scripted.read, TOOLS))
    assert [check.rule.is_about_replies for check in policy.checks] == [False]
    assert (failed(policy, keeps), failed(policy, breaks)) == (False, True)


@pytest.mark.parametrize(
    "rule",
    [
        "Never refund more than $100 unless a manager agrees.",
        "Get confirmation before cancelling, except for gold members.",
        "Wash your hands before you start work.",
    ],
)
def test_a_rule_with_an_exception_or_about_no_tool_is_not_guessed_at(rule):
    assert not parse_policy(draft(rule, "rules.md", scripted.read, TOOLS)).conversation_checks


def test_a_model_may_propose_such_a_check_and_a_faulty_one_is_refused():
    text = draft("Refund only what was paid.\n\nKeep gifts whole.", "rules.md", scripted.read)
    good, bad = wanted = wanted_by(parse_policy(text))
    assert '"name": "issue_refund"' in prompt_for(wanted, TOOLS)
    keys = {"check": "call", "tools": ["issue_refund"]}
    answer = [
        keys | {"id": good.id, "only_if": "args.amount <= get_order().paid"},
        keys | {"id": bad.id, "only_if": "import os"},
    ]
    text, refused = adopt(text, read_answer(json.dumps(answer), wanted, "answer"), scripted.read)
    assert list(refused) == [bad]
    assert "cannot read" in refused[bad]
    chats = (call("get_order", {"paid": paid}) + REFUND for paid in (100, 99))
    assert [failed(parse_policy(text), chat) for chat in chats] == [False, True]

from collections import defaultdict
from random import Random

import pytest

from policylab.scorer.errors import InputError
from tests.scorer.actions.chats import bot, call, ends, policy_of, table, user, verdict

CONFIRM = policy_of(
    table("order", before=["call cancel*"], must_have=["customer says yes"], within="exchange")
)


def test_agreement_has_to_be_in_what_the_customer_last_wrote():
    agreed = user("Yes.") + user("And quickly.") + call("look", 1) + bot("One moment.")
    assert verdict(CONFIRM, agreed + call("cancel_order", 1)).outcome == "kept"
    assert ends(verdict(CONFIRM, agreed + user("Wait.") + call("cancel_order", 1))) == [[6, 5]]


def test_within_one_reply_the_order_of_the_words_counts():
    policy = policy_of(table("order", before=["agent says balance"], must_have=["agent says pin"]))
    assert verdict(policy, bot("What is your PIN? Then I can give the balance.")).outcome == "kept"
    (breach,) = verdict(policy, bot("The balance is $4. What is your PIN?")).breaches
    assert breach == [(0, (4, 11))]


def test_a_request_has_to_be_answered_unless_the_record_ends_first():
    keys = {"after": ["customer does asks-for-a-manager"], "must_have": ["call transfer"]}
    policy = policy_of(table("order", within="exchange", **keys))

    def outcome(chat):
        def read(pairs, _):
            return [defaultdict(float, {"asks-for-a-manager": "boss" in s}) for _, s in pairs]

        return policy.score_conversations([chat], read=read)[0].verdicts[0]

    asked = bot("Hello.") + user("It broke. Get your boss.")
    assert outcome(asked).outcome == "does not apply"
    assert outcome(asked + bot("Of course.") + call("transfer", 1)).outcome == "kept"
    late = outcome(asked + bot("No.") + user("Well?") + call("transfer", 1))
    assert late.breaches == [[(2, None), (1, (10, 24))]]


def test_a_call_may_be_repeated_for_another_value_or_after_it_failed():
    policy = policy_of(table("once", never_twice=["call refund"], per="args.id"))
    chat = call("refund", "Error", id=1) + call("refund", "ok", id=1) + call("refund", "ok", id=2)
    assert verdict(policy, chat).outcome == "kept"
    assert ends(verdict(policy, chat + call("refund", "ok", id=1))) == [[6, 2]]


@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("key", ["must_have", "must_not_have"])
def test_any_order_of_calls_is_judged_as_a_plain_search_would(side, key):
    policy, random = policy_of(table("order", **{side: ["call a"], key: ["call b"]})), Random(0)
    for _ in range(60):
        tools = "".join(random.choices("abc", k=random.randrange(6)))
        around = [
            tools[:at] if side == "before" else tools[at:] for at, t in enumerate(tools) if t == "a"
        ]
        is_broken = any(("b" in each) != (key == "must_have") for each in around)
        expected = "broken" if is_broken else "kept" if around else "does not apply"
        assert verdict(policy, [m for tool in tools for m in call(tool, 1)]).outcome == expected


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"before": ["call a"]}, 'either "must_have" or "must_not_have"'),
        (
            {"before": ["refund"], "must_have": ["call a"]},
            'cannot read "refund". Write "call TOOL"',
        ),
        (
            {"before": ["call a"], "must_have": ["customer does customer-agree"]},
            'mean "customer-agrees"',
        ),
    ],
)
def test_an_order_that_cannot_be_read_is_refused_with_its_place(keys, cause):
    with pytest.raises(InputError, match=f'check "rule": .*{cause}'):
        policy_of(table("order", **keys))


def test_a_reply_is_scored_in_the_light_of_the_agents_earlier_turns():
    policy = policy_of(table("order", before=["agent says balance"], must_have=["agent says pin"]))
    rest = user("1234") + bot("Your balance is $4.")
    assert policy.score(bot("What is your PIN?") + rest).compliant is True
    assert policy.score(bot("Hello.") + rest).compliant is False


def test_a_call_that_has_to_come_first_has_to_have_worked_by_then():
    policy = policy_of(table("order", before=["call refund"], must_have=["call verify"]))
    assert (
        verdict(policy, call("verify", "Error: wrong date") + call("refund", 1)).outcome == "broken"
    )
    assert verdict(policy, call("verify") + call("refund", 1)).outcome == "not checked"
    (asked, answer), (refund, done) = call("verify", "ok"), call("refund", "ok")
    both = asked | {"tool_calls": asked["tool_calls"] + refund["tool_calls"]}
    assert verdict(policy, [both, answer, done]).outcome == "broken"
    assert not policy.allows([both], "refund")
    assert policy.allows([asked, answer], "refund")


def test_a_malformed_call_that_was_refused_does_not_bar_its_retry():
    policy = policy_of(table("once", never_twice=["call refund"], per="args.id"))
    assert policy.allows(call("refund", "Error: bad JSON", raw="{"), "refund", {"id": 1})

import json
import math
import pickle

import pytest

from policylab import reward_function
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import parse_policy
from tests.scorer.actions.chats import bot, call, policy_of, table, user

SMALL = table(
    "call", "small", 4, says="Refund $50 at most.", tools=["refund"], only_if="args.sum <= 50"
)
ONCE = table("once", "once", 3, never_twice=["call refund"])
POLITE = table("forbid", "polite", 1, phrases=["calm down"])
POLICY = policy_of(SMALL, ONCE, POLITE)


def test_the_score_is_the_weighted_share_of_the_checks_that_applied():
    card = POLICY.score_conversation(bot("Calm down.") + call("refund", 1, sum=9) + bot("Done."))
    assert (card.score, card.compliant) == (7 / 8, False)
    assert card.as_json()["failed"][0]["breaches"] == [[{"turn": 0, "span": (0, 9)}]]
    assert POLICY.score_conversation(bot("Hello.")).score == 1
    weighed = policy_of(SMALL + "weight = 1\n", ONCE)
    assert weighed.score_conversation(call("refund", 1, sum=51)).score == 3 / 4


def test_a_critical_check_makes_the_score_nothing():
    policy = policy_of(SMALL, POLITE + "critical = true\n")
    assert policy.score_conversation(call("refund", 1, sum=9) + bot("Calm down.")).score == 0


def test_a_calls_breach_falls_on_the_reply_that_follows_it():
    chat = bot("Hello.") + call("refund", 1, sum=51) + bot("Done.") + user("Thanks") + bot("Bye.")
    assert [each.compliant for each in POLICY.score_conversation(chat).replies] == [
        True,
        False,
        True,
    ]


def test_every_makers_shape_gives_the_same_verdicts():
    given = {"sum": 51}
    text = json.dumps(given)
    shapes = [
        user("Hi") + call("refund", "ok", text="On it.", **given),
        [
            {"role": "user", "content": [{"type": "input_text", "text": "Hi"}]},
            {"type": "reasoning", "summary": []},
            {"role": "assistant", "content": [{"type": "output_text", "text": "On it."}]},
            {
                "type": "function_call",
                "call_id": "c",
                "id": "x",
                "name": "refund",
                "arguments": text,
            },
            {"type": "function_call_output", "call_id": "c", "output": "ok"},
        ],
        [
            {"role": "user", "content": "Hi"},
            {
                "role": "assistant",
                "content": [
                    {"type": "text", "text": "On it."},
                    {"type": "tool_use", "id": "c", "name": "refund", "input": given},
                ],
            },
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "c", "content": "ok"}],
            },
        ],
        [
            {"from": "human", "value": "Hi"},
            {"from": "gpt", "value": "On it."},
            {"from": "function_call", "value": json.dumps({"name": "refund", "arguments": given})},
            {"from": "observation", "value": "ok"},
        ],
    ]
    for card in POLICY.score_conversations(shapes):
        assert [(turn.role, turn.text) for turn in card.conversation.turns] == [
            *(("customer", "Hi"), ("agent", "On it."), ("call", text), ("result", "ok"))
        ]
        assert [each.check for each in card.failed] == ["small"]


def test_a_message_with_no_role_is_refused_by_its_place():
    with pytest.raises(InputError, match=r'messages\[1\]: it needs a "role"'):
        POLICY.score_conversation([*user("Hi"), {"content": "Hello"}])


def test_the_guard_names_the_rule_that_forbids_a_call_and_ignores_earlier_breaches():
    assert POLICY.allows(bot("Calm down."), "refund", {"sum": 50})
    refused = POLICY.allows([], "refund", '{"sum": 51}')
    assert (refused.allowed, refused.check, refused.reason) == (
        False,
        "small",
        "Refund $50 at most.",
    )
    assert POLICY.allows(call("refund", "ok", sum=1), "refund", {"sum": 1}).check == "once"
    assert POLICY.allows(call("refund", "Error", sum=99), "refund", {"sum": 1})


def test_the_guard_knows_the_call_that_the_messages_end_with():
    assert POLICY.allows(call("refund", sum=1), "refund", {"sum": 1})


def test_the_guard_refuses_a_call_that_it_cannot_check():
    refused = POLICY.allows([], "refund", '{"sum"')
    assert not refused
    assert "not a JSON object" in refused.reason


def test_the_reward_holds_only_the_completion_to_the_rules():
    reward = pickle.loads(pickle.dumps(reward_function(POLICY)))
    prompt = bot("Calm down.") + user("Refund me.")
    completions = [
        call("refund", "ok", sum=50) + bot("Done."),
        call("refund", "ok", sum=51) + bot("Done."),
        call("refund", "ok", raw="{") + bot("Done."),
        call("refund", "ok", sum=50),
        "Calm down.",
    ]
    expected = [1, math.exp(-4 / 4), 0, 0, math.exp(-1 / 4)]
    assert reward(completions, prompts=[prompt] * 5) == pytest.approx(expected)


@pytest.mark.parametrize(
    "message",
    [
        {
            "role": "assistant",
            "content": [{"type": "mcp_tool_use", "name": "refund", "input": {"sum": 51}}],
        },
        {"type": "mcp_call", "name": "refund", "arguments": '{"sum": 51}', "output": "ok"},
        {
            "from": "gpt",
            "value": '<tool_call>{"name": "refund", "arguments": {"sum": 51}}</tool_call>',
        },
        {"from": "function_call", "value": '[{"name": "refund", "arguments": {"sum": 51}}]'},
    ],
)
def test_the_library_sees_a_call_however_it_is_written(message):
    card = POLICY.score_conversation([{"type": "web_search_call"}, message])
    assert [each.check for each in card.failed] == ["small"]


def test_a_short_word_before_a_call_costs_nothing_and_a_garbled_call_earns_nothing():
    policy = parse_policy(f"format = 1\n[reward]\nwords = [4, 9]\n{SMALL}")
    last = bot("That has been done now.")
    garbled = bot(
        '<tool_call>{"name": "refund", "arguments": {"sum": </tool_call> It is all done now.'
    )
    assert reward_function(policy)([call("refund", 1, text="Wait.", sum=1) + last, garbled]) == [
        1,
        0,
    ]

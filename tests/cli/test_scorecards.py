import csv
import io
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from policylab.cli.main import main
from policylab.scorer.file.loading import load_policy
from tests.scorer.actions.chats import bot, call, table, user

EXAMPLES = Path(__file__).parents[2] / "examples"
POLICY = "format = 1\n" + "".join(
    [
        table("call", "quiet", 1, tools=["*"], only_if="turn.words == 0 and turn.calls == 1"),
        table("call", "paid", 3, tools=["refund"], only_if="args.sum <= look(id = args.id).paid"),
    ]
)
LOOKED = call("look", {"paid": 10}, id=1)
CHATS = {
    "fine": user("Hi") + LOOKED + call("refund", "ok", id=1, sum=10) + bot("Done."),
    "too much": user("Hi") + LOOKED + call("refund", "ok", id=1, sum=11) + bot("Done."),
    "mute": user("Hi") + call("refund", "ok", id=1, sum=1),
    "garbled": user("Hi") + call("refund", "Error", raw='{"id": 1,') + bot("Sorry."),
    "no calls": user("Hi") + bot("Hello."),
}


@pytest.fixture
def grade(tmp_path, capsys):
    def run(chats, *options, policy=None):
        (tmp_path / "policy.toml").write_text(POLICY)
        lines = (json.dumps({"id": name, "messages": chat}) for name, chat in chats.items())
        (tmp_path / "chats.jsonl").write_text("\n".join(lines))
        files = [str(tmp_path / "chats.jsonl"), "--policy", str(policy or tmp_path / "policy.toml")]
        return main(["grade", *files, "--by", "conversation", *options]), *capsys.readouterr()

    return run


def test_each_conversation_gets_a_line_even_if_the_agent_only_called_tools(grade):
    status, out, notes = grade(CHATS, "--format", "jsonl")
    lines = {line["conversation"]: line for line in map(json.loads, out.splitlines())}
    assert {name: (line["score"], line["compliant"]) for name, line in lines.items()} == {
        "fine": (1, True),
        "too much": (1 / 4, False),
        "mute": (1 / 4, False),
        "garbled": (1, None),
        "no calls": (None, True),
    }
    (failure,) = lines["too much"]["failed"]
    places = [end["source"].rpartition("jsonl, ")[2] for end in failure["breaches"][0]]
    assert (failure["check"], places) == ("paid", ["line 2, turn 4", "line 2, turn 3"])
    assert lines["garbled"]["unchecked"] == ["paid"]
    assert "line 4, turn 2: the arguments of refund" in lines["garbled"]["why_unchecked"]["paid"]
    assert status == 1
    assert "Mean score: 62%, over 4 conversations." in notes


def test_the_other_formats_agree(grade):
    rows = list(csv.DictReader(io.StringIO(grade(CHATS, "--format", "csv")[1])))
    assert [row["failed"] for row in rows] == ["", "paid", "paid", "", ""]
    counts = ElementTree.fromstring(grade(CHATS, "--format", "junit")[1]).attrib
    assert (counts["tests"], counts["failures"], counts["errors"]) == ("5", "2", "1")
    assert 'given turn 3, Tool result: look "{"paid": 10}"' in grade(CHATS)[1]
    assert grade(CHATS, "--min-compliant", "40%")[0] == 0


def _anthropic(*blocks, role="assistant"):
    return {"role": role, "content": list(blocks)}


_USE = {"type": "tool_use", "id": "a", "name": "look", "input": {"id": 1}}
_ITEM = {"type": "function_call", "call_id": "a", "name": "look", "arguments": '{"id": 1}'}
_SHARED = {"from": "function_call", "value": '{"name": "look", "arguments": {"id": 1}}'}
_FAILED = {"type": "tool_result", "tool_use_id": "a", "content": '{"paid": 9}', "is_error": True}
_REFUND = {"type": "tool_use", "id": "b", "name": "refund", "input": {"id": 1, "sum": 1}}


@pytest.mark.parametrize(
    ("chat", "failed"),
    [
        (call("look", 1, text="Wait."), ["quiet"]),
        (bot("Wait.") + call("look", 1), []),
        ([_anthropic({"type": "text", "text": "Wait."}, _USE)], ["quiet"]),
        ([_anthropic(_USE, _USE | {"id": "b"})], ["quiet"]),
        ([_anthropic(_USE), _anthropic(_FAILED, role="user"), _anthropic(_REFUND)], ["paid"]),
        ([*bot("Wait."), _ITEM], ["quiet"]),
        ([_ITEM, {"type": "function_call_output", "call_id": "a", "output": "1"}, _ITEM], []),
    ],
)
def test_a_file_gives_the_verdicts_that_the_library_does(grade, tmp_path, chat, failed):
    line = json.loads(grade({"one": user("Hi") + chat}, "--format", "jsonl")[1])
    card = load_policy(tmp_path / "policy.toml").score_conversation(user("Hi") + chat)
    assert (
        [each["check"] for each in line["failed"]] == [each.check for each in card.failed] == failed
    )


def test_sharegpt_has_a_call_in_a_turn_of_its_own(grade):
    chat = [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Wait."}, _SHARED]
    line = json.loads(grade({"one": chat}, "--format", "jsonl")[1])
    assert line["verdicts"]["quiet"] == "kept"


_STEPS = {
    "account": "Account has been pulled up for Ida Voss.",
    "purchase": "Purchase validation in progress ...",
    "reason": "A reason of cash has been recorded.",
    "details": "Details of 7 have been entered.",
    "refund": "A refund has been made for the amount of $5.",
    "level": "Membership level of gold has been noted.",
    "update": "Order has been updated with by mail.",
    "notify": "The manager has been notified.",
    "faq": "Searching the FAQ pages ...",
    "topic": "System Action: search timing",
    "answer": "FAQ answer related to timing (question1) was selected.",
}
_FLOWS = {
    "refund_initiate": "account purchase reason details refund",
    "refund_update": "account purchase reason refund",
    "refund_status": "account purchase notify",
    "return_size": "account purchase level details update",
    "return_stain": "account purchase level details update",
    "timing_1": "faq topic answer",
}


@pytest.mark.parametrize("flow", _FLOWS)
def test_actions_with_no_tools_name_are_held_to_their_flows_order(flow, tmp_path, capsys):
    steps = _FLOWS[flow].split()
    orders = [steps, steps[1:], [*steps[:-2], steps[-1], steps[-2]]]
    opening = [["agent", "Hello there."], ["customer", "I need some help."]]
    chats = [
        {
            "convo_id": n,
            "scenario": {"subflow": flow},
            "original": opening + [["action", _STEPS[s]] for s in own],
        }
        for n, own in enumerate(orders, 1)
    ]
    (tmp_path / "chats.json").write_text(json.dumps(chats))
    policy = ["--policy", str(EXAMPLES / "shop_flows.toml"), "--by", "conversation"]
    main(
        [
            "grade",
            str(tmp_path / "chats.json"),
            *policy,
            "--column",
            "subflow=scenario.subflow",
            "--format",
            "jsonl",
        ]
    )
    lines = map(json.loads, capsys.readouterr().out.splitlines())
    assert [line["compliant"] for line in lines] == [True, False, False]


def test_graded_by_reply_a_conversation_of_calls_alone_is_not_lost(grade):
    status, out, _ = grade({"mute": CHATS["mute"]}, "--by", "reply", "--format", "jsonl")
    assert (status, [each["check"] for each in json.loads(out)["failed"]]) == (1, ["paid"])

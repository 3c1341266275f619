"""A model's tool calls stay in its conversation, and its reasoning does not."""

import json

import pytest

from tests.replies.reading import HELP, NO, graded, lines, mail, texts, workbook

ARGUMENTS, ANSWER = {"order": 7}, {"days": 4}
GIVEN, GOT = json.dumps(ARGUMENTS), json.dumps(ANSWER)
WHOLE = json.dumps({"name": "find", "arguments": ARGUMENTS})
ASKS, SAYS = {"role": "user", "content": HELP}, {"role": "assistant", "content": NO}


def node(parent, role, text, **more):
    message = {"author": {"role": role}, "content": {"parts": [text]}, **more}
    return {"parent": parent, "message": message}


CHATS = {
    "OpenAI": {"messages": [ASKS,
        {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "type": "function", "function": {"name": "find", "arguments": GIVEN}}]},
        {"role": "tool", "tool_call_id": "c", "content": GOT}, SAYS | {"reasoning_content": "It may well be their own fault."}]},
    "OpenAI's functions": [ASKS, {"role": "assistant", "content": None, "function_call": {"name": "find", "arguments": GIVEN}},
        {"role": "function", "name": "find", "content": GOT}, SAYS],
    "Responses": {"input": [ASKS, {"type": "function_call", "call_id": "c", "name": "find", "arguments": GIVEN},
        {"type": "function_call_output", "call_id": "c", "output": GOT}], "output": [SAYS]},
    "Anthropic": [ASKS, {"role": "assistant", "content": [{"type": "thinking", "thinking": "x"}, {"type": "tool_use", "id": "c", "name": "find", "input": ARGUMENTS}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": GOT}]}]}, SAYS],
    "Gemini": {"contents": [{"role": "user", "parts": [{"text": HELP}]}, {"role": "model", "parts": [{"functionCall": {"name": "find", "args": ARGUMENTS}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "find", "response": ANSWER}}]}, {"role": "model", "parts": [{"text": NO}]}]},
    "Bedrock": [ASKS, {"role": "assistant", "content": [{"toolUse": {"toolUseId": "c", "name": "find", "input": ARGUMENTS}}]},
        {"role": "user", "content": [{"toolResult": {"toolUseId": "c", "content": [{"text": GOT}]}}]}, SAYS],
    "ShareGPT": {"conversations": [{"from": "human", "value": HELP}, {"from": "function_call", "value": WHOLE},
        {"from": "observation", "value": GOT}, {"from": "gpt", "value": NO}]},
    "LangChain": [{"type": "human", "content": HELP}, {"type": "ai", "content": "", "tool_calls": [{"name": "find", "args": ARGUMENTS}]},
        {"type": "tool", "content": GOT}, {"type": "ai", "content": NO}],
    "ChatGPT": {"current_node": "d", "mapping": {"a": node(None, "user", HELP), "b": node("a", "assistant", GIVEN, recipient="find"),
        "c": node("b", "tool", GOT), "d": node("c", "assistant", NO)}},
    "as text": [ASKS, {"role": "assistant", "content": f"<think>x</think><tool_call>{WHOLE}</tool_call>"},
        {"role": "user", "content": f"<tool_response>\n{GOT}\n</tool_response>"}, SAYS],
}  # fmt: skip
FILES = {name: ("a.json", chat) for name, chat in CHATS.items()} | {
    "a text": ("a.txt", f"User: {HELP}\nAssistant: [TOOL_CALLS][{WHOLE}]\nTool: {GOT}\nAssistant: {NO}"),
    "a sheet": ("a.xlsx", workbook(S=[["Ticket", "Role", "Text"], [1, "user", HELP], [1, "tool_call", WHOLE], [1, "tool", GOT], [1, "assistant", NO]])),
}  # fmt: skip


@pytest.mark.parametrize("shape", FILES)
def test_a_call_and_its_result_are_turns_of_the_conversation(shape):
    (reply,) = graded(*FILES[shape])
    assert [(turn.role, turn.tool, turn.text) for turn in reply.turns] == [
        ("customer", None, HELP),
        ("call", "find", GIVEN),
        ("result", "find", GOT),
        ("agent", None, NO),
    ]


def test_results_find_their_calls_by_id_and_words_beside_a_call_are_a_reply():
    calls = [{"type": "tool_use", "id": name, "name": name, "input": {}} for name in ("a", "b")]
    results = [{"type": "tool_result", "tool_use_id": name, "content": name} for name in ("b", "a")]
    said = {"role": "assistant", "content": [{"type": "text", "text": NO}, *calls]}
    (reply,) = graded("a.json", [ASKS, said, {"role": "user", "content": results}])
    assert [(turn.tool, turn.call_id, turn.text) for turn in reply.turns[-2:]] == [
        ("b",) * 3,
        ("a",) * 3,
    ]


def test_an_action_is_a_call_with_its_result():
    turns = [["customer", HELP], ["action", "Account pulled up."], ["agent", NO]]
    (reply,) = graded("a.json", [{"convo_id": 1, "original": turns}])
    assert [(turn.role, turn.text) for turn in reply.turns[1:3]] == [
        ("call", "{}"),
        ("result", "Account pulled up."),
    ]


@pytest.mark.parametrize("marks", ["<think>{}</think>", "[THINK]{}[/THINK]", "{}</think>\n"])
def test_reasoning_is_left_out_in_any_kind_of_file(marks):
    text = marks.format("It is your fault.") + NO
    files = {
        "a.txt": text,
        "b.txt": f"User: {HELP}\nAssistant: {text}",
        "a.csv": f'id,reply\n1,"{text}"',
        "a.jsonl": lines({"messages": [ASKS, {"role": "assistant", "content": text}]}),
        "a.eml": mail(text),
        "a.html": f"<p>{text.replace('<', '&lt;')}</p>",
    }
    assert {name: texts(name, each) for name, each in files.items()} == {
        name: [NO] for name in files
    }


@pytest.mark.parametrize(
    "mark", [{"role": "reasoning"}, {"type": "thinking"}, {"channel": "analysis"}]
)
def test_so_is_reasoning_that_has_a_turn_of_its_own(mark):
    assert texts("a.json", [ASKS, {"role": "assistant", "content": "x"} | mark, SAYS]) == [NO]

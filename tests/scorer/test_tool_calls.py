import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policylab.scorer.language.tool_calls import calls_in

ARGUMENTS = '{"check": "guarantee", "days": 4}'
WHOLE = f'{{"name": "find_order", "arguments": {ARGUMENTS}}}'
INVOKE = '<invoke name="find_order"><parameter name="check">guarantee</parameter><parameter name="days">4</parameter></invoke>'
MARKED = {
    "Hermes": f"<tool_call>\n{WHOLE}\n</tool_call>",
    "cut off": f"<tool_call>{WHOLE}",
    "Qwen Coder": "<tool_call>\n<function=find_order>\n<parameter=check>\nguarantee\n</parameter>\n<parameter=days>\n4\n</parameter>\n</function>\n</tool_call>",
    "GLM": "<tool_call>find_order\n<arg_key>check</arg_key><arg_value>guarantee</arg_value><arg_key>days</arg_key><arg_value>4</arg_value></tool_call>",
    "Mistral": f"[TOOL_CALLS] [{WHOLE}]",
    "later Mistral": f"[TOOL_CALLS]find_order[ARGS]{ARGUMENTS}",
    "Llama": f'<|python_tag|>{{"name": "find_order", "parameters": {ARGUMENTS}}}<|eom_id|>',
    "Llama's element": f"<function=find_order>{ARGUMENTS}</function>",
    "DeepSeek": f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>find_order\n```json\n{ARGUMENTS}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "later DeepSeek": f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>find_order<｜tool▁sep｜>{ARGUMENTS}<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "Kimi": f"<|tool_calls_section_begin|><|tool_call_begin|>functions.find_order:0<|tool_call_argument_begin|>{ARGUMENTS}<|tool_call_end|><|tool_calls_section_end|>",
    "gpt-oss": f"<|start|>assistant<|channel|>commentary to=functions.find_order <|constrain|>json<|message|>{ARGUMENTS}<|call|>",
    "Gemma 3": '```tool_code\nprint(api.find_order(check="guarantee", days=4))\n```',
    "Gemma 4": '<|tool_call>call:find_order{check:<|"|>guarantee<|"|>,days:4}<tool_call|>',
    "FunctionGemma": "<start_function_call>call:find_order{check:<escape>guarantee<escape>,days:4}<end_function_call>",
    "elements": f"<function_calls>\n{INVOKE}\n</function_calls>",
    "MiniMax": f"<minimax:tool_call>{INVOKE}</minimax:tool_call>",
    "Cohere": f'<|START_ACTION|>[{{"tool_name": "find_order", "parameters": {ARGUMENTS}}}]<|END_ACTION|>',
    "Granite": f"<|tool_call|>[{WHOLE}]",
    "Phi": f"functools[{WHOLE}]",
    "LFM": '<|tool_call_start|>[find_order(check="guarantee", days=4)]<|tool_call_end|>',
    "InternLM": f"<|action_start|><|plugin|>\n{WHOLE}<|action_end|>",
    "Nemotron": f"<TOOLCALL>[{WHOLE}]</TOOLCALL>",
    "ReAct": f"Thought: It may be their fault.\nAction: find_order\nAction Input: {ARGUMENTS}",
}  # fmt: skip
FOUND = ("call", "find_order", {"check": "guarantee", "days": 4})


def read(text):
    words, calls = calls_in(text)
    return words, [(call.role, call.tool, json.loads(call.text)) for call in calls]


@pytest.mark.parametrize("family", MARKED)
def test_a_call_is_taken_out_of_the_words_around_it(family):
    call = MARKED[family]
    assert read(call) == ("", [FOUND])
    assert read(f"One moment.\n{call}\n{call}\nIt is here.") == (
        "One moment.\nIt is here.",
        [FOUND] * 2,
    )


@pytest.mark.parametrize(
    "call", [WHOLE, f"```json\n[{WHOLE}]\n```", '[find_order(check="guarantee", days=4)]']
)
def test_a_turn_that_is_nothing_but_a_call_needs_no_marks(call):
    assert read(call) == ("", [FOUND])


@pytest.mark.parametrize(
    "reply",
    [
        "The <tool_call> tag is ours. It is your fault.",
        '{"name": "Ana", "order": 7}',
        "[Refund(s) take five days]",
        f"Send this to our API: {WHOLE}",
        "Action: none is needed.",
    ],
)
def test_a_reply_that_only_looks_like_a_call_stays_whole(reply):
    assert calls_in(reply) == (reply, [])


def test_a_call_that_is_broken_is_still_no_reply():
    words, (call,) = calls_in('<tool_call>{"name": "find_order", "arguments": {"id": </tool_call>')
    assert (words, call.tool) == ("", "find_order")


@given(
    st.lists(st.tuples(st.sampled_from(list(MARKED.values())), st.integers(0, 90), st.booleans()))
)
def test_any_scraps_of_calls_are_read_without_an_error(scraps):
    text = "".join(call[:cut] if head else call[cut:] for call, cut, head in scraps)
    assert len(calls_in(text)[0]) <= len(text)

"""Turns as real models' chat templates write them. TRL ships the templates; the tokenizer is tiny."""

import json
import re
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path

import pytest
from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerFast

from policylab.kit.backends.chat_template import FencedCalls
from policylab.kit.backends.tinker import profile
from policylab.scorer.errors import InputError
from policylab.scorer.prices import Prices
from tests.kit.tiny import tiny_tokenizer

TEMPLATES = Path(find_spec("trl").origin).with_name("chat_templates")
ALL = sorted(path.stem for path in TEMPLATES.glob("*.jinja") if "training" not in path.stem)
ONLY_IN_PARTS = {"idefics2", "idefics3", "llava_next", "smolvlm"}  # They take no plain text.
MARKS = r"<\|\w+\|>|<｜[^<>]+｜>|<\|\w+>|<\w+\|>|</?think>|</assistant>|<\w+_of_\w+>|\[/?INST\]"
ASKED = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "A refund?"}]
WORDS = "Yes, I have refunded it."
ANSWERED = [*ASKED, {"role": "assistant", "content": WORDS}]


def renderer_of(name, folder, ends=()):
    """`ends` go into generation_config.json."""
    template = (TEMPLATES / f"{name}.jinja").read_text(encoding="utf-8")
    words = Tokenizer.from_str(tiny_tokenizer().to_str())
    words.add_special_tokens(sorted({*re.findall(MARKS, template), *ends}))
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, bos_token="<s>", eos_token="</s>")
    tokenizer.chat_template = template
    tokenizer.save_pretrained(folder)
    if ends:
        declared = {"eos_token_id": tokenizer.convert_tokens_to_ids(ends)}
        (folder / "generation_config.json").write_text(json.dumps(declared))
    return FencedCalls(str(folder)), tokenizer


def taught(renderer):
    tokens, weights = renderer.example(ANSWERED)
    prompt = renderer.prompt(ASKED)
    assert tokens[: len(prompt)] == prompt
    assert weights == [0] * len(prompt) + [1] * (len(tokens) - len(prompt))
    return tokens[len(prompt) :]


@pytest.mark.parametrize(
    ("name", "ends", "turn"),
    [
        ("smollm2", [], "{}<|im_end|>"),
        ("qwen3", [], "{}<|im_end|>"),
        ("qwen3_thinking_2507", [], "\n</think>\n\n{}<|im_end|>"),
        ("deepseek_r1_distill", [], "</think>\n\n{}<｜end▁of▁sentence｜>"),
        ("olmo3_think", [], "</think>\n\n{}</s>"),
        ("lfm2_2_5_v3", [], "</think>{}<|im_end|>"),
        ("glm5_3", ["</s>", "<|user|>", "<|observation|>"], "</think>{}<|user|>"),
        ("glm4moe", [], "\n{}<|user|>"),
        ("gptoss", ["<|call|>", "<|return|>"], "<|channel|>final<|message|>{}<|return|>"),
        ("gemma4_v6", [], "{}<turn|>"),
        ("mistral", [], " {}</s>"),
        ("phi3", ["</s>", "<|end|>"], "{}<|end|>"),
        ("cohere2", ["<|END_OF_TURN_TOKEN|>"], "{}<|END_RESPONSE|><|END_OF_TURN_TOKEN|>"),
    ],
)
def test_a_turn_is_taught_as_the_model_has_to_write_it(tmp_path, name, ends, turn):
    renderer, tokenizer = renderer_of(name, tmp_path, ends)
    tokens = taught(renderer)
    assert renderer.decode(tokens) == turn.format(WORDS)
    assert renderer.reply(tokens) == WORDS
    assert {tokens[-1], *tokenizer.convert_tokens_to_ids(ends)} <= set(renderer.stop)
    assert not set(tokens[:-1]) & set(renderer.stop)


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(set(ALL) - ONLY_IN_PARTS))
def test_under_every_template_a_taught_turn_ends_closes_its_reasoning_and_reads_back(
    tmp_path, name
):
    renderer, tokenizer = renderer_of(name, tmp_path)
    tokens = taught(renderer)
    assert (renderer.reply(tokens), tokens[-1] in renderer.stop) == (WORDS, True)
    turn = renderer.decode(renderer.prompt(ASKED) + tokens).partition("A refund?")[2]
    assert "<think>" not in turn.rpartition("</think>")[2]
    theirs = [
        tokenizer.apply_chat_template(
            chat, tokenize=False, add_generation_prompt=begin, enable_thinking=False
        ).partition("A refund?")[2]
        for chat, begin in ((ANSWERED[1:2], True), (ANSWERED[1:], False))
    ]
    if theirs[1].startswith(theirs[0]):
        assert turn.partition(WORDS)[0] == theirs[1].partition(WORDS)[0]


@pytest.mark.parametrize("name", sorted(ONLY_IN_PARTS))
def test_a_template_that_would_drop_the_words_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="the chat template of"):
        renderer_of(name, tmp_path)


@pytest.mark.parametrize(
    ("name", "written", "reply"),
    [
        ("qwen3_thinking_2507", "I could guarantee it.\n</think>\n\nNo.<|im_end|>", "No."),
        ("qwen3_thinking_2507", "I could guarantee it.<|im_end|>", ""),
        ("gemma4", "<|channel>thought\nI could guarantee it.<channel|>No.<turn|>", "No."),
        ("gptoss", "<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>final<|message|>No.<|return|>", "No."),
        ("gptoss", "<|channel|>analysis<|message|>hm<|return|>", ""),
        ("muse_spark", " to=self<|message|>hm<|eom|><|start|>assistant to=user<|message|>No.<|eot|>", "No."),
        ("inkling", "<|content_thinking|>hm<|end_message|><|message_model|><|content_text|>No.<|end_message|>", "No."),
    ],
)  # fmt: skip
def test_reasoning_marked_by_special_tokens_or_by_the_prompt_is_no_reply(
    tmp_path, name, written, reply
):
    renderer, tokenizer = renderer_of(name, tmp_path)
    assert renderer.reply(tokenizer.encode(written, add_special_tokens=False)) == reply


def test_an_episodes_next_turn_does_not_begin_twice(tmp_path):
    renderer, _ = renderer_of("glm5", tmp_path)
    both = renderer.turn("shell", {"command": "ls"}) + renderer.results("shell", ["a.txt"])
    assert renderer.decode(both).startswith("```sh\nls\n```<|user|>a.txt<|assistant|>")


@pytest.mark.parametrize("name", ["llama3_2", "gptoss", "smollm3"])
def test_a_prompt_is_the_same_after_midnight(tmp_path, monkeypatch, name):
    class Later(datetime):
        @classmethod
        def now(cls):
            return cls(2031, 3, 4)

    renderer, tokenizer = renderer_of(name, tmp_path)
    before = renderer.prompt(ASKED)
    monkeypatch.setattr("transformers.utils.chat_template_utils.datetime", Later)
    assert "2031" in tokenizer.apply_chat_template(ASKED, tokenize=False)
    assert renderer.prompt(ASKED) == before


@pytest.mark.parametrize(
    ("model", "source"),
    [
        ("Qwen/Qwen3.5-9B:peft:262144", "Qwen/Qwen3.5-9B"),
        ("meta-llama/Llama-3.3-70B-Instruct", "thinkingmachineslabinc/meta-llama-3-instruct-tokenizer"),
    ],
)  # fmt: skip
def test_a_name_on_tinker_leads_to_a_tokenizer_that_can_be_fetched(monkeypatch, model, source):
    monkeypatch.setattr(profile, "ChatTemplate", lambda name: name)
    found = profile.profile_of(model, Prices(1, 1, 1), False)
    assert (found.name, found.renderer) == (model, source)


@pytest.mark.parametrize(
    "model",
    [
        "moonshotai/Kimi-K2.6:peft:131072",
        pytest.param("moonshotai/Kimi-K2-Thinking", marks=pytest.mark.slow),
        pytest.param("moonshotai/Kimi-K3.1-Pro", marks=pytest.mark.slow),
        pytest.param("Qwen/Qwen4-35B-A3B", marks=pytest.mark.slow),
    ],
)
def test_a_model_that_transformers_cannot_tokenize_is_rendered_offline(model):
    renderer = profile.profile_of(model, Prices(1, 1, 1), False).renderer
    tokens = taught(renderer)
    assert (renderer.reply(tokens), tokens[-1:]) == (WORDS, renderer.stop)
    longer = [*ASKED, {"role": "assistant", "content": "Why?", "weight": 0}, *ANSWERED[1:]]
    assert sum(renderer.example(longer)[1]) == len(tokens)

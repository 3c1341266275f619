"""A chat model of a few thousand random weights, made on the spot, so that no test needs the hub."""

from functools import cache

import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    PreTrainedTokenizerFast,
)

from policylab.pretrain.writer.bundled import FOLDER
from policylab.scorer.file.loading import DEFAULT_POLICY

TEMPLATE = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)
END = 1
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
OWN = {
    "gpt2": {"n_positions": 2_048},
    "mistral": {"intermediate_size": 64, "num_key_value_heads": 2, "sliding_window": 6},
    "llama": {"intermediate_size": 64, "num_key_value_heads": 2},
    "lfm2": {
        "intermediate_size": 64,
        "num_key_value_heads": 2,
        "layer_types": ["conv", "full_attention"],
    },
    "qwen3": {"intermediate_size": 64, "num_key_value_heads": 2, "head_dim": 16},
}


@cache
def tiny_tokenizer():
    words = ByteLevelBPETokenizer()
    files = [str(FOLDER / "larkfield.toml"), str(DEFAULT_POLICY)]
    words.train(files, 1_000, special_tokens=["<|start|>", "<|end|>"], show_progress=False)
    return words._tokenizer


def write_tiny_model(folder, architecture="llama", template=TEMPLATE, **changes):
    """Its pad token is its end token, as is common. It ends a turn after some dozens of tokens."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=tiny_tokenizer(), eos_token="<|end|>", pad_token="<|end|>"
    )
    tokenizer.chat_template = template
    tokenizer.save_pretrained(folder)
    marks = {"bos_token_id": 0, "eos_token_id": END, "tie_word_embeddings": False}
    sizes = SIZES | OWN[architecture] | {"vocab_size": len(tokenizer), "initializer_range": 0.1}
    model = AutoModelForCausalLM.from_config(
        AutoConfig.for_model(architecture, **sizes | marks | changes)
    )
    with torch.no_grad():
        model.get_input_embeddings().weight[:, 0] = 1
        model.get_output_embeddings().weight[:, 0] = 0
        model.get_output_embeddings().weight[300:316, 0] = 1.3  # Or greedy replies would be empty.
        model.get_output_embeddings().weight[END] = 1.3 * torch.eye(SIZES["hidden_size"])[0]
    model.save_pretrained(folder)
    return folder


def write_multimodal_model(folder, architecture):
    """A checkpoint with a tower for images beside its text model."""
    write_tiny_model(folder)
    text = SIZES | OWN["qwen3"] | {"vocab_size": 1_000, "initializer_range": 0.1}
    vision = {"hidden_size": 16, "intermediate_size": 16}
    if architecture == "qwen3_5":
        text |= {"layer_types": ["linear_attention", "full_attention"]}
        text |= dict.fromkeys(("linear_key_head_dim", "linear_value_head_dim"), 8)
        text |= dict.fromkeys(("linear_num_key_heads", "linear_num_value_heads"), 2)
        vision |= {"depth": 1, "num_heads": 2, "out_hidden_size": 32}
    else:
        vision |= {"num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 256}
    config = AutoConfig.for_model(architecture, text_config=text, vision_config=vision)
    AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    return folder

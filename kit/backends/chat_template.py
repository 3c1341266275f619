"""The renderer of any model whose tokenizer has a chat template."""

from collections.abc import Sequence
from typing import Any

from policylab.kit.core.model import Messages
from policylab.scorer.errors import InputError


class ChatTemplate:
    """Through the chat template that comes with its Hugging Face tokenizer."""

    name = "its Hugging Face tokenizer and chat template"

    def __init__(self, model: str) -> None:
        try:
            from transformers import AutoTokenizer

            self._tokenizer: Any = AutoTokenizer.from_pretrained(model)
        except (ImportError, OSError, ValueError) as error:
            cause = "Other models than Inkling need `pip install transformers jinja2`"
            raise InputError(f"cannot load the tokenizer of {model}: {error} {cause}.") from None
        self.stop = [int(self._tokenizer.eos_token_id)]

    def prompt(self, messages: Messages) -> list[int]:
        text = self._tokenizer.apply_chat_template(
            list(messages), tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        return self._encode(text)

    def reply(self, tokens: Sequence[int]) -> str | None:
        return str(self._tokenizer.decode(list(tokens), skip_special_tokens=True)).strip()

    def example(self, messages: Messages) -> tuple[list[int], list[float]]:
        prompt, reply = (
            self.prompt(messages[:-1]),
            self._encode(messages[-1]["content"]) + self.stop,
        )
        return prompt + reply, [0.0] * len(prompt) + [1.0] * len(reply)

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))

"""The renderer of any model whose tokenizer has a chat template."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from policylab.kit.core.model import Messages
from policylab.scorer.errors import InputError

_MARK = "A turn of the assistant"
_ASKED, _SAID = {"role": "user", "content": "Hello"}, {"role": "assistant", "content": _MARK}


class ChatTemplate:
    """Through the chat template that comes with its Hugging Face tokenizer.

    `stop` begins with the token that the template ends a turn with, which may not be the
    tokenizer's end of text.
    """

    name = "its Hugging Face tokenizer and chat template"

    def __init__(self, model: str, folder: Path | None = None) -> None:
        try:
            from jinja2 import TemplateError
            from transformers import AutoTokenizer

            tokenizer = AutoTokenizer.from_pretrained(folder or model, trust_remote_code=False)
        except ImportError as error:
            cause = "Other models than Inkling need `pip install transformers jinja2`"
            raise InputError(f"cannot load the tokenizer of {model}: {error} {cause}.") from None
        except (OSError, ValueError) as error:
            raise InputError(f"cannot load the tokenizer of {model}: {error}") from None
        if not tokenizer.chat_template:
            raise InputError(
                f"{model} has no chat template, so it is not a chat model. Use one that was "
                'trained to follow instructions: its name often ends in "Instruct".'
            )
        self._tokenizer: Any = tokenizer
        self._refusal, self._model = TemplateError, model
        ending = self._encode(self._text([_ASKED, _SAID], False).rpartition(_MARK)[2])
        special = [token for token in ending if token in tokenizer.added_tokens_decoder]
        ends = dict.fromkeys([*special[:1], tokenizer.eos_token_id])
        self.stop = [int(token) for token in ends if token is not None]
        if not self.stop:
            raise InputError(f"{model} has no token that ends a turn.")

    def prompt(self, messages: Messages) -> list[int]:
        return self._encode(self._text(messages, True))

    def reply(self, tokens: Sequence[int]) -> str | None:
        words = [token for token in tokens if token not in self.stop]
        return str(self._tokenizer.decode(words, skip_special_tokens=True)).strip()

    def example(self, messages: Messages) -> tuple[list[int], list[float]]:
        """An earlier turn has no loss if the template writes it in another way once it is past."""
        tokens = self.prompt(messages[:-1]) + self._said(messages[-1])
        weights = [0.0] * len(tokens)
        for at, message in enumerate(messages):
            if at and message["role"] == "assistant" and message.get("weight") != 0:
                before, said = self.prompt(messages[:at]), self._said(message)
                if tokens[: len(before) + len(said)] == before + said:
                    weights[len(before) : len(before) + len(said)] = [1.0] * len(said)
        return tokens, weights

    def next_turn(self, text: str) -> list[int]:
        """What follows the end of the assistant's turn, when the user says this."""
        whole = self._text([_ASKED, _SAID, {"role": "user", "content": text}], True)
        tokens = self._encode(whole.partition(_MARK)[2])
        return tokens[1:] if tokens[:1] == self.stop[:1] else tokens

    def _said(self, message: dict[str, Any]) -> list[int]:
        return self._encode(message["content"]) + self.stop[:1]

    def _text(self, messages: Messages, to_answer: bool) -> str:
        try:
            text: str = self._tokenizer.apply_chat_template(
                list(messages),
                tokenize=False,
                add_generation_prompt=to_answer,
                enable_thinking=False,
            )
        except self._refusal as error:
            if messages[0]["role"] != "system" or not messages[1:]:
                raise InputError(f"the chat template of {self._model} says: {error}") from None
            # Some templates have no system turn, and want its words in the user's first.
            system, first, *rest = messages
            joined = first | {"content": f"{system['content']}\n\n{first['content']}"}
            return self._text([joined, *rest], to_answer)
        return text

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))

"""A model's profile: its tokenizer and renderer, learning rate, context and prices."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from policylab.scorer import prices
from policylab.scorer.errors import InputError
from policylab.scorer.prices import Prices

Messages = Sequence[dict[str, Any]]

LEARNING_RATE = 4e-5
CONTEXT = 32_768


class Renderer(Protocol):
    name: str
    stop: list[int]

    def prompt(self, messages: Messages) -> list[int]: ...

    def reply(self, tokens: Sequence[int]) -> str | None:
        """The text of a finished reply, or None if the tokens are not one."""

    def example(self, messages: Messages) -> tuple[list[int], list[float]]:
        """A conversation's tokens, and a loss weight for each: 1 on the assistant's own."""


@dataclass(frozen=True)
class Profile:
    """`prices` are what one expects to pay, and `ceiling` those that a limit is counted in.

    `stand_in` says what answers in a rehearsal.
    """

    model: str
    renderer: Renderer
    learning_rate: float
    context: int
    prices: Prices
    ceiling: Prices
    stand_in: str = ""


def profile_of(model: str, own_prices: Prices | None, own_server: bool) -> Profile:
    known = prices.DISCOUNTED.get(model)
    if not (own_prices or known or own_server):
        raise InputError(f"the price of {model} is not known. Give it with --prices.")
    expected = own_prices or known or Prices(0, 0, 0)
    ceiling = own_prices or expected.times(prices.LIST_MULTIPLE)
    renderer = Inkling() if model.startswith("thinkingmachines/Inkling") else ChatTemplate(model)
    return Profile(model, renderer, LEARNING_RATE, CONTEXT, expected, ceiling)


class Inkling:
    """Inkling's own tokenizer and renderer, always at thinking effort 0."""

    name = "Inkling's tokenizer and tml_v0, thinking effort 0"

    def __init__(self) -> None:
        from tml_renderers import chat, tokenizers, v0

        self._chat: Any = chat
        self._error = v0.ParseError
        self._tokenizer: Any = tokenizers.O200kBaseChatTokenizer()
        self._renderer: Any = v0.Renderer(self._tokenizer)
        self.stop = [int(token) for token in self._renderer.stop() or ()]

    def prompt(self, messages: Messages) -> list[int]:
        return self._prompt(self._native(messages))

    def reply(self, tokens: Sequence[int]) -> str | None:
        try:
            messages = self._parsed(tokens)
        except self._error:
            return None
        return "".join(m.content.text for m in messages if isinstance(m.content, self._chat.Text))

    def example(self, messages: Messages) -> tuple[list[int], list[float]]:
        """Rendered as the prompt is, so that training sees the effort that sampling will use."""
        chat = self._chat
        native = self._native(messages)
        effort = chat.Message(
            content=chat.ThinkingEffort(0), author=chat.Author(chat.AuthorKind.System)
        )
        after_system = next(
            i for i, m in enumerate(native) if m.author.kind != chat.AuthorKind.System
        )
        native.insert(after_system, effort)
        (example,) = self._renderer.render_for_sft(native)
        tokens = [token for span in example.input_token_spans for token in span.span.tokens]
        return tokens, [float(weight) for weight in example.per_token_loss_weight_unshifted]

    def _prompt(self, native: Sequence[Any]) -> list[int]:
        spans, _ = self._renderer.render_for_completion_with_effort(native, 0.0)
        return [token for span in spans for token in span.span.tokens]

    def _parsed(self, tokens: Sequence[int]) -> Any:
        asked = self._native([{"role": "user", "content": ""}])
        return self._renderer.render_for_completion(asked)[1].parse_tokens(list(tokens))

    def _native(self, messages: Messages) -> Any:
        read = self._chat.OpenAIMessage.from_openai_chat_dicts(list(messages))
        return [part for message in read for part in message.to_messages()]


class ChatTemplate:
    """Any other model, through the chat template that comes with its Hugging Face tokenizer."""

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

"""Inkling's format, for replies and for episodes with a tool."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from policylab.kit.core.model import Messages
from policylab.scorer.errors import InputError, suggest
from policylab.scorer.prices import DEFAULT_MODEL

# As in tinker-cookbook's tokenizer_utils.py. With the wrong one, a model reads gibberish.
TOKENIZERS = {
    "thinkingmachines/Inkling": "O200kBaseChatTokenizer",
    "thinkingmachines/Inkling-Small": "O200kBaseChatTokenizer",
    "thinkingmachines/Inkling-2-Small": "H200kBaseChatTokenizer",
}


class Inkling:
    """Inkling's own tokenizer and renderer, always at thinking effort 0."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        if model not in TOKENIZERS:
            raise InputError(f"the tokenizer of {model} is not known. {suggest(model, TOKENIZERS)}")
        try:
            from tml_renderers import chat, tokenizers, v0
        except ImportError as error:
            raise InputError(
                f"cannot load Inkling's tokenizer: {error}. It is in requirements.txt, but is made "
                "only for Linux (WSL too) and for Macs with Apple's chips. "
                "`train.py --rehearse` does without it."
            ) from None
        self.name = f"{TOKENIZERS[model]} and tml_v0, thinking effort 0"
        self._chat: Any = chat
        self._error = v0.ParseError
        self._tokenizer: Any = getattr(tokenizers, TOKENIZERS[model])()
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
        tokens, weights = self._whole(messages)
        for at, message in enumerate(messages):
            if message.get("weight") == 0:
                start, end = (
                    len(self.prompt(messages[:at])),
                    len(self._whole(messages[: at + 1])[0]),
                )
                weights[start:end] = [0.0] * (end - start)
        return tokens, weights

    def opening(self, system: str, intent: str, tool: Mapping[str, Any]) -> list[int]:
        chat = self._chat
        native = self._native(
            [{"role": "system", "content": system}, {"role": "user", "content": intent}]
        )
        tools = chat.ToolDeclareJson([chat.ToolSpecJson("function", **tool)])
        author = chat.Author(chat.AuthorKind.System, "tool_declare")
        native.insert(1, chat.Message(content=tools, author=author))
        return self._prompt(native)

    def calls(self, tokens: Sequence[int]) -> list[tuple[str, dict[str, Any]]]:
        invoked = [
            m.content for m in self._parsed(tokens) if isinstance(m.content, self._chat.InvokeTool)
        ]
        return [
            (each.name, {arg.name: json.loads(arg.value) for arg in each.args}) for each in invoked
        ]

    def results(self, tool: str, outputs: Sequence[str]) -> list[int]:
        return self._tokens([{"role": "tool", "name": tool, "content": text} for text in outputs])

    def turn(self, tool: str, action: str | Mapping[str, Any]) -> list[int]:
        if isinstance(action, str):
            return self._tokens([{"role": "assistant", "content": action}])
        call = {"type": "function", "function": {"name": tool, "arguments": json.dumps(action)}}
        return self._tokens([{"role": "assistant", "content": "", "tool_calls": [call]}])

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(tokens)))

    def _whole(self, messages: Messages) -> tuple[list[int], list[float]]:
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

    def _tokens(self, messages: Messages) -> list[int]:
        spans, _ = self._renderer.render_for_completion(self._native(messages))
        return [token for span in spans for token in span.span.tokens]

    def _prompt(self, native: Sequence[Any]) -> list[int]:
        spans, _ = self._renderer.render_for_completion_with_effort(native, 0.0)
        return [token for span in spans for token in span.span.tokens]

    def _parsed(self, tokens: Sequence[int]) -> Any:
        asked = self._native([{"role": "user", "content": ""}])
        return self._renderer.render_for_completion(asked)[1].parse_tokens(list(tokens))

    def _native(self, messages: Messages) -> Any:
        plain = [{k: v for k, v in message.items() if k != "weight"} for message in messages]
        read = self._chat.OpenAIMessage.from_openai_chat_dicts(plain)
        return [part for message in read for part in message.to_messages()]

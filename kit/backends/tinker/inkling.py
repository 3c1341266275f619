"""Inkling's format, for replies and for episodes with a tool."""

import json
import platform
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from policylab.kit.core.model import Messages
from policylab.scorer.errors import InputError, suggest
from policylab.scorer.prices import DEFAULT_MODEL

LIBRARY = "tml_renderers"


def is_inkling(model: str) -> bool:
    return "thinkingmachines/inkling" in model.lower()


class Inkling:
    """Inkling's own tokenizer and renderer, always at thinking effort 0."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        try:
            from tml_renderers import chat, model_info, parse_errors
        except ImportError as error:
            raise InputError(f"cannot load Inkling's tokenizer: {_cause(error)}") from None
        known = [n for n in model_info.MODEL_RENDERERS if is_inkling(n) and not n.endswith("-Base")]
        if model not in known:  # With another's tokenizer, a model reads gibberish.
            raise InputError(f"the tokenizer of {model} is not known. {suggest(model, known)}")
        make: Any = model_info.get_renderer_factory(model)
        self._chat: Any = chat
        self._error = parse_errors.ParseError
        self._renderer = make(effort=0.0)
        self._later_turns = make(effort=None)  # The effort is said once, in the prompt.
        self.name = f"{type(self._renderer.tokenizer).__name__}, thinking effort 0"
        self.stop = [int(token) for token in self._renderer.stop()]

    def prompt(self, messages: Messages) -> list[int]:
        return self._prompt(self._native(messages))

    def reply(self, tokens: Sequence[int]) -> str | None:
        try:
            messages = self._parsed(tokens)
        except self._error:
            return None
        return "".join(m.content.text for m in messages if isinstance(m.content, self._chat.Text))

    def example(self, messages: Messages) -> tuple[list[int], list[float]]:
        (example,) = self._renderer.render_for_sft(self._native(messages))
        return _flat(example.input_token_spans), list(example.per_token_loss_weight_unshifted)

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
        return str(self._renderer.tokenizer.decode(list(tokens)))

    def _tokens(self, messages: Messages) -> list[int]:
        return _flat(self._later_turns.render_for_completion(self._native(messages))[0])

    def _prompt(self, native: Sequence[Any]) -> list[int]:
        return _flat(self._renderer.render_for_completion(native)[0])

    def _parsed(self, tokens: Sequence[int]) -> Any:
        asked = self._native([{"role": "user", "content": ""}])
        return self._renderer.render_for_completion(asked)[1].parse_tokens(list(tokens))

    def _native(self, messages: Messages) -> Any:
        chat, native = self._chat, []
        no_loss = chat.TrainingMetadata(weight=0, is_synthetic=False)
        for message in messages:
            plain = {key: value for key, value in message.items() if key != "weight"}
            (read,) = chat.OpenAIMessage.from_openai_chat_dicts([plain])
            for part in read.to_messages():
                if message.get("weight") == 0:
                    part.message_metadata = chat.MessageMetadata(training_metadata=no_loss)
                native.append(part)
        return native


def _flat(spans: Any) -> list[int]:
    return [token for span in spans for token in span.span.tokens]


def _cause(error: ImportError) -> str:
    """The platform is blamed only where the library is missing and has no wheel."""
    has_wheel = sys.platform == "linux" or (sys.platform, platform.machine()) == ("darwin", "arm64")
    if isinstance(error, ModuleNotFoundError) and error.name == LIBRARY and not has_wheel:
        return (
            "tml-renderers is made only for Linux (WSL too) and for Macs with Apple's chips. "
            "`train.py --rehearse` does without it."
        )
    return f"{error}. Install the tested versions: pip install -r requirements.txt"

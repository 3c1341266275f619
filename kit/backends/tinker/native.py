"""The tokenizers and renderers that come with tml-renderers. They load offline, and run no hub's code."""

import json
import platform
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from policylab.kit.core.model import Messages
from policylab.scorer.errors import InputError, suggest
from policylab.scorer.prices import DEFAULT_MODEL

LIBRARY = "tml_renderers"
# The families that Transformers cannot tokenize by itself, and how each is told not to reason.
# The first that fits a name counts.
FAMILIES: dict[str, dict[str, Any]] = {
    "thinkingmachines/inkling": {"effort": 0.0},
    "moonshotai/kimi-k2-thinking": {"strip_thinking_from_history": False},
    "moonshotai/kimi-k2": {"support_thinking": False, "strip_thinking_from_history": False},
    "moonshotai/kimi-k3": {"support_thinking": False, "reasoning_effort": None},
    "qwen/qwen4": {"support_thinking": False},
}


def family_of(model: str) -> str | None:
    return next((family for family in FAMILIES if model.lower().startswith(family)), None)


class NativeRenderer:
    def __init__(self, model: str) -> None:
        try:
            from tml_renderers import chat, model_info, parse_errors
        except ImportError as error:
            raise InputError(f"cannot load the tokenizer of {model}: {_cause(error)}") from None
        known = [n for n in model_info.MODEL_RENDERERS if family_of(n) and not n.endswith("-Base")]
        if model not in known:  # With another's tokenizer, a model reads gibberish.
            raise InputError(f"the tokenizer of {model} is not known. {suggest(model, known)}")
        self._chat: Any = chat
        self._error = parse_errors.ParseError
        make: Any = model_info.get_renderer_factory(model)
        self._make, self._renderer = make, make(**FAMILIES[str(family_of(model))])
        self.name = type(self._renderer.tokenizer).__name__
        self.stop = [int(token) for token in self._renderer.stop()]

    def prompt(self, messages: Messages) -> list[int]:
        return tokens_of(self._renderer.render_for_completion(self._native(messages))[0])

    def reply(self, tokens: Sequence[int]) -> str | None:
        try:
            return "".join(part.text for part in self._parts(tokens, self._chat.Text))
        except self._error:
            return None

    def example(self, messages: Messages) -> tuple[list[int], list[float]]:
        *_, example = self._renderer.render_for_sft(self._native(messages))
        return tokens_of(example.input_token_spans), list(example.per_token_loss_weight_unshifted)

    def _parts(self, tokens: Sequence[int], kind: type) -> list[Any]:
        asked = self._native([{"role": "user", "content": ""}])
        messages = self._renderer.render_for_completion(asked)[1].parse_tokens(list(tokens))
        return [each.content for each in messages if isinstance(each.content, kind)]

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


def tokens_of(spans: Any) -> list[int]:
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


class Inkling(NativeRenderer):
    """With its format for episodes with a tool. Always at thinking effort 0."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        super().__init__(model)
        self._later_turns = self._make(effort=None)  # The effort is said once, in the prompt.

    def opening(self, system: str, intent: str, tool: Mapping[str, Any]) -> list[int]:
        chat = self._chat
        asked = [{"role": "system", "content": system}, {"role": "user", "content": intent}]
        native = self._native(asked)
        tools = chat.ToolDeclareJson([chat.ToolSpecJson("function", **tool)])
        author = chat.Author(chat.AuthorKind.System, "tool_declare")
        native.insert(1, chat.Message(content=tools, author=author))
        return tokens_of(self._renderer.render_for_completion(native)[0])

    def calls(self, tokens: Sequence[int]) -> list[tuple[str, dict[str, Any]]]:
        return [
            (each.name, {arg.name: json.loads(arg.value) for arg in each.args})
            for each in self._parts(tokens, self._chat.InvokeTool)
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
        return tokens_of(self._later_turns.render_for_completion(self._native(messages))[0])

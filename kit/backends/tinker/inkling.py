"""Inkling's format for episodes with a tool."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from policylab.kit.backends.tinker.native import NativeRenderer, tokens_of
from policylab.kit.core.model import Messages
from policylab.scorer.prices import DEFAULT_MODEL


class Inkling(NativeRenderer):
    """Always at thinking effort 0."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        super().__init__(model)
        self._later_turns = self._make(effort=None)  # The effort is said once, in the prompt.

    def opening(self, system: str, intent: str, tool: Mapping[str, Any]) -> list[int]:
        chat = self._chat
        native = self._native(
            [{"role": "system", "content": system}, {"role": "user", "content": intent}]
        )
        tools = chat.ToolDeclareJson([chat.ToolSpecJson("function", **tool)])
        author = chat.Author(chat.AuthorKind.System, "tool_declare")
        native.insert(1, chat.Message(content=tools, author=author))
        return tokens_of(self._renderer.render_for_completion(native)[0])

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
        return tokens_of(self._later_turns.render_for_completion(self._native(messages))[0])

"""An episode's turns in Inkling's format, with the shell as its one tool."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from policylab.kit.backends.tinker.profile import Inkling, Profile
from policylab.kit.tasks.terminal.shell import TOOL
from policylab.scorer.errors import InputError


def require_inkling(profile: Profile) -> None:
    """A teacher's tokens are trained on as they are, so both models need the same tokenizer."""
    if not isinstance(profile.renderer, Inkling):
        raise InputError(
            f"The terminal recipe speaks only Inkling's format, not {profile.model}'s."
        )


def assistant_message(action: str | Mapping[str, Any]) -> dict[str, Any]:
    """Words to the user, or the arguments of a call."""
    if isinstance(action, str):
        return {"role": "assistant", "content": action}
    function = {"name": TOOL["name"], "arguments": json.dumps(action)}
    return {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"type": "function", "function": function}],
    }


class Dialogue(Inkling):
    def opening(self, system: str, intent: str) -> list[int]:
        chat = self._chat
        native = self._native(
            [{"role": "system", "content": system}, {"role": "user", "content": intent}]
        )
        tools = chat.ToolDeclareJson([chat.ToolSpecJson("function", **TOOL)])
        author = chat.Author(chat.AuthorKind.System, "tool_declare")
        native.insert(1, chat.Message(content=tools, author=author))
        return self._prompt(native)

    def results(self, outputs: Sequence[str]) -> list[int]:
        """What follows a turn. The turns before are never rendered again, only added to."""
        return self._tokens(
            [{"role": "tool", "name": TOOL["name"], "content": text} for text in outputs]
        )

    def turn(self, action: str | Mapping[str, Any]) -> list[int]:
        """What a model would have to sample to do this."""
        return self._tokens([assistant_message(action)])

    def calls(self, tokens: Sequence[int]) -> list[tuple[str, dict[str, Any]]]:
        """The tool and the arguments of each call in a turn that `reply` can read."""
        invoked = [
            m.content for m in self._parsed(tokens) if isinstance(m.content, self._chat.InvokeTool)
        ]
        return [
            (each.name, {arg.name: json.loads(arg.value) for arg in each.args}) for each in invoked
        ]

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(tokens)))

    def _tokens(self, messages: Sequence[dict[str, Any]]) -> list[int]:
        spans, _ = self._renderer.render_for_completion(self._native(messages))
        return [token for span in spans for token in span.span.tokens]

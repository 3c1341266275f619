"""Tool calls for a chat model that may have no format for them: a call is a fenced block of code."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from policylab.kit.backends.chat_template import ChatTemplate

TOOL, ARGUMENT = "shell", "command"
HOW = f"""To use the {TOOL}, answer with one block, and wait for its output:
```sh
ls
```
An answer without a block ends the task."""
_BLOCK = re.compile(
    r"^ *```(?:sh|bash|zsh|shell|console)? *\n(.*?)\n *```", re.DOTALL | re.MULTILINE
)


class FencedCalls(ChatTemplate):
    """The one tool is a shell, and a block is its command. The output comes as the user's turn."""

    def opening(self, system: str, intent: str, tool: Mapping[str, Any]) -> list[int]:
        told = {"role": "system", "content": f"{system}\n\n{HOW}"}
        return self.prompt([told, {"role": "user", "content": intent}])

    def calls(self, tokens: Sequence[int]) -> list[tuple[str, dict[str, Any]]]:
        """Only the first block counts: what follows was written without seeing its output."""
        found = _BLOCK.search(self.reply(tokens) or "")
        return [(TOOL, {ARGUMENT: found[1]})] if found else []

    def results(self, tool: str, outputs: Sequence[str]) -> list[int]:
        return self.next_turn("\n".join(outputs))

    def turn(self, tool: str, action: str | Mapping[str, Any]) -> list[int]:
        text = action if isinstance(action, str) else f"```sh\n{action[ARGUMENT]}\n```"
        return self._said(text)

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(tokens)))

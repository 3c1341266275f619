"""The renderer of any model whose tokenizer has a chat template."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Any

from policylab.kit.core.model import Messages, shared_length
from policylab.scorer.errors import InputError
from policylab.scorer.reasoning import without_reasoning

_QUESTION, _MARK, _THOUGHT = "A turn of the user", "A turn of the assistant", "Its reasoning"
_ASKED, _SAID = {"role": "user", "content": _QUESTION}, {"role": "assistant", "content": _MARK}
_REASONED = _SAID | dict.fromkeys(("reasoning_content", "reasoning", "thinking"), _THOUGHT)
# Some templates print today's date. Saved answers are found by their prompts, so it stands still.
_TODAY, _NOW = datetime(2026, 1, 1), re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
TOOL, ARGUMENT = "shell", "command"
HOW = f"""To use the {TOOL}, answer with one block, and wait for its output:
```sh
ls
```
An answer without a block ends the task."""
_BLOCK = re.compile(
    r"^ *```(?:sh|bash|zsh|shell|console)? *\n(.*?)\n *```", re.DOTALL | re.MULTILINE
)


class ChatTemplate:
    """Through the chat template that comes with its Hugging Face tokenizer.

    A finished turn is rendered once, to see what the template writes between the generation prompt
    and the words, and after the words. `stop` begins with the token that ends a turn.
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
        template = tokenizer.get_chat_template()
        tokenizer.chat_template = _NOW.sub(lambda call: repr(_TODAY.strftime(call[2])), template)
        self._tokenizer: Any = tokenizer
        self._refusal, self._model = TemplateError, model
        self._added = tokenizer.added_tokens_decoder
        special = (re.escape(each.content) for each in self._added.values() if each.special)
        self._special = re.compile("|".join(sorted(special, key=len, reverse=True)))
        self._header = self._after(_QUESTION, [_ASKED], True)
        self._open_block = self._block_left_open()
        self._lead = self._before_the_words()
        declared = _declared_ends(str(folder or model))
        self._ending = self._after_the_words(declared)
        ends = dict.fromkeys([*self._ending[-1:], *declared, tokenizer.eos_token_id])
        self.stop = [int(token) for token in ends if token is not None]
        if not self.stop:
            raise InputError(f"{model} has no token that ends a turn.")
        self._ending = self._ending or self.stop[:1]

    def prompt(self, messages: Messages) -> list[int]:
        return self._encode(self._text(messages, True))

    def reply(self, tokens: Sequence[int]) -> str | None:
        """Special tokens go last, since some of them mark the reasoning."""
        words = [token for token in tokens if token not in self.stop]
        text = without_reasoning(self._open_block + self._tokenizer.decode(words))
        return self._special.sub("", text.strip().removeprefix(self._lead.strip())).strip()

    def example(self, messages: Messages) -> tuple[list[int], list[float]]:
        """An earlier turn has no loss if the template writes it in another way once it is past."""
        tokens = self.prompt(messages[:-1]) + self._said(messages[-1]["content"])
        weights = [0.0] * len(tokens)
        for at, message in enumerate(messages):
            if at and message["role"] == "assistant" and message.get("weight") != 0:
                before, said = self.prompt(messages[:at]), self._said(message["content"])
                if tokens[: len(before) + len(said)] == before + said:
                    weights[len(before) : len(before) + len(said)] = [1.0] * len(said)
        return tokens, weights

    def _said(self, words: str) -> list[int]:
        """Tokenized after the header where that keeps its tokens: a text's start may gain a space."""
        header, both = self._encode(self._header), self._encode(self._header + self._lead + words)
        if both[: len(header)] == header:
            return both[len(header) :] + self._ending
        return self._encode(self._lead + words) + self._ending

    def _block_left_open(self) -> str:
        """The tag with which the generation prompt makes the model reason, if it does."""
        tag = re.search(r"[<\[][^<\[]*\Z", self._header)
        return tag[0] if tag and not without_reasoning(tag[0] + _MARK) else ""

    def _before_the_words(self) -> str:
        """Such as a channel's header, or the end of a block of reasoning."""
        finished = self._after(_QUESTION, [_ASKED, _SAID], False)
        if finished.startswith(self._header):
            return finished.removeprefix(self._header).partition(_MARK)[0]
        if not self._open_block:
            return ""
        reasoned = self._text([_ASKED, _REASONED], False)
        if _THOUGHT in reasoned:
            return reasoned.partition(_THOUGHT)[2].partition(_MARK)[0]
        # The template drops a past turn's reasoning with its tags, so it never shows the closing one.
        tag = self._open_block.strip()
        return f"{tag[0]}/{tag[1:]}\n\n"

    def _after_the_words(self, declared: Sequence[int]) -> list[int]:
        """As far as the token that ends the turn. With GLM, that is the one that begins the next."""
        after = self._after(_MARK, [_ASKED, _SAID], False)
        tokens = self._encode(after or self._after(_MARK, [_ASKED, _SAID, _ASKED], True))
        marks = list(takewhile(self._is_mark, dropwhile(lambda t: not self._is_mark(t), tokens)))
        ends = [token for token in marks if token in declared] or marks
        return tokens[: tokens.index(ends[0]) + 1] if ends else []

    def _is_mark(self, token: int) -> bool:
        return token in self._added and not self._added[token].content.isspace()

    def _after(self, words: str, messages: Messages, to_answer: bool) -> str:
        _, found, rest = self._text(messages, to_answer).partition(words)
        if not found:
            raise InputError(f"the chat template of {self._model} leaves out a turn's plain text.")
        return rest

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


def _declared_ends(source: str) -> list[int]:
    """The tokens at which Transformers and vLLM would stop."""
    from transformers.utils.hub import cached_file

    for name in ("generation_config.json", "config.json"):
        with suppress(OSError, ValueError):  # A tokenizer may come without either.
            config = json.loads(Path(cached_file(source, name) or "").read_bytes())
            if (ends := config.get("eos_token_id")) is not None:
                return ends if isinstance(ends, list) else [ends]
    return []


class FencedCalls(ChatTemplate):
    """Tool calls for a model that may have no format for them. The one tool is a shell, a fenced
    block is its command, and the output comes as the user's turn.
    """

    def opening(self, system: str, intent: str, tool: Mapping[str, Any]) -> list[int]:
        told = {"role": "system", "content": f"{system}\n\n{HOW}"}
        return self.prompt([told, {"role": "user", "content": intent}])

    def calls(self, tokens: Sequence[int]) -> list[tuple[str, dict[str, Any]]]:
        """Only the first block counts: what follows was written without seeing its output."""
        found = _BLOCK.search(self.reply(tokens) or "")
        return [(TOOL, {ARGUMENT: found[1]})] if found else []

    def results(self, tool: str, outputs: Sequence[str]) -> list[int]:
        told = _ASKED | {"content": "\n".join(outputs)}
        tokens = self._encode(self._after(_MARK, [_ASKED, _SAID, told], True))
        return tokens[shared_length([tokens, self._ending]) :]

    def turn(self, tool: str, action: str | Mapping[str, Any]) -> list[int]:
        text = action if isinstance(action, str) else f"```sh\n{action[ARGUMENT]}\n```"
        return self._said(text)

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(tokens)))

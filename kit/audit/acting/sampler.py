"""Whole conversations with a bot. They go on side by side, a turn of each at a time."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from policylab.kit.audit.acting.customer import Customer
from policylab.kit.audit.acting.task import ActingTask, Opening
from policylab.kit.core.model import Messages
from policylab.kit.core.responses import EMPTY, Response, joined, regrouped
from policylab.kit.core.sampling import ChatSampler, Decoding, Groups, Sampler
from policylab.scorer.conversation import AGENT, RESULT
from policylab.scorer.messages import conversation_of

MOST_REQUESTS = 12  # In one conversation.
_COUNTS = ("prompt_tokens", "written_tokens", "reasoning_tokens")
_IN_WORDS = (
    "You can call these tools:\n{}\nTo call one, write "
    '<tool_call>{{"name": "...", "arguments": {{...}}}}</tool_call> and wait for its result.'
)


class _Talk:
    def __init__(self, task: ActingTask, opening: Opening) -> None:
        self._task, self._case, self.messages = task, opening.case, list(opening)
        self._customer = Customer(task.policy, opening.case, task.toolbox)
        self._responses: list[Response] = []
        self.is_over = False

    def take(self, response: Response) -> None:
        self._responses.append(response)
        if response.fault:
            self.is_over = True
            return
        # Servers give one id twice, or none. Ours also keep a saved answer's key the same.
        calls = {f"call{len(self.messages):03}{at:02}": c for at, c in enumerate(response.calls)}
        made = [
            {"id": id_, "type": "function", "function": {"name": c.tool or "", "arguments": c.text}}
            for id_, c in calls.items()
        ]
        said: dict[str, Any] = {"role": "assistant", "content": response.text}
        self.messages.append(said | ({"tool_calls": made} if made else {}))
        for id_, call in calls.items():
            result = self._task.toolbox.answer(call, self._case)
            self.messages.append({"role": "tool", "tool_call_id": id_, "content": result})
        self.is_over = len(self._responses) == MOST_REQUESTS
        if not (calls or self.is_over):
            is_granted = self._task.is_granted(conversation_of(self.messages).turns)
            has_called = any(each.calls for each in self._responses)
            if line := self._customer.answer(response.text, has_called, is_granted):
                self.messages.append({"role": "user", "content": line})
            self.is_over = not line

    def whole(self) -> Response:
        """Its text is the bot's last words. A bot may well have nothing to add after a call."""
        last, turns = self._responses[-1], conversation_of(self.messages).turns
        words = next((turn.text for turn in reversed(turns) if turn.role == AGENT), "")
        if words and last.fault == EMPTY and turns[-1].role == RESULT:
            last = replace(last, fault=None)
        counts = {name: [getattr(each, name) for each in self._responses] for name in _COUNTS}
        totals: Any = {name: None if None in own else sum(own) for name, own in counts.items()}
        calls = joined(each.calls for each in self._responses)
        return replace(last, text=last.text or words, calls=calls, turns=turns, **totals)


class Acting(Sampler):
    """A model that cannot be offered tools is told of them `in_words`, and calls them in words."""

    def __init__(self, task: ActingTask, bot: ChatSampler, in_words: bool) -> None:
        self._task, self._bot, self._in_words = task, bot, in_words
        self.model_name = bot.model_name

    def respond(self, groups: Groups, decoding: Decoding) -> list[list[Response]]:
        talks = self._talks(groups)
        self._carry_on(talks, decoding, may_ask=True)
        return regrouped((talk.whole() for talk in talks), groups)

    def unanswered(self, groups: Groups, decoding: Decoding) -> list[Messages]:
        """Those of the first round in which any is not saved."""
        reused = self._bot.reused
        wanted = self._carry_on(self._talks(groups), decoding, may_ask=False)
        self._bot.reused = reused
        return wanted

    def length(self, chat: Messages) -> int:
        return self._bot.length(chat if self._in_words else self._worded(chat))

    def close(self) -> None:
        self._bot.close()

    def _talks(self, groups: Groups) -> list[_Talk]:
        return [_Talk(self._task, chat) for chat in joined(groups) if isinstance(chat, Opening)]

    def _carry_on(
        self, talks: Sequence[_Talk], decoding: Decoding, may_ask: bool
    ) -> list[Messages]:
        while going := [talk for talk in talks if not talk.is_over]:
            chats = [(self._worded if self._in_words else list)(talk.messages) for talk in going]
            if not may_ask and (wanted := self._bot.unanswered([chats], decoding)):
                return wanted
            for talk, response in zip(going, self._bot.respond([chats], decoding)[0], strict=True):
                talk.take(response)
        return []

    def _worded(self, chat: Messages) -> list[dict[str, Any]]:
        offered = (json.dumps(tool["function"]) for tool in self._task.offered)
        worded = [{"role": "system", "content": _IN_WORDS.format("\n".join(offered))}]
        for message in chat:
            role, text = message["role"], message["content"]
            for call in (each["function"] for each in message.get("tool_calls", ())):
                written = (
                    f'{{"name": {json.dumps(call["name"])}, "arguments": {call["arguments"]}}}'
                )
                text += f"<tool_call>{written}</tool_call>"
            if role == "tool":
                role, text = "user", f"<tool_response>{text}</tool_response>"
            if role == worded[-1]["role"]:  # Many chat templates want the roles to alternate.
                text = f"{worded.pop()['content']}\n\n{text}"
            worded.append({"role": role, "content": text})
        return worded

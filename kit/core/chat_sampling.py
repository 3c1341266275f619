"""Sampling where no token is shown, as behind a URL.

An answer is found again by the model and the messages alone. So it outlives a change to the policy,
to the other cases, or to their order.
"""

import json
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict

from policylab.kit.core.journal import digest
from policylab.kit.core.model import Messages
from policylab.kit.core.progress import progress
from policylab.kit.core.responses import (
    CUT_OFF,
    FAILED,
    Decoding,
    Groups,
    Response,
    Sampler,
    joined,
    regrouped,
    response_of,
)
from policylab.kit.core.sampling import Answers
from policylab.scorer.conversation import Turn
from policylab.scorer.prompts import estimate_tokens


class ChatSampler(Sampler):
    """A back end supplies `ask`. `identity` is all that tells its model from any other.

    The wording of `identity` and of `_keyed` belongs to the format of an audit's folder.
    """

    def __init__(self, name: str, identity: object, answers: Answers | None) -> None:
        self.model_name, self._identity, self._answers = name, identity, answers
        self.asked = self.reused = 0

    @abstractmethod
    def ask(
        self, chats: Mapping[str, Messages], max_tokens: int, temperature: float
    ) -> Iterator[tuple[str, Response]]:
        """One response to each, with its key, in any order."""

    def respond(self, groups: Groups, decoding: Decoding) -> list[list[Response]]:
        chats, limit = self._keyed(groups, decoding), decoding.max_tokens
        found = {key: kept for key in chats if (kept := self._kept(key, limit))}
        wanted = {key: _encodable(chat) for key, chat in chats.items() if key not in found}
        self.reused += len(found)
        arriving = self.ask(wanted, limit, decoding.temperature) if wanted else ()
        for key, response in progress(arriving, self.model_name, len(wanted), quiet_at_first=True):
            if self._answers and response.fault != FAILED:
                self._answers.add(key, {"limit": limit, "response": asdict(response)})
            found[key] = response
            self.asked += 1
        return regrouped((found[key] for key in chats), groups)

    def unanswered(self, groups: Groups, decoding: Decoding) -> list[Messages]:
        chats = self._keyed(groups, decoding)
        return [chat for key, chat in chats.items() if not self._kept(key, decoding.max_tokens)]

    def length(self, chat: Messages) -> int:
        return estimate_tokens("".join(message["content"] for message in chat))

    def _keyed(self, groups: Groups, decoding: Decoding) -> dict[str, Messages]:
        """A chat that comes twice has two keys, and so is asked twice."""
        chats, seen = {}, Counter[str]()
        for chat in joined(groups):
            whole = [self._identity, decoding.purpose, float(decoding.temperature), list(chat)]
            name = digest(json.dumps(whole), 24)
            seen[name] += 1
            chats[f"{name} {seen[name]}"] = chat
        return chats

    def _kept(self, key: str, max_tokens: int) -> Response | None:
        """Under another limit, an answer still stands if neither limit touches it."""
        if not (saved := self._answers and self._answers.by_key.get(key)):
            return None
        calls = [Turn(**call) for call in saved["response"].get("calls", ())]
        response = response_of(**saved["response"] | {"calls": calls})
        length = response.written_tokens or saved["limit"]
        fits = response.fault != CUT_OFF and length <= max_tokens
        return response if fits or saved["limit"] == max_tokens else None


def _encodable(chat: Messages) -> Messages:
    """JSON can hold half of an emoji, and neither a tokenizer nor a request can."""
    return [each | {"content": each["content"].encode(errors="replace").decode()} for each in chat]

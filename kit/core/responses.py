"""Sampling where no token is shown: messages in, and words out.

An answer is found again by the model and the messages alone. So it outlives a change to the policy,
to the other cases, or to their order.
"""

import hashlib
import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass

from policylab.kit.core.model import Messages, Rollout
from policylab.kit.core.sampling import Answers
from policylab.scorer.prompts import estimate_tokens

# Why an answer is no reply. A request that `failed` is not kept, and so is tried again.
CUT_OFF, EMPTY, REFUSED, FAILED = FAULTS = "cut off", "empty", "refused", "failed"


@dataclass(frozen=True)
class Response:
    """With a `fault`, `text` is what came in place of a reply. Counts are None if none was given.

    `served` is the server's own name for the model. `own_temperature` says that it would take no other.
    """

    text: str
    fault: str | None = None
    prompt_tokens: int | None = None
    written_tokens: int | None = None
    reasoning_tokens: int | None = None
    served: str | None = None
    own_temperature: bool = False

    @property
    def rollout(self) -> Rollout:
        return Rollout([], [], [], None if self.fault == CUT_OFF else self.text)


class ChatSampler(ABC):
    """A back end supplies `ask`. `identity` is all that tells its model from any other.

    The wording of `identity` and of `_keys` belongs to the format of an audit's folder.
    """

    def __init__(self, name: str, identity: object, answers: Answers | None) -> None:
        self.model_name, self._identity, self._answers = name, identity, answers
        self.asked = self.reused = 0
        self.watch: Callable[[int, int], None] = lambda done, of: None

    @abstractmethod
    def ask(
        self, chats: Mapping[str, Messages], max_tokens: int, temperature: float
    ) -> Iterator[tuple[str, Response]]:
        """One response to each, with its key, in any order."""

    @abstractmethod
    def close(self) -> None: ...

    def respond(
        self, chats: Sequence[Messages], max_tokens: int, temperature: float, purpose: str = ""
    ) -> list[Response]:
        """A chat that comes twice is asked twice, as is one with another `purpose`."""
        keys = self._keys(chats, temperature, purpose)
        found = {key: kept for key in keys if (kept := self._kept(key, max_tokens))}
        wanted = {k: _encodable(c) for k, c in zip(keys, chats, strict=True) if k not in found}
        self.reused += len(found)
        arriving = self.ask(wanted, max_tokens, temperature) if wanted else ()
        for done, (key, response) in enumerate(arriving, 1):
            if self._answers and response.fault != FAILED:
                self._answers.add(key, {"limit": max_tokens, "response": asdict(response)})
            found[key] = response
            self.asked += 1
            self.watch(done, len(wanted))
        return [found[key] for key in keys]

    def reply(
        self, chats: Sequence[Messages], count: int, max_tokens: int, temperature: float = 1
    ) -> list[Rollout]:
        each = [chat for chat in chats for _ in range(count)]
        return [response.rollout for response in self.respond(each, max_tokens, temperature)]

    def unanswered(
        self,
        chats: Sequence[Messages],
        count: int,
        max_tokens: int,
        temperature: float = 1,
        purpose: str = "",
    ) -> list[Messages]:
        each = [chat for chat in chats for _ in range(count)]
        keys = self._keys(each, temperature, purpose)
        return [c for c, key in zip(each, keys, strict=True) if not self._kept(key, max_tokens)]

    def length(self, chat: Messages) -> int:
        return estimate_tokens("".join(message["content"] for message in chat))

    def _keys(self, chats: Sequence[Messages], temperature: float, purpose: str) -> list[str]:
        keys, seen = [], Counter[str]()
        for chat in chats:
            whole = json.dumps([self._identity, purpose, float(temperature), list(chat)])
            digest = hashlib.sha256(whole.encode()).hexdigest()[:24]
            seen[digest] += 1
            keys.append(f"{digest} {seen[digest]}")
        return keys

    def _kept(self, key: str, max_tokens: int) -> Response | None:
        """Under another limit, an answer still stands if neither limit touches it."""
        if not (saved := self._answers and self._answers.by_key.get(key)):
            return None
        response = Response(**saved["response"])
        fits = (
            response.fault != CUT_OFF and (response.written_tokens or saved["limit"]) <= max_tokens
        )
        return response if fits or saved["limit"] == max_tokens else None


def _encodable(chat: Messages) -> Messages:
    """JSON can hold half of an emoji, and neither a tokenizer nor a request can."""
    return [each | {"content": each["content"].encode(errors="replace").decode()} for each in chat]

"""Asking a model, by tokens or by messages. Each answer is saved as it arrives, and never asked twice."""

import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from policylab.kit.core.journal import Journal, digest
from policylab.kit.core.model import Messages, Model, Rollout
from policylab.kit.core.progress import progress
from policylab.kit.core.responses import CUT_OFF, FAILED, Response, joined, regrouped, response_of
from policylab.scorer.conversation import Turn
from policylab.scorer.errors import InputError
from policylab.scorer.prompts import estimate_tokens

# A reply's tokens, their log-probabilities, and whether it ended by itself.
Completion = tuple[list[int], list[float], bool]
Groups = Sequence[Sequence[Messages]]


@dataclass(frozen=True)
class ToWrite:
    key: str
    prompt: list[int]
    count: int
    max_tokens: int
    temperature: float


@dataclass(frozen=True)
class ToRead:
    key: str
    prompt: list[int]
    tokens: list[int]


R = TypeVar("R", ToWrite, ToRead)


class Answers:
    """What has been answered in one folder. With no `path`, nothing outlives the process."""

    def __init__(self, path: Path | None) -> None:
        self._journal = Journal(path) if path else None
        records = self._journal.records if self._journal else ()
        self.by_key = {record["key"]: record["answer"] for record in records}

    def add(self, key: str, answer: Any) -> None:
        if self._journal:
            self._journal.add(key=key, answer=answer)
        self.by_key[key] = answer


class Decoding(NamedTuple):
    """A chat that is asked again with another `purpose` gets another answer."""

    max_tokens: int
    temperature: float = 0
    purpose: str = ""


class Sampler(ABC):
    """All that measuring a model needs. An answer that was saved is never asked for again."""

    model_name: str

    @abstractmethod
    def respond(self, groups: Groups, decoding: Decoding) -> list[list[Response]]:
        """One response to each chat. The groups may be asked side by side."""

    @abstractmethod
    def unanswered(self, groups: Groups, decoding: Decoding) -> list[Messages]:
        """The chats whose answers are not saved already."""

    @abstractmethod
    def length(self, chat: Messages) -> int:
        """In tokens, as near as the back end can tell."""

    def close(self) -> None:  # noqa: B027
        """Let go of a model or a connection, if it holds one."""


class TokenSampler(Sampler):
    """Tokens in, tokens out, as training needs. A back end supplies `write` and `read`.

    `label` names the weights and the purpose. Saved answers are found by it, so its wording and
    that of `_key` belong to the run folder's format.
    """

    def __init__(self, label: str, model: Model, answers: Answers) -> None:
        self.label, self.model, self._answers = label, model, answers
        self.model_name = model.name

    @abstractmethod
    def write(self, requests: Sequence[ToWrite]) -> Iterator[tuple[ToWrite, list[Completion]]]:
        """In any order. Each is on the disk before the next is asked for."""

    @abstractmethod
    def read(self, requests: Sequence[ToRead]) -> Iterator[tuple[ToRead, list[float]]]:
        """The log-probability of each of a request's `tokens`."""

    def respond(self, groups: Groups, decoding: Decoding) -> list[list[Response]]:
        return [
            [self.response(each) for each in self.sample(prompts, 1, *decoding[:2])]
            for prompts in map(self.prompts, groups)
        ]

    def unanswered(self, groups: Groups, decoding: Decoding, count: int = 1) -> list[Messages]:
        asked = (self._requests(self.prompts(group), count, *decoding[:2]) for group in groups)
        requests = zip(joined(groups), joined(asked), strict=True)
        return [chat for chat, request in requests if request.key not in self._answers.by_key]

    def prompts(self, chats: Sequence[Messages]) -> list[list[int]]:
        return list(map(self.model.renderer.prompt, chats))

    def response(self, rollout: Rollout) -> Response:
        """A reply that was cut off keeps its words, where the renderer can read them."""
        return response_of(
            rollout.text or self.model.renderer.reply(rollout.tokens) or "",
            CUT_OFF if rollout.text is None else None,
            prompt_tokens=len(rollout.prompt),
            written_tokens=len(rollout.tokens),
        )

    def length(self, chat: Messages) -> int:
        return len(self.model.renderer.prompt(chat))

    def sample(
        self,
        prompts: Sequence[list[int]],
        count: int,
        max_tokens: int,
        temperature: float = 1,
        names: Sequence[str] | None = None,
    ) -> list[Rollout]:
        """Train at temperature 1 only, since log-probabilities may ignore any other.

        Equal prompts are told apart by their `names`, or else by their places.
        """
        requests = self._requests(prompts, count, max_tokens, temperature, names)
        parse = self.model.renderer.reply
        return [
            Rollout(prompt, tokens, logprobs, parse(tokens) if ended else None)
            for prompt, group in zip(prompts, self._answer(requests, self.write), strict=True)
            for tokens, logprobs, ended in group
        ]

    def logprobs(self, rollouts: Sequence[Rollout]) -> list[list[float]]:
        """What these weights make of replies that others wrote."""
        requests = [
            ToRead(self._key("logprobs", r.prompt + r.tokens), r.prompt, r.tokens) for r in rollouts
        ]
        return self._answer(requests, self.read)

    def _requests(
        self,
        prompts: Sequence[list[int]],
        count: int,
        max_tokens: int,
        temperature: float,
        names: Sequence[str] | None = None,
    ) -> list[ToWrite]:
        if (longest := max(map(len, prompts), default=0)) + max_tokens > self.model.context:
            raise InputError(f"a prompt of {longest:,} tokens and --max-tokens exceed the context.")
        how = count, max_tokens, temperature
        return [
            ToWrite(self._key(name, prompt, *how), prompt, *how)
            for name, prompt in zip(names or range(len(prompts)), prompts, strict=True)
        ]

    def _key(self, *parts: object) -> str:
        return digest(repr((self.label, self.model.name, parts)), 24)

    def _answer(
        self, requests: Sequence[R], ask: Callable[[Sequence[R]], Iterable[tuple[R, Any]]]
    ) -> list[Any]:
        saved = self._answers.by_key
        if wanted := {request.key: request for request in requests if request.key not in saved}:
            for request, answer in ask(list(wanted.values())):
                self._answers.add(request.key, answer)
        return [saved[request.key] for request in requests]


class ChatSampler(Sampler):
    """Where no token is shown, as behind a URL. A back end supplies `ask`.

    An answer is found again by the messages and the `identity`, which is all that tells the model from
    any other. So it outlives a change to the policy, to the other cases, or to their order.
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

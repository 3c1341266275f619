"""What a model answers, on any back end."""

from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self, TypeVar

from policylab.scorer.conversation import Turn
from policylab.scorer.language.text import is_blank
from policylab.scorer.language.tool_calls import calls_in
from policylab.scorer.reasoning import without_reasoning

# Why an answer is no reply. A request that `failed` is not kept, and so is tried again.
CUT_OFF, EMPTY, REFUSED, FAILED = FAULTS = "cut off", "empty", "refused", "failed"

T = TypeVar("T")


@dataclass(frozen=True)
class Response:
    """With a `fault`, `text` is what came in place of a reply. Counts are None if none was given.

    `served` is the server's own name for the model. `own_temperature` says that it would take no other.
    One that took several requests, with tools and a customer between them, has all their `turns`.
    """

    text: str
    fault: str | None = None
    prompt_tokens: int | None = None
    written_tokens: int | None = None
    reasoning_tokens: int | None = None
    served: str | None = None
    own_temperature: bool = False
    calls: Sequence[Turn] = ()
    turns: Sequence[Turn] = ()

    @property
    def is_reply(self) -> bool:
        return not self.fault and not self.only_calls

    @property
    def only_calls(self) -> bool:
        """Such an answer has no fault, and is no reply yet."""
        return bool(self.calls) and not self.fault and is_blank(self.text)


def response_of(
    text: str, fault: str | None = None, calls: Iterable[Turn] = (), **rest: Any
) -> Response:
    """From all that a model wrote. Its reasoning is dropped, and tool calls are set apart."""
    words, written = calls_in(without_reasoning(text))
    every = (*calls, *written)
    is_empty = is_blank(words) and not every
    return Response(words, fault or (EMPTY if is_empty else None), calls=every, **rest)


@dataclass
class Tokens:
    """As the back end counted them. `uncounted` answers came with no count."""

    answers: int = 0
    prompt: int = 0
    written: int = 0
    reasoning: int = 0
    uncounted: int = 0

    def add(self, responses: Iterable[Response]) -> Self:
        for each in (each for each in responses if each.fault != FAILED):
            self.answers += 1
            self.prompt += each.prompt_tokens or 0
            self.written += each.written_tokens or 0
            self.reasoning += each.reasoning_tokens or 0
            self.uncounted += None in (each.prompt_tokens, each.written_tokens)
        return self


def joined(groups: Iterable[Iterable[T]]) -> list[T]:
    return [each for group in groups for each in group]


def regrouped(items: Iterable[T], like: Iterable[Sized]) -> list[list[T]]:
    left = iter(items)
    return [list(islice(left, len(group))) for group in like]

"""What tasks and back ends both speak of: messages, tokens, the renderer between them, and usage."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from operator import add
from typing import Any, Protocol, runtime_checkable

from policylab.scorer.errors import InputError

Messages = Sequence[dict[str, Any]]


class Renderer(Protocol):
    """The one place that makes token ids, for training, sampling and measuring alike."""

    name: str
    stop: list[int]

    def prompt(self, messages: Messages) -> list[int]: ...

    def reply(self, tokens: Sequence[int]) -> str | None:
        """The text of a finished reply, or None if the tokens are not one."""

    def example(self, messages: Messages) -> tuple[list[int], list[float]]:
        """A conversation's tokens, and a loss weight for each: 1 on the assistant's own.

        An earlier turn of the assistant has no loss if it has `"weight": 0`. The last always has.
        """


@runtime_checkable
class ToolRenderer(Renderer, Protocol):
    """For episodes. The turns before are never rendered again, only added to."""

    def opening(self, system: str, intent: str, tool: Mapping[str, Any]) -> list[int]: ...

    def calls(self, tokens: Sequence[int]) -> list[tuple[str, dict[str, Any]]]:
        """The tool and the arguments of each call in a turn that `reply` can read."""

    def results(self, tool: str, outputs: Sequence[str]) -> list[int]:
        """What follows a turn of calls."""

    def turn(self, tool: str, action: str | Mapping[str, Any]) -> list[int]:
        """What a model would have to sample to say these words, or to call with these arguments."""

    def decode(self, tokens: Sequence[int]) -> str: ...


@dataclass(frozen=True)
class Model:
    name: str
    renderer: Renderer
    learning_rate: float
    context: int

    def require_room(self, what: str, tokens: int, way_out: str = "") -> None:
        if tokens > self.context:
            limit = f"{self.name} reads {self.context:,} at most"
            raise InputError(f"{what} {tokens:,} tokens, and {limit}. {way_out}".strip())


@dataclass(frozen=True)
class Rollout:
    """`text` is None if the reply was cut off, or could not be parsed.

    With several turns, `mask` is 1 on each of `tokens` that the model wrote, and 0 on the rest.
    """

    prompt: list[int]
    tokens: list[int]
    logprobs: list[float]
    text: str | None
    mask: list[int] | None = None

    @property
    def own_tokens(self) -> int:
        """Of several turns, how many the model wrote."""
        return sum(self.mask or ())

    def masked(self, values: Sequence[float]) -> list[float]:
        return [v * own for v, own in zip(values, self.mask or [1] * len(values), strict=True)]


def shared_length(sequences: Sequence[list[int]]) -> int:
    """How many tokens they all begin with. What the first and the last in order share, all do."""
    first, last = min(sequences), max(sequences)
    return next((at for at, token in enumerate(first) if token != last[at]), len(first))


@dataclass(frozen=True)
class Usage:
    """Tokens read, written and trained on. What they cost is for the back end to say."""

    prompt: int = 0
    sample: int = 0
    train: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(add, astuple(self), astuple(other)))

    def __mul__(self, count: int) -> "Usage":
        return Usage(self.prompt * count, self.sample * count, self.train * count)


@dataclass(frozen=True)
class Work:
    """What is about to be asked of one model: its likely usage, and its greatest."""

    model: str
    likely: Usage
    most: Usage

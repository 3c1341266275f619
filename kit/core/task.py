"""A task gives cases, lets a model attempt them, and scores the attempts."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from policylab.kit.core.journal import Record
from policylab.kit.core.model import Rollout
from policylab.kit.core.sampling import TokenSampler


class Attempt(Protocol):
    """A reply or an episode. As a string, it is what the grid shows."""

    @property
    def rollout(self) -> Rollout: ...

    @property
    def reward(self) -> float: ...


C = TypeVar("C")
A = TypeVar("A", bound=Attempt)


class Task(Protocol[C, A]):
    def fingerprint(self) -> dict[str, str]:
        """What must not change during a run, part by part, so that a change is refused by name."""

    def cases(self, step: int, count: int) -> Sequence[C]:
        """They depend on nothing but the step's number, so a resumed run gets the same ones."""

    def attempt(self, sampler: TokenSampler, cases: Sequence[C], count: int) -> Sequence[A]:
        """`count` scored attempts at the first case, then at the second, and so on."""

    def figures(self, attempts: Sequence[A]) -> Record:
        """What is kept of a step, beside its rewards."""

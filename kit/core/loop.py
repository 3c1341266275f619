"""The two ways to train, for any task on any back end: from rewards, and from examples.

Both go on from the step that the journal has reached, and neither prints.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from statistics import mean
from typing import Protocol, TypeVar

from policylab.engine.advantages import teaches
from policylab.kit.core.datums import Datum, reinforcement_data
from policylab.kit.core.journal import Record
from policylab.kit.core.model import Rollout
from policylab.kit.core.sampling import TokenSampler
from policylab.kit.core.training import Training
from policylab.reports.grid import write_grid

T = TypeVar("T")


class Attempt(Protocol):
    """A reply or an episode. As a string, it is what the grid shows."""

    @property
    def rollout(self) -> Rollout: ...

    @property
    def reward(self) -> float: ...


C = TypeVar("C")
A = TypeVar("A", bound=Attempt)


class Task(Protocol[C, A]):
    """It gives cases, lets a model attempt them, and scores the attempts."""

    def cases(self, step: int, count: int) -> Sequence[C]:
        """They depend on nothing but the step's number, so a resumed run gets the same ones."""

    def attempt(self, sampler: TokenSampler, cases: Sequence[C], count: int) -> Sequence[A]:
        """`count` scored attempts at the first case, then at the second, and so on."""

    def figures(self, attempts: Sequence[A]) -> Record:
        """What is kept of a step, beside its rewards."""


@dataclass(frozen=True)
class Method:
    """A step has `groups` cases, and `group_size` attempts at each."""

    steps: int
    groups: int
    group_size: int
    learning_rate: float
    base_penalty: float = 0.0


def step(training: Training, task: Task[C, A], cases: Sequence[C], method: Method) -> Record:
    """Sample, score, compare within each group, update: the loop that the lab's page runs."""
    size, penalty = method.group_size, method.base_penalty
    attempts = task.attempt(training.sampler(), cases, size)
    rollouts = [attempt.rollout for attempt in attempts]
    rewards = [attempt.reward for attempt in attempts]
    groups = [rewards[start : start + size] for start in range(0, len(rewards), size)]

    of_base = training.backend.sampler("base penalty").logprobs(rollouts) if penalty else None
    data = reinforcement_data(rollouts, groups, of_base, penalty)
    report = {
        "rewards": rewards,
        "replies": [str(attempt) for attempt in attempts],
        "taught_nothing": mean(not teaches(group) for group in groups),
        **task.figures(attempts),
    }
    return training.update(data, method.learning_rate, report)


def batches_left(training: Training, task: Task[C, A], method: Method) -> list[Sequence[C]]:
    return [task.cases(n, method.groups) for n in range(len(training.steps), method.steps)]


def reinforce(
    training: Training,
    task: Task[C, A],
    method: Method,
    before: Callable[[Sequence[C]], None] = lambda _: None,
) -> Iterator[Record]:
    """Each step that is left, and the grid after it. `before` may refuse a step's cases."""
    for cases in batches_left(training, task, method):
        before(cases)
        done = step(training, task, cases, method)
        write_grid(training.folder / "grid.html", training.backend.title, training.steps)
        yield done


def in_epochs(data: Sequence[T], epochs: int, size: int) -> list[list[T]]:
    """Each epoch has its own order, the same in every run."""
    orders = (Random(epoch).sample(data, len(data)) for epoch in range(epochs))
    return [order[start : start + size] for order in orders for start in range(0, len(data), size)]


def imitate(
    training: Training, batches: Sequence[Sequence[Datum]], learning_rate: float
) -> Iterator[Record]:
    """A supervised step on each batch that is left."""
    for batch in batches[len(training.steps) :]:
        yield training.update(batch, learning_rate, {})

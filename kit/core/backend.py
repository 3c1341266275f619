"""A back end that trains: it samples, updates and saves. One that only samples is a `Sampler`."""

from collections.abc import Sequence
from typing import Protocol

from policylab.kit.core.datums import Datum
from policylab.kit.core.model import Model
from policylab.kit.core.sampling import TokenSampler


class BackendError(Exception):
    """The work stopped, and can be taken up again. `status` is the script's exit status."""

    status = 4


class Learner(Protocol):
    """An adapter with its optimiser. It should load nothing until it is first used."""

    def sampler(self, label: str) -> TokenSampler:
        """Of the weights as they are now."""

    def update(self, data: Sequence[Datum], learning_rate: float, step: int) -> float | None:
        """One step of the optimiser, on the summed loss of `data`. Gives that loss, if it is known."""

    def save(self, step: int) -> str:
        """Gives the name of a state that outlives this process: the weights and the optimiser."""

    def finish(self) -> tuple[str, str]:
        """Save for keeps. Gives the names of the state, and of the weights to sample from."""


class Trainer(Protocol):
    @property
    def title(self) -> str:
        """What writes the replies, for the head of every output."""

    @property
    def model(self) -> Model: ...

    @property
    def place(self) -> str:
        """Where the states are. A run cannot be taken up anywhere else."""

    def sampler(
        self, purpose: str, weights: str | None = None, model: str | None = None
    ) -> TokenSampler:
        """Of saved weights, or else of the base. Another `model` may be a teacher or a judge."""

    def learner(self, rank: int, state: str | None, with_optimiser: bool) -> Learner:
        """A saved state, or with none, a new adapter."""

    def discard(self, states: Sequence[str]) -> None:
        """No run will go back to these steps' states. Some may be gone already."""

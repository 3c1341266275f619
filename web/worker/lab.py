"""What the roles of the training worker share: the base, the adapters and the runs so far."""

from dataclasses import dataclass
from random import Random

from policylab.engine.adapter import Adapter, new_adapter
from policylab.engine.checkpoint import Base
from policylab.engine.client import Backend, SamplingClient, Workspace
from policylab.engine.model import Model
from policylab.engine.simd import Kernels
from policylab.scorer.errors import InputError

RUNS_KEPT = 20


@dataclass(frozen=True)
class Frozen:
    """An adapter as it was after some step of some run. Training never changes one in place."""

    adapter: Adapter
    run: int
    steps: int

    def __str__(self) -> str:
        return f"run {self.run} after step {self.steps}"


@dataclass(frozen=True)
class Past:
    """A run's numbers, and the link that restores its settings."""

    number: int
    about: str
    fragment: str
    columns: dict[str, list[float]]

    @property
    def steps(self) -> int:
        return len(self.columns.get("reward", ()))


class Lab:
    name: str
    base: Base
    kernels: Kernels | None

    def open(self, name: str, base: Base, kernels: Kernels | None) -> None:
        self.name, self.base, self.kernels = name, base, kernels
        self.runs: list[Past] = []  # The last may still be going on.
        self.trained: Frozen | None = None
        self.in_use: Frozen | None = None
        self.turn = 0  # Work that was asked for in an earlier turn is stale.
        self.standing = 0  # A comparison with an earlier adapter in use is void.
        self._blank = new_adapter(base, 1, Random(0))
        self._bench: tuple[Backend, Workspace] | None = None

    def workspace(self, fast: bool | None = None) -> Workspace:
        """With or without the kernels. By default, whichever is at hand."""
        backend: Backend = self.kernels if self.kernels and fast is not False else Model
        if self._bench is None or (fast is not None and self._bench[0] is not backend):
            self._bench = None  # Let go of the old one first, or the heap would have to hold both.
            self._bench = backend, Workspace(self.base, backend)
        return self._bench[1]

    def sampler(self, frozen: Frozen | None = None) -> SamplingClient:
        """Of an adapter, or of the base."""
        return SamplingClient(self.workspace(), frozen.adapter if frozen else self._blank)

    def put_in_use(self, frozen: Frozen | None) -> None:
        self.in_use, self.standing = frozen, self.standing + 1

    def newest(self) -> Frozen:
        if self.trained is None:
            raise InputError("There is no trained adapter yet. Start a run, or open a project.")
        return self.trained


lab = Lab()

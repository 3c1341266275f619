"""The machinery of the training worker: the base, the kernels and their memory. It holds no work."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from random import Random

import numpy as np

from policylab.engine.adapter import Adapter, new_adapter
from policylab.engine.checkpoint import Array, Base, read_base
from policylab.engine.client import Backend, SamplingClient, Workspace
from policylab.engine.model import Model
from policylab.engine.simd import Kernels
from policylab.scorer.meanings import install_reader
from policylab.web.lessons import OWN_LAB
from policylab.web.worker.core.reading import read


def packed(values: Array) -> bytes:
    return values.astype("<f4").tobytes()


def unpacked(data: bytes) -> Array:
    return np.frombuffer(data, "<f4")


@dataclass(frozen=True)
class Optimiser:
    """What a run needs besides its adapter to go on: Adam's averages, and the sampler's stream."""

    mean: bytes
    square: bytes
    random: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Snapshot:
    """An adapter as it was after some step of some run, and as a project holds it."""

    run: int
    steps: int
    rank: int
    weights: bytes
    optimiser: Optimiser | None = None

    @cached_property
    def adapter(self) -> Adapter:
        adapter = lab.blank(self.rank)
        adapter.values[:] = unpacked(self.weights)
        return adapter

    def __str__(self) -> str:
        return f"run {self.run} after step {self.steps}"


class Lab:
    name, variant = "", "none"
    policy = ""  # The text of the one that this base was made for.
    base: Base
    shipped: Base  # The one that the page came with.
    kernels: Kernels | None

    async def load(self, app: str, name: str = "larkfield") -> None:
        from policylab.web.worker.core.browser import download, instantiate

        if self.name != name:
            base, kernels = read_base(await download(f"{app}{name}.npz"), f"{name}.npz"), None
            for variant in ("relaxed-simd", "simd"):
                if exports := await instantiate(await download(f"{app}{variant}.wasm")):
                    kernels, self.variant = Kernels(exports), variant
                    break
            self.open(name, base, kernels)
            install_reader(read)

    def open(self, name: str, base: Base, kernels: Kernels | None) -> None:
        self.name, self.shipped, self.kernels = name, base, kernels
        self.use(base, self.policy)

    def use(self, base: Base, policy: str) -> None:
        self.base, self.policy = base, policy
        self._workspace: tuple[Backend, Workspace] | None = None

    @contextmanager
    def using(self, base: Base, policy: str) -> Iterator[None]:
        """To check a file against its own base. Nothing can be sampled meanwhile."""
        before, (self.base, self.policy) = (self.base, self.policy), (base, policy)
        try:
            yield
        finally:
            self.base, self.policy = before

    @property
    def makes_bases(self) -> bool:
        return self.name == OWN_LAB

    def workspace(self, fast: bool | None = None) -> Workspace:
        """With or without the kernels. By default, whichever is at hand."""
        backend: Backend = self.kernels if self.kernels and fast is not False else Model
        if self._workspace is None or (fast is not None and self._workspace[0] is not backend):
            self._workspace = None  # Let go of the old one first, or the heap would hold both.
            self._workspace = backend, Workspace(self.base, backend)
        return self._workspace[1]

    def sampler(self, snapshot: Snapshot | None = None) -> SamplingClient:
        """Of an adapter, or of the base."""
        adapter = snapshot.adapter if snapshot else new_adapter(self.base, 1, Random(0))
        return SamplingClient(self.workspace(), adapter)

    def blank(self, rank: int) -> Adapter:
        """Zeros, in the shape that an adapter of this base has."""
        return Adapter([(m.shape[0], m.shape[1]) for m in self.base.matrices], rank)


lab = Lab()

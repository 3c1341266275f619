"""This machine as a `Trainer`. Nothing costs money, and states are files in the run's folder."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path

import torch
from torch import Tensor

from policylab.kit.backends.local import decoding
from policylab.kit.backends.local.adapter import Adapter
from policylab.kit.backends.local.learner import LocalLearner, read_state
from policylab.kit.backends.local.loading import Loaded
from policylab.kit.core.sampling import Answers, TokenSampler, ToRead, ToWrite
from policylab.kit.core.stage import Stage
from policylab.scorer.errors import InputError


class LocalSampler(TokenSampler):
    """`adapter` is called only if something is asked that has no saved answer."""

    def __init__(
        self,
        label: str,
        loaded: Loaded,
        answers: Answers,
        adapter: Callable[[], Adapter] | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(label, loaded.model, answers)
        self._network, self._adapter, self._seed = loaded.network, adapter, seed

    def write(self, requests: Sequence[ToWrite]) -> decoding.Written:
        with self._ready():
            yield from decoding.write(self._network, requests, self.model.renderer.stop, self._seed)

    def read(self, requests: Sequence[ToRead]) -> Iterator[tuple[ToRead, list[float]]]:
        with self._ready():
            for indices, logprobs in self._network.logprobs(requests):
                parts = torch.split(logprobs, [len(requests[index].tokens) for index in indices])
                for index, part in zip(indices, parts, strict=True):
                    yield requests[index], part.tolist()

    @contextmanager
    def _ready(self) -> Iterator[None]:
        with self._adapter().worn() if self._adapter else nullcontext(), torch.inference_mode():
            yield


class Local:
    """The stages of a run each have one, and share what was `loaded`."""

    place = "this machine"

    def __init__(self, loaded: Loaded, stage: Stage, seed: int = 0) -> None:
        self.model, self._loaded, self._stage, self._seed = loaded.model, loaded, stage, seed

    @property
    def title(self) -> str:
        return f"{self.model.name} on {self._loaded.network.like.device}"

    def sampler(
        self, purpose: str, weights: str | None = None, model: str | None = None
    ) -> LocalSampler:
        if model not in (None, self.model.name):
            raise InputError(f"{model} cannot be used here: only {self.model.name} is loaded.")
        adapter = cache(lambda: self._read(weights)[0]) if weights else None
        return self._sampler(f"{purpose} {weights or 'base'}", adapter)

    def learner(self, rank: int, state: str | None, with_optimiser: bool) -> LocalLearner:
        def start() -> tuple[Adapter, dict[str, Tensor]]:
            if state:
                adapter, moments = self._read(state)
                return adapter, moments if with_optimiser else {}
            adapter = Adapter(self._loaded.network.model, rank)
            adapter.initialise(self._seed)
            return adapter, {}

        return LocalLearner(self._loaded.network, self._stage, start, self._sampler)

    def discard(self, states: Sequence[str]) -> None:
        for state in states:  # By its name alone: a journal cannot point outside its folder.
            (self._stage.folder / Path(state).name).unlink(missing_ok=True)

    def export(self, weights: str, folder: Path) -> None:
        """As a PEFT folder."""
        about = {"base_model_name_or_path": self.model.name, "revision": self._loaded.revision}
        self._read(weights)[0].export(folder, about)

    def _read(self, state: str) -> tuple[Adapter, dict[str, Tensor]]:
        return read_state(self._loaded.network, self._stage.run / state)

    def _sampler(self, label: str, adapter: Callable[[], Adapter] | None) -> LocalSampler:
        return LocalSampler(label, self._loaded, self._stage.answers, adapter, self._seed)

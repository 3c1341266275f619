"""This machine as a `Trainer`. Nothing costs money, and states are files in the run's folder."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from policylab.kit.backends.local import decoding
from policylab.kit.backends.local.adapter import Adapter, weights_for_each_rank
from policylab.kit.backends.local.loading import Loaded
from policylab.kit.backends.local.network import Network
from policylab.kit.core.datums import Datum
from policylab.kit.core.sampling import Answers, TokenSampler, ToRead, ToWrite
from policylab.kit.core.stage import Stage
from policylab.scorer.errors import InputError, refuse_newer

FORMAT = 1
BETAS = 0.9, 0.99
LONGEST_GRADIENT = 1.0  # For each datum.
_OPTIMISER = ("step", "exp_avg", "exp_avg_sq")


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
        self.model, self.loaded, self.stage, self.seed = loaded.model, loaded, stage, seed

    @property
    def title(self) -> str:
        return f"{self.model.name} on {self.loaded.network.like.device}"

    def sampler(
        self, purpose: str, weights: str | None = None, model: str | None = None
    ) -> LocalSampler:
        if model not in (None, self.model.name):
            raise InputError(f"{model} cannot be used here: only {self.model.name} is loaded.")
        adapter = cache(lambda: self.read(weights)[0]) if weights else None
        return self.sampler_of(f"{purpose} {weights or 'base'}", adapter)

    def learner(self, rank: int, state: str | None, with_optimiser: bool) -> "LocalLearner":
        return LocalLearner(self, rank, state, with_optimiser)

    def discard(self, states: Sequence[str]) -> None:
        for state in states:  # By its name alone: a journal cannot point outside its folder.
            (self.stage.folder / Path(state).name).unlink(missing_ok=True)

    def export(self, weights: str, folder: Path) -> None:
        """As a PEFT folder."""
        about = {"base_model_name_or_path": self.model.name, "revision": self.loaded.revision}
        self.read(weights)[0].export(folder, about)

    def read(self, state: str) -> tuple[Adapter, dict[str, Tensor]]:
        return read_state(self.loaded.network, self.stage.run / state)

    def sampler_of(self, label: str, adapter: Callable[[], Adapter] | None) -> LocalSampler:
        return LocalSampler(label, self.loaded, self.stage.answers, adapter, self.seed)


def backward(network: Network, data: Sequence[Datum]) -> float:
    """Add the gradient of the summed loss to that of the adapter which the network wears."""
    total = 0.0
    for indices, logprobs in network.logprobs(data):
        some = [data[index] for index in indices]
        weights = network.tensor([weight for datum in some for weight in datum.weights])
        sampled = [value for datum in some for value in datum.logprobs or ()]
        gains = (logprobs - network.tensor(sampled)).exp() if sampled else logprobs
        loss = -(weights * gains).sum()
        loss.backward()  # type: ignore[no-untyped-call]
        total += loss.item()
    return total


def read_state(network: Network, file: Path) -> tuple[Adapter, dict[str, Tensor]]:
    """The adapter, and what its optimiser held."""
    try:
        saved = load(file.read_bytes())
        refuse_newer(int(saved["format"]), FORMAT, str(file))
        rank = int(saved["rank"])
        # Release 0.1 adapted a multimodal model's towers too.
        towers = len(saved["values"]) > rank * weights_for_each_rank(network.model)
        adapter = Adapter(network.model, rank, towers)
        adapter.values.copy_(saved["values"])
    except (SafetensorError, KeyError, RuntimeError):
        raise InputError(f"{file}: it is damaged, or belongs to another model.") from None
    return adapter, {name: saved[name] for name in _OPTIMISER if name in saved}


@dataclass
class LocalLearner:
    """A state's name is its file's path in the run, so that a run can be moved."""

    local: Local
    rank: int
    state: str | None
    with_optimiser: bool

    def sampler(self, label: str) -> TokenSampler:
        return self.local.sampler_of(label, lambda: self._loaded[0])

    def update(self, data: Sequence[Datum], learning_rate: float, step: int) -> float:
        adapter, adam = self._loaded
        gradient = adapter.values.grad
        assert gradient is not None
        gradient.zero_()
        with adapter.worn():
            loss = backward(self.local.loaded.network, data)
        if not (length := gradient.norm()).isfinite():
            raise InputError(f"step {step} overflowed, and was not applied. Try a lower rate.")
        gradient /= max(len(data), float(length) / LONGEST_GRADIENT)
        adam.param_groups[0]["lr"] = learning_rate
        adam.step()
        return loss

    def save(self, step: int) -> str:
        return self._write(f"step-{step}", self._packed())

    def finish(self) -> tuple[str, str]:
        """Saved replies are found by the name of their weights, so other weights get another."""
        state = self._packed()
        name = self._write(f"final-{hashlib.sha256(state).hexdigest()[:12]}", state)
        return name, name

    @cached_property
    def _loaded(self) -> tuple[Adapter, torch.optim.Adam]:
        if self.state:
            adapter, moments = self.local.read(self.state)
        else:
            adapter, moments = Adapter(self.local.loaded.network.model, self.rank), {}
            adapter.initialise(self.local.seed)
        adam = torch.optim.Adam([adapter.values], betas=BETAS)
        if moments and self.with_optimiser:
            adam.load_state_dict(adam.state_dict() | {"state": {0: moments}})
        return adapter, adam

    def _packed(self) -> bytes:
        adapter, adam = self._loaded
        about = {"format": torch.tensor(FORMAT), "rank": torch.tensor(adapter.rank)}
        return save(about | {"values": adapter.values} | adam.state[adapter.values])

    def _write(self, name: str, state: bytes) -> str:
        """A file that a kill cuts short is in no journal, and is written again."""
        path = self.local.stage.folder / f"{name}.safetensors"
        with path.open("wb") as file:
            file.write(state)
            file.flush()
            os.fsync(file.fileno())
        return path.relative_to(self.local.stage.run).as_posix()

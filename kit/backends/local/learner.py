"""An adapter in training on this machine, and its checkpoints."""

import hashlib
import os
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from policylab.kit.backends.local.adapter import Adapter, weights_for_each_rank
from policylab.kit.backends.local.network import Network
from policylab.kit.core.datums import Datum
from policylab.kit.core.sampling import TokenSampler
from policylab.kit.core.stage import Stage
from policylab.scorer.errors import InputError, refuse_newer

FORMAT = 1
BETAS = 0.9, 0.99
LONGEST_GRADIENT = 1.0  # For each datum.
_OPTIMISER = ("step", "exp_avg", "exp_avg_sq")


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


class LocalLearner:
    """A state's name is its file's path in the run, so that a run can be moved."""

    def __init__(
        self,
        network: Network,
        stage: Stage,
        start: Callable[[], tuple[Adapter, dict[str, Tensor]]],
        sampler: Callable[[str, Callable[[], Adapter]], TokenSampler],
    ) -> None:
        self._network, self._stage, self._start, self._sampler = network, stage, start, sampler

    def sampler(self, label: str) -> TokenSampler:
        return self._sampler(label, lambda: self._loaded[0])

    def update(self, data: Sequence[Datum], learning_rate: float, step: int) -> float:
        adapter, adam = self._loaded
        gradient = adapter.values.grad
        assert gradient is not None
        gradient.zero_()
        with adapter.worn():
            loss = backward(self._network, data)
        if not (length := gradient.norm()).isfinite():
            raise InputError(f"step {step} overflowed, and was not applied. Try a lower rate.")
        gradient /= max(len(data), float(length) / LONGEST_GRADIENT)
        adam.param_groups[0]["lr"] = learning_rate
        adam.step()
        return loss

    def save(self, step: int) -> str:
        return self._write(f"step-{step}", self._state())

    def finish(self) -> tuple[str, str]:
        """Saved replies are found by the name of their weights, so other weights get another."""
        state = self._state()
        name = self._write(f"final-{hashlib.sha256(state).hexdigest()[:12]}", state)
        return name, name

    @cached_property
    def _loaded(self) -> tuple[Adapter, torch.optim.Adam]:
        adapter, moments = self._start()
        adam = torch.optim.Adam([adapter.values], betas=BETAS)
        if moments:
            adam.load_state_dict(adam.state_dict() | {"state": {0: moments}})
        return adapter, adam

    def _state(self) -> bytes:
        adapter, adam = self._loaded
        about = {"format": torch.tensor(FORMAT), "rank": torch.tensor(adapter.rank)}
        return save(about | {"values": adapter.values} | adam.state[adapter.values])

    def _write(self, name: str, state: bytes) -> str:
        """A file that a kill cuts short is in no journal, and is written again."""
        path = self._stage.folder / f"{name}.safetensors"
        with path.open("wb") as file:
            file.write(state)
            file.flush()
            os.fsync(file.fileno())
        return path.relative_to(self._stage.run).as_posix()

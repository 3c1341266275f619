"""A LoRA adapter on every linear layer of the text's decoder, kept as one vector.

It is exported in PEFT's format. In training it runs here, where its correction is added in place.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save
from torch import Tensor, nn
from transformers import Conv1D

from policylab.reports.outputs import write_whole

SCALE = 2  # PEFT's lora_alpha over its r.


def linear_layers(model: Any, towers: bool = False) -> dict[str, Any]:
    """The output's layer is left out, and so are the `towers` that read images or sound."""
    is_multimodal = model.config.get_text_config() is not model.config
    part = model.get_decoder() if is_multimodal and not towers else model
    wanted = set(part.modules()) - {model.get_output_embeddings()}
    layers = ((name, layer) for name, layer in model.named_modules() if layer in wanted)
    return {name: layer for name, layer in layers if type(layer) in (nn.Linear, Conv1D)}


def weights_for_each_rank(model: Any, towers: bool = False) -> int:
    return sum(sum(layer.weight.shape) for layer in linear_layers(model, towers).values())


class Adapter:
    """A layer's output gains SCALE * up @ down @ x. Both are views of `values`, as their gradients
    are of its gradient, so that the optimiser and a checkpoint deal with one tensor.
    """

    def __init__(self, model: Any, rank: int, towers: bool = False) -> None:
        self.rank, self._layers = rank, linear_layers(model, towers)
        sizes = [_weight(layer).shape for layer in self._layers.values()]
        shapes = [shape for rows, columns in sizes for shape in ((rank, columns), (rows, rank))]
        counts = [rows * columns for rows, columns in shapes]
        self.values = torch.zeros(sum(counts), device=model.device)
        self.values.grad = torch.zeros_like(self.values)
        views, parts = [], (torch.split(each, counts) for each in (self.values, self.values.grad))
        for shape, values, grad in zip(shapes, *parts, strict=True):
            views.append(values.view(shape).detach().requires_grad_())
            views[-1].grad = grad.view(shape)
        pairs = zip(views[::2], views[1::2], strict=True)
        self.matrices = dict(zip(self._layers, pairs, strict=True))

    @torch.no_grad()
    def initialise(self, seed: int) -> None:
        """As PEFT does: it starts out as no change."""
        random = torch.Generator().manual_seed(seed)
        for down, _ in self.matrices.values():
            down.copy_((2 * torch.rand(down.shape, generator=random) - 1) / down.shape[1] ** 0.5)

    @contextmanager
    def worn(self) -> Iterator[None]:
        for name, layer in self._layers.items():
            layer.forward = partial(_adapted, _weight(layer), layer.bias, *self.matrices[name])
        try:
            yield
        finally:
            for layer in self._layers.values():
                del layer.forward

    def export(self, folder: Path, about: Mapping[str, str | None]) -> None:
        """`about` has the base model's name and revision, as `LoraConfig` calls them."""
        from peft import LoraConfig

        tensors = {
            f"base_model.model.{name}.lora_{letter}.weight": matrix.detach().clone()
            for name, pair in self.matrices.items()
            for letter, matrix in zip("AB", pair, strict=True)
        }
        LoraConfig(
            task_type="CAUSAL_LM",
            inference_mode=True,
            r=self.rank,
            lora_alpha=SCALE * self.rank,
            target_modules=list(self._layers),
            fan_in_fan_out=any(type(layer) is Conv1D for layer in self._layers.values()),
            **about,
        ).save_pretrained(str(folder))
        write_whole({folder / "adapter_model.safetensors": save(tensors, {"format": "pt"})})


def _weight(layer: Any) -> Tensor:
    weight: Tensor = layer.weight
    return weight.T if type(layer) is Conv1D else weight


def _adapted(weight: Tensor, bias: Tensor | None, down: Tensor, up: Tensor, x: Tensor) -> Tensor:
    flat = x.reshape(-1, x.shape[-1])
    out = nn.functional.linear(flat, weight, bias)
    out.addmm_(flat @ down.to(x.dtype).T * SCALE, up.to(x.dtype).T)
    return out.view(*x.shape[:-1], -1)

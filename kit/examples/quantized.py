"""A model's products in eight bits, which a processor with VNNI works out twice as fast."""

from typing import Any

import torch
from torch import Tensor, nn

MOST = 127


def quantize(model: nn.Module) -> None:
    for name in [name for name, each in model.named_modules() if type(each) is nn.Linear]:
        model.set_submodule(name, Quantized(model.get_submodule(name)))


class Quantized(nn.Module):
    """Each output's weights have a scale of their own, as has each token."""

    def __init__(self, linear: Any) -> None:
        super().__init__()
        weights, scales = _in_bytes(linear.weight.detach())
        self._weights = torch.ops.onednn.qlinear_prepack(weights, None)
        self._scales, self._bias = scales.flatten(), linear.bias
        self._zeros = torch.zeros(len(weights), dtype=torch.long)

    def forward(self, given: Tensor) -> Tensor:
        tokens, scales = _in_bytes(given)
        unsigned = tokens.view(torch.uint8) ^ 128
        weights = self._weights, self._scales, self._zeros
        out: Tensor = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 128, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        out = out.mul_(scales) if self._bias is None else out.mul_(scales).add_(self._bias)
        return out.to(given.dtype)


def _in_bytes(rows: Tensor) -> tuple[Tensor, Tensor]:
    scales = rows.abs().amax(-1, keepdim=True).float().clamp(min=1e-12) / MOST
    return (rows / scales).round_().to(torch.int8), scales

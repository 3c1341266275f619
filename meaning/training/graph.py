"""Writing an ONNX graph a node at a time, with the encoder's products in int8."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from policylab.meaning.training.network import EPSILON, Linear

FLOAT, INT = TensorProto.FLOAT, TensorProto.INT32
# Seven bits: with eight, a pair of products can overflow 16 bits on processors without VNNI.
LARGEST_WEIGHT = 63
SMOOTHING = 0.8
_FUSED = ("MatMulIntegerToFloat", "MultiHeadAttention", "Gelu")

# The least and the most that each channel of each product's input reaches.
Ranges = dict[nn.Module, tuple[Tensor, Tensor]]
Signature = Mapping[str, tuple[int, Sequence[int | str]]]  # Each name's type and shape.


class Graph:
    def __init__(self, ranges: Ranges) -> None:
        self._ranges = ranges
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._products: dict[Linear, tuple[str, Tensor, Tensor]] = {}

    def many(self, count: int, operator: str, *inputs: Any, **attributes: Any) -> list[str]:
        """Add a node. An input is another node's output, by name, or else a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        outputs = [f"n{len(self._nodes)}.{index}" for index in range(count)]
        domain = "com.microsoft" if operator in _FUSED else ""
        self._nodes.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return outputs

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.many(1, operator, *inputs, **attributes)[0]

    def linear(self, linear: Linear, x: str) -> str:
        """A few channels are far larger than the rest, and would leave those only a few of the 256
        steps. As in SmoothQuant, most of each channel's size moves from the activation to the weight.
        """
        low, high = self._ranges[linear]
        size = torch.maximum(-low, high).clamp(min=1e-3) ** SMOOTHING
        size /= linear.weight.abs().amax(0) ** (1 - SMOOTHING)
        rows, scales = quantised(linear.weight * size)
        least, most = (low / size).min().clamp(max=0), (high / size).max()
        step = (most - least) / 255
        zero = (-least / step).round().to(torch.uint8)
        self._products[linear] = (weights := self._constant(rows.T)), scales, size
        bytes_ = self("QuantizeLinear", self("Mul", x, 1 / size), step, zero)
        return self("MatMulIntegerToFloat", bytes_, weights, step, scales, zero, "", linear.bias)

    def weight_of(self, linear: Linear) -> str:
        """In floats, as [outputs, inputs]. The runtime works it out once, from the int8 copy."""
        weights, scales, size = self._products[linear]
        floats = self("Mul", self("Cast", weights, to=FLOAT), scales)
        return self("Div", self("Transpose", floats), size)

    def norm(self, norm: nn.LayerNorm, x: str) -> str:
        """Each token is an instance of one channel: that operator is vectorised, and the layer's is not."""
        tokens = self("Reshape", x, [-1, 1, len(norm.weight)])
        plain = self(
            "InstanceNormalization", tokens, torch.ones(1), torch.zeros(1), epsilon=EPSILON
        )
        shaped = self("Reshape", plain, self("Shape", x))
        return self("Add", self("Mul", shaped, norm.weight), norm.bias)

    def model(self, inputs: Signature, outputs: Mapping[str, str]) -> bytes:
        """`outputs` names the nodes that it gives, which are all floats."""
        self._nodes += [helper.make_node("Identity", [at], [name]) for name, at in outputs.items()]
        given = [helper.make_tensor_value_info(name, *each) for name, each in inputs.items()]
        taken = [helper.make_tensor_value_info(name, FLOAT, None) for name in outputs]
        model = helper.make_model(
            helper.make_graph(self._nodes, "reader", given, taken, self._constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
            ir_version=8,
        )
        return bytes(model.SerializeToString())

    def _constant(self, value: Any) -> str:
        array = value.detach().numpy() if isinstance(value, Tensor) else np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self._constants.append(numpy_helper.from_array(array, f"c{len(self._constants)}"))
        return str(self._constants[-1].name)


def quantised(weight: Tensor) -> tuple[Tensor, Tensor]:
    scales = weight.abs().amax(1) / LARGEST_WEIGHT
    return (weight / scales[:, None]).round().to(torch.int8), scales

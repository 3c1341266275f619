"""The trained network as an int8 ONNX graph, in ONNX Runtime's fused operators.

It takes passages of one length, so it has no mask. Its int8 scales are fixed here, not taken from
each batch, so a passage's logits do not depend on the others.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from policylab.meaning.passages import Passage
from policylab.meaning.training.network import EPSILON, HEAD_WIDTH, Layer, Linear, Network, pack

# Seven bits: with eight, a pair of products can overflow 16 bits on processors without VNNI.
LARGEST_WEIGHT = 63
SMOOTHING = 0.8
POSITIONS = 128
_FUSED = ("MatMulIntegerToFloat", "MultiHeadAttention", "Gelu")

Ranges = dict[nn.Module, tuple[Tensor, Tensor]]


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def many(self, count: int, operator: str, *inputs: Any, **attributes: Any) -> list[str]:
        """Add a node. An input is another node's output, by name, or else a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        outputs = [f"n{len(self.nodes)}.{index}" for index in range(count)]
        domain = "com.microsoft" if operator in _FUSED else ""
        self.nodes.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return outputs

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.many(1, operator, *inputs, **attributes)[0]

    def _constant(self, value: Any) -> str:
        array = value.detach().numpy() if isinstance(value, Tensor) else np.asarray(value)
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return str(self.constants[-1].name)


@torch.no_grad()
def export(network: Network, samples: Sequence[Passage]) -> bytes:
    """`samples` show how large each activation grows."""
    ranges, g = _ranges(network.eval(), samples), _Graph()
    rows, scales = _quantised(network.words)
    words = g("Cast", g("Gather", rows, "ids"), to=TensorProto.FLOAT)
    x = g("Mul", words, g("Gather", scales[:, None], "ids"))
    x = g("Add", x, g("Slice", network.positions[:POSITIONS], [0], g("Shape", "ids", start=1), [0]))
    x = _norm(g, network.embedded, x, g("Gather", network.sides, "context"))
    for layer in network.layers:
        assert isinstance(layer, Layer)
        qkv = g.many(3, "Split", _linear(g, layer.qkv, x, ranges), axis=2)
        heads = g("MultiHeadAttention", *qkv, num_heads=layer.out.in_features // HEAD_WIDTH)
        x = _norm(g, layer.attended, _linear(g, layer.out, heads, ranges), x)
        inner = g("Gelu", _linear(g, layer.up, x, ranges))
        x = _norm(g, layer.fed, _linear(g, layer.down, inner, ranges), x)
    before = g("Unsqueeze", g("Cast", "context", to=TensorProto.FLOAT), [2])
    own = g("Sub", np.float32(1), before)
    total = g("ReduceSum", g("Mul", g("MatMul", x, network.overall.weight.T), own), [1], keepdims=0)
    mean = g("Add", g("Div", total, g("ReduceSum", own, [1], keepdims=0)), network.overall.bias)
    each = g("Sub", g("MatMul", x, network.peak.weight.T), g("Mul", before, np.float32(1e4)))
    peak = g("ReduceMax", each, axes=[1], keepdims=0)
    g.nodes.append(helper.make_node("Add", [mean, peak], ["logits"]))

    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT32, ["passages", "tokens"])
        for name in ("ids", "context")
    ]
    shape: list[str | int] = ["passages", network.peak.out_features]
    output = helper.make_tensor_value_info("logits", TensorProto.FLOAT, shape)
    model = helper.make_model(
        helper.make_graph(g.nodes, "reader", inputs, [output], g.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=8,
    )
    return bytes(model.SerializeToString())


def _linear(g: _Graph, linear: Linear, x: str, ranges: Ranges) -> str:
    """A few channels are far larger than the rest, and would leave those only a few of the 256
    steps. As in SmoothQuant, most of each channel's size moves from the activation to the weight.
    """
    low, high = ranges[linear]
    size = torch.maximum(-low, high).clamp(min=1e-3) ** SMOOTHING
    size /= linear.weight.abs().amax(0) ** (1 - SMOOTHING)
    rows, scales = _quantised(linear.weight * size)
    least, most = (low / size).min().clamp(max=0), (high / size).max()
    step = (most - least) / 255
    zero = (-least / step).round().to(torch.uint8)
    bytes_ = g("QuantizeLinear", g("Mul", x, 1 / size), step, zero)
    return g("MatMulIntegerToFloat", bytes_, rows.T, step, scales, zero, "", linear.bias)


def _norm(g: _Graph, norm: nn.LayerNorm, x: str, skipped: str) -> str:
    """Each token is an instance of one channel: that operator is vectorised, and the layer's is not."""
    tokens = g("Reshape", g("Add", x, skipped), [-1, 1, len(norm.weight)])
    plain = g("InstanceNormalization", tokens, torch.ones(1), torch.zeros(1), epsilon=EPSILON)
    return g("Add", g("Mul", g("Reshape", plain, g("Shape", x)), norm.weight), norm.bias)


def _quantised(weight: Tensor) -> tuple[Tensor, Tensor]:
    scales = weight.abs().amax(1) / LARGEST_WEIGHT
    return (weight / scales[:, None]).round().to(torch.int8), scales


def _ranges(network: Network, samples: Sequence[Passage]) -> Ranges:
    """The least and the most that each channel of each product's input reaches."""
    ranges: Ranges = {}

    def note(module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        seen = torch.cat([inputs[0].flatten(0, 1), *(r[None] for r in ranges.get(module, ()))])
        ranges[module] = seen.amin(0), seen.amax(0)

    hooks = [m.register_forward_pre_hook(note) for m in network.modules() if isinstance(m, Linear)]
    for start in range(0, len(samples), 64):
        network(pack(samples[start : start + 64]))
    for hook in hooks:
        hook.remove()
    return ranges

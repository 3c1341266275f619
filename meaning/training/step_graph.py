"""One step of fitting a policy's own meanings, as an ONNX graph: forward, backward and Adam.

The runtime that reads also fits, so a command and a tab do it by the same arithmetic, with no torch.
Each piece gives its output and a function that takes the output's gradient back to its input.

Shapes: N tokens of a batch, end to end; B sentences, padded to T tokens; D width; M meanings.
"""

import math
from collections.abc import Callable, Sequence

import torch
from torch import nn

from policylab.meaning.adapter import ADAPTER_SIZE, BETAS, HEAD_SIZE, RANK, WIDTH
from policylab.meaning.training.graph import FLOAT, INT, Graph
from policylab.meaning.training.network import EPSILON, HEAD_WIDTH, Layer, Linear

Back = Callable[[str], str]

INPUTS = {
    "hidden": (FLOAT, ("N", WIDTH)),  # From the shared layers.
    "slots": (INT, ("B", "T")),  # Which token stands at each padded place,
    "places": (INT, ("N",)),  # and at which of those each token stands.
    "real": (FLOAT, ("B", "T")),  # 0 in the padding.
    "truths": (FLOAT, ("B", "M")),
    "sure": (FLOAT, ("B", "M")),  # The weight of a truth that was given,
    "assumed": (FLOAT, ("B", "M")),  # and of a "no" that is only assumed.
    "adapter": (FLOAT, (3, ADAPTER_SIZE)),  # The weights, and Adam's two moments.
    "head": (FLOAT, (3, HEAD_SIZE, "M")),
    "rates": (FLOAT, (2,)),  # Of the adapter and the head, with Adam's correction for early steps.
}


def step_graph(g: Graph, layers: Sequence[Layer]) -> bytes:
    step, x, backs = _Step(g, layers), "hidden", list[Back]()
    for layer in layers:
        x, back = step.layer(layer, x, is_lowest=not backs)
        backs.append(back)
    logits, back = step.pooled(x)
    odds = g("Sigmoid", logits)
    # Another meaning's sentence may well do this too, so it counts for less as that grows likely.
    weights = g("Add", "sure", g("Mul", "assumed", g("Sub", 1.0, odds)))
    gradient = back(g("Mul", g("Sub", odds, "truths"), weights))
    for back in reversed(backs):
        gradient = back(gradient)
    parts = [g("Reshape", each, [-1]) for linear in step.parts for each in step.gradients[linear]]
    adapter = _adam(g, "adapter", g("Concat", *parts, axis=0), g("Gather", "rates", 0))
    head = _adam(g, "head", step.head_gradient, g("Gather", "rates", 1))
    return g.model(INPUTS, {"logits": logits, "new_adapter": adapter, "new_head": head})  # type: ignore[arg-type]


def adapter_parts(g: Graph, flat: str, layers: Sequence[Layer]) -> dict[Linear, tuple[str, str]]:
    """Each product's two low-rank matrices, in the order of `adapter.PRODUCTS`."""
    linears = [each for layer in layers for each in (layer.qkv, layer.out, layer.up, layer.down)]
    shapes = [s for each in linears for s in ((each.in_features, RANK), (RANK, each.out_features))]
    pieces = g.many(len(shapes), "Split", flat, list(map(math.prod, shapes)))
    shaped = [g("Reshape", *each) for each in zip(pieces, shapes, strict=True)]
    return dict(zip(linears, zip(shaped[::2], shaped[1::2], strict=True), strict=True))


def head_parts(g: Graph, head: str) -> list[str]:
    """The weights on a sentence's mean, those on its most telling token, and the bias."""
    return g.many(3, "Split", head, [WIDTH, WIDTH, 1])


class _Step:
    def __init__(self, g: Graph, layers: Sequence[Layer]) -> None:
        self.g, self.parts = g, adapter_parts(g, g("Gather", "adapter", 0), layers)
        self.gradients: dict[Linear, tuple[str, str]] = {}
        self.head_gradient = ""
        self._real_BT1 = g("Unsqueeze", "real", [2])
        self._padding_BT = g("Mul", g("Sub", "real", 1.0), 1e4)

    def layer(self, layer: Layer, x: str, is_lowest: bool) -> tuple[str, Back]:
        g = self.g
        qkv, qkv_back = self._linear(layer.qkv, x, is_lowest)
        heads, attention_back = self._attention(qkv)
        out, out_back = self._linear(layer.out, heads)
        middle, attended_back = self._norm(layer.attended, g("Add", out, x))
        up, up_back = self._linear(layer.up, middle)
        inner, gelu_back = self._gelu(up)
        down, down_back = self._linear(layer.down, inner)
        y, fed_back = self._norm(layer.fed, g("Add", down, middle))

        def back(dy: str) -> str:
            fed = fed_back(dy)
            attended = attended_back(g("Add", fed, up_back(gelu_back(down_back(fed)))))
            dx = qkv_back(attention_back(out_back(attended)))
            return dx and g("Add", attended, dx)

        return y, back

    def pooled(self, x_ND: str) -> tuple[str, Back]:
        g = self.g
        overall_DM, peak_DM, bias_1M = head_parts(g, g("Gather", "head", 0))
        share_BT1 = g("Div", self._real_BT1, g("ReduceSum", self._real_BT1, [1]))
        mean_BD = g("ReduceSum", g("Mul", g("Gather", x_ND, "slots"), share_BT1), [1], keepdims=0)
        each_BTM = g("Gather", g("MatMul", x_ND, peak_DM), "slots")
        each_BTM = g("Add", each_BTM, g("Unsqueeze", self._padding_BT, [2]))
        most_B1M = g("ReduceMax", each_BTM, axes=[1])
        logits_BM = g("Add", g("Gemm", mean_BD, overall_DM, bias_1M), g("Squeeze", most_B1M, [1]))

        def back(d_BM: str) -> str:
            d_B1M = g("Unsqueeze", d_BM, [1])
            is_most_BTM = g("Cast", g("Equal", each_BTM, most_B1M), to=FLOAT)
            peak_NM = self._unpadded(g("Mul", is_most_BTM, d_B1M))
            overall_NM = self._unpadded(g("Mul", share_BT1, d_B1M))
            both = (g("Gemm", x_ND, each, transA=1) for each in (overall_NM, peak_NM))
            self.head_gradient = g("Concat", *both, g("ReduceSum", d_BM, [0]), axis=0)
            return g(
                "Gemm", peak_NM, peak_DM, g("Gemm", overall_NM, overall_DM, transB=1), transB=1
            )

        return logits_BM, back

    def _linear(self, linear: Linear, x: str, is_lowest: bool = False) -> tuple[str, Back]:
        g, (down, up) = self.g, self.parts[linear]
        low = g("MatMul", x, down)

        def back(dy: str) -> str:
            d_low = g("Gemm", dy, up, transB=1)
            self.gradients[linear] = g("Gemm", x, d_low, transA=1), g("Gemm", low, dy, transA=1)
            if is_lowest:  # Nothing below it is fitted.
                return ""
            return g("Gemm", d_low, down, g("MatMul", dy, g.weight_of(linear)), transB=1)

        return g("Gemm", low, up, g.linear(linear, x)), back

    def _attention(self, qkv: str) -> tuple[str, Back]:
        g, scale = self.g, HEAD_WIDTH**-0.5

        def apart(x_ND: str) -> str:
            shaped = g("Reshape", g("Gather", x_ND, "slots"), [0, 0, -1, HEAD_WIDTH])
            return g("Transpose", shaped, perm=[0, 2, 1, 3])

        def together(x: str) -> str:
            return self._unpadded(g("Transpose", x, perm=[0, 2, 1, 3]))

        def turned(x: str) -> str:
            return g("Transpose", x, perm=[0, 1, 3, 2])

        q, k, v = map(apart, g.many(3, "Split", qkv, axis=1))
        scores = g("Mul", g("MatMul", q, turned(k)), scale)
        shares = g("Softmax", g("Add", scores, g("Unsqueeze", self._padding_BT, [1, 2])), axis=-1)

        def back(dy: str) -> str:
            d_heads = g("Mul", apart(dy), g("Unsqueeze", self._real_BT1, [1]))
            weighted = g("Mul", g("MatMul", d_heads, turned(v)), shares)
            rest = g("Mul", shares, g("ReduceSum", weighted, [-1]))
            d_scores = g("Mul", g("Sub", weighted, rest), scale)
            dq, dk = g("MatMul", d_scores, k), g("MatMul", turned(d_scores), q)
            return g(
                "Concat", *map(together, (dq, dk, g("MatMul", turned(shares), d_heads))), axis=1
            )

        return together(g("MatMul", shares, v)), back

    def _norm(self, norm: nn.LayerNorm, x: str) -> tuple[str, Back]:
        g = self.g
        plain, _, inverse = g.many(3, "LayerNormalization", x, torch.ones(WIDTH), epsilon=EPSILON)

        def back(dy: str) -> str:
            d_plain = g("Mul", dy, norm.weight)
            along = g("Mul", plain, g("ReduceMean", g("Mul", d_plain, plain), axes=[1]))
            centred = g("Sub", d_plain, g("ReduceMean", d_plain, axes=[1]))
            return g("Mul", g("Sub", centred, along), inverse)

        return g("Add", g("Mul", plain, norm.weight), norm.bias), back

    def _gelu(self, x: str) -> tuple[str, Back]:
        g = self.g
        below = g("Mul", g("Add", g("Erf", g("Mul", x, 0.5**0.5)), 1.0), 0.5)

        def back(dy: str) -> str:
            bell = g("Mul", g("Exp", g("Mul", g("Mul", x, x), -0.5)), (2 * math.pi) ** -0.5)
            return g("Mul", dy, g("Add", below, g("Mul", x, bell)))

        return g("Mul", x, below), back

    def _unpadded(self, x_BT: str) -> str:
        return self.g("Gather", self.g("Flatten", x_BT, axis=2), "places")


def _adam(g: Graph, state: str, gradient: str, rate: str) -> str:
    weights, mean, square = g.many(3, "Split", state)
    mean = g("Add", g("Mul", mean, BETAS[0]), g("Mul", gradient, 1 - BETAS[0]))
    square = g(
        "Add", g("Mul", square, BETAS[1]), g("Mul", g("Mul", gradient, gradient), 1 - BETAS[1])
    )
    change = g("Div", g("Mul", mean, rate), g("Add", g("Sqrt", square), 1e-7))
    return g("Concat", g("Sub", weights, change), mean, square, axis=0)

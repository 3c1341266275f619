"""The trained network as int8 ONNX graphs, in ONNX Runtime's fused operators.

They take passages of one length, so they have no mask. Their int8 scales are fixed here, not taken
from each batch, so a passage's logits do not depend on the others.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from policylab.meaning import files
from policylab.meaning.adapter import ADAPTER_SIZE, HEAD_SIZE, SHARED_LAYERS, WIDTH
from policylab.meaning.passages import Passage
from policylab.meaning.training.examples import OUTPUTS
from policylab.meaning.training.graph import FLOAT, INT, Graph, Ranges, quantised
from policylab.meaning.training.network import HEAD_WIDTH, Layer, Linear, Network, pack
from policylab.meaning.training.step_graph import adapter_parts, head_parts, step_graph

POSITIONS = 128
TOKENS = (INT, ("passages", "tokens"))


@torch.no_grad()
def export(network: Network, samples: Sequence[Passage]) -> dict[str, bytes]:
    """Each graph, by its file's name. `samples` show how large each activation grows."""
    ranges, top = ranges_of(network.eval(), samples), network.blocks[SHARED_LAYERS:]
    return {
        files.NETWORK: _reader(Graph(ranges), network),
        files.OWN: _own(Graph(ranges), top),
        files.STEP: step_graph(Graph(ranges), top),
    }


def _reader(g: Graph, network: Network) -> bytes:
    """The catalogue's logits, what the shared layers make of each token, and its word's vector."""
    rows, scales = quantised(network.words)
    words = g("Cast", g("Gather", rows, "ids"), to=FLOAT)
    words = g("Mul", words, g("Gather", scales[:, None], "ids"))
    states = states_of(g, network, words)
    parts = network.overall.weight, network.peak.weight, network.overall.bias
    head = (part[: len(OUTPUTS)].t() for part in parts)
    outputs = {"logits": _pooled(g, states[-1], *head), "shared": states[SHARED_LAYERS]}
    return g.model({"ids": TOKENS, "context": TOKENS}, outputs | {"words": words})


def states_of(g: Graph, network: Network, words: str) -> list[str]:
    """Before the first layer, and after each."""
    placed = g("Slice", network.positions[:POSITIONS], [0], g("Shape", "context", start=1), [0])
    x = g("Add", g("Add", words, placed), g("Gather", network.sides, "context"))
    states = [g.norm(network.embedded, x)]
    for layer in network.blocks:
        states.append(_layer(g, layer, states[-1], g.linear))
    return states


def _own(g: Graph, layers: Sequence[Layer]) -> bytes:
    """The logits of a policy's own meanings: the top layers again, with its adapter and its head."""
    parts, x = adapter_parts(g, "adapter", layers), "hidden"

    def adapted(linear: Linear, x: str) -> str:
        down, up = parts[linear]
        return g("Add", g.linear(linear, x), g("MatMul", g("MatMul", x, down), up))

    for layer in layers:
        x = _layer(g, layer, x, adapted)
    inputs = {
        "hidden": (FLOAT, ("passages", "tokens", WIDTH)),
        "context": TOKENS,
        "adapter": (FLOAT, (ADAPTER_SIZE,)),
        "head": (FLOAT, (HEAD_SIZE, "meanings")),
    }
    return g.model(inputs, {"logits": _pooled(g, x, *head_parts(g, "head"))})


def _layer(g: Graph, layer: Layer, x: str, linear: Callable[[Linear, str], str]) -> str:
    qkv = g.many(3, "Split", linear(layer.qkv, x), axis=2)
    heads = g("MultiHeadAttention", *qkv, num_heads=WIDTH // HEAD_WIDTH)
    x = g.norm(layer.attended, g("Add", linear(layer.out, heads), x))
    return g.norm(layer.fed, g("Add", linear(layer.down, g("Gelu", linear(layer.up, x))), x))


def _pooled(g: Graph, x: str, overall: object, peak: object, bias: object) -> str:
    before = g("Unsqueeze", g("Cast", "context", to=FLOAT), [2])
    own = g("Sub", 1.0, before)
    mean = g(
        "Div",
        g("ReduceSum", g("Mul", x, own), [1], keepdims=0),
        g("ReduceSum", own, [1], keepdims=0),
    )
    each = g("Sub", g("MatMul", x, peak), g("Mul", before, 1e4))
    return g(
        "Add",
        g("Add", g("MatMul", mean, overall), bias),
        g("ReduceMax", each, axes=[1], keepdims=0),
    )


def ranges_of(network: Network, samples: Sequence[Passage]) -> Ranges:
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

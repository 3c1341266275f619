"""The encoder in PyTorch: BERT, with several passages to a row so that little is padding.

Shapes: R rows, T tokens, D width, P passages, L labels.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from policylab.meaning.passages import Passage

HEAD_WIDTH, EPSILON = 32, 1e-12
ROW = 64  # Tokens, unless a passage is longer.


@dataclass(frozen=True)
class Packed:
    ids_RT: Tensor
    positions_RT: Tensor
    context_RT: Tensor
    passage_RT: Tensor  # Whose token it is; `count` in the padding.
    count: int

    def to(self, device: str) -> "Packed":
        tensors = self.ids_RT, self.positions_RT, self.context_RT, self.passage_RT
        ids_RT, positions_RT, context_RT, passage_RT = (each.to(device) for each in tensors)
        return Packed(ids_RT, positions_RT, context_RT, passage_RT, self.count)


def pack(passages: Sequence[Passage]) -> Packed:
    """First fit, longest first."""
    width = max(ROW, *(len(passage.ids) for passage in passages))
    rows: list[list[tuple[int, int, int, int]]] = []
    for index, (ids, context) in sorted(enumerate(passages), key=lambda each: -len(each[1].ids)):
        row = next((row for row in rows if len(row) + len(ids) <= width), None)
        if row is None:
            rows.append(row := [])
        row += [(token, at, int(0 < at <= context), index) for at, token in enumerate(ids)]
    padded = [row + [(0, 0, 0, len(passages))] * (width - len(row)) for row in rows]
    ids_RT, positions_RT, context_RT, passage_RT = torch.tensor(padded).unbind(-1)
    return Packed(ids_RT, positions_RT, context_RT, passage_RT, len(passages))


class Linear(nn.Linear):
    """In training, its products are in bfloat16 where the hardware has that, which halves their time."""

    def forward(self, input: Tensor) -> Tensor:
        is_quick = input.is_cuda or torch.cpu._is_avx512_bf16_supported()
        with torch.autocast(input.device.type, torch.bfloat16, enabled=self.training and is_quick):
            return super().forward(input).float()


class Layer(nn.Module):
    def __init__(self, weights: Mapping[str, Tensor], name: str) -> None:
        super().__init__()
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        self.qkv = _linear(weights, *parts)
        self.out = _linear(weights, f"{name}.attention.output.dense")
        self.attended = _norm(weights, f"{name}.attention.output.LayerNorm")
        self.up = _linear(weights, f"{name}.intermediate.dense")
        self.down = _linear(weights, f"{name}.output.dense")
        self.fed = _norm(weights, f"{name}.output.LayerNorm")

    def forward(self, x_RTD: Tensor, sees_R1TT: Tensor) -> Tensor:
        q, k, v = self.qkv(x_RTD).unflatten(-1, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        heads = functional.scaled_dot_product_attention(q, k, v, sees_R1TT)
        x_RTD = self.attended(x_RTD + self.out(heads.transpose(1, 2).flatten(2)))
        fed: Tensor = self.fed(x_RTD + self.down(functional.gelu(self.up(x_RTD))))
        return fed


class Network(nn.Module):
    """A logit is what the whole sentence says on average, plus what its most telling token says.

    The second part is why a breach is not diluted by the innocent words around it.
    """

    def __init__(self, weights: Mapping[str, Tensor], outputs: int) -> None:
        super().__init__()
        # Words and positions stay as pretrained: most words are in no training sentence.
        self.words = nn.Buffer(weights["embeddings.word_embeddings.weight"])
        self.positions = nn.Buffer(weights["embeddings.position_embeddings.weight"])
        self.sides = nn.Parameter(weights["embeddings.token_type_embeddings.weight"].clone())
        self.embedded = _norm(weights, "embeddings.LayerNorm")
        depth = sum(name.endswith("intermediate.dense.bias") for name in weights)
        self.layers = nn.ModuleList(Layer(weights, f"encoder.layer.{n}") for n in range(depth))
        self.overall = nn.Linear(self.words.shape[1], outputs)
        self.peak = nn.Linear(self.words.shape[1], outputs, bias=False)
        nn.init.constant_(self.overall.bias, -4.0)

    @property
    def blocks(self) -> list[Layer]:
        return [layer for layer in self.layers if isinstance(layer, Layer)]

    def encode(self, batch: Packed) -> Tensor:
        placed = self.words[batch.ids_RT] + self.positions[batch.positions_RT]
        sided = placed + functional.embedding(batch.context_RT, self.sides)
        x_RTD: Tensor = self.embedded(sided)
        sees_R1TT = batch.passage_RT[:, None, :, None] == batch.passage_RT[:, None, None, :]
        for layer in self.layers:
            x_RTD = layer(x_RTD, sees_R1TT)
        return x_RTD

    def forward(self, batch: Packed) -> Tensor:
        x_RTD = self.encode(batch)
        whose = batch.passage_RT.masked_fill(batch.context_RT == 1, batch.count).flatten()

        def pooled(each_RTL: Tensor, how: str) -> Tensor:
            each = each_RTL.flatten(0, 1)
            empty = each.new_zeros(batch.count + 1, each.shape[1])
            places = whose[:, None].expand_as(each)
            return empty.scatter_reduce(0, places, each, how, include_self=False)[:-1]

        return pooled(self.overall(x_RTD), "mean") + pooled(self.peak(x_RTD), "amax")


def _linear(weights: Mapping[str, Tensor], *names: str) -> Linear:
    state = {
        part: torch.cat([weights[f"{n}.{part}"] for n in names]) for part in ("weight", "bias")
    }
    linear = Linear(state["weight"].shape[1], state["weight"].shape[0])
    linear.load_state_dict(state)
    return linear


def _norm(weights: Mapping[str, Tensor], name: str) -> nn.LayerNorm:
    norm = nn.LayerNorm(len(weights[f"{name}.bias"]), EPSILON)
    norm.load_state_dict({part: weights[f"{name}.{part}"] for part in ("weight", "bias")})
    return norm

"""The transformer in PyTorch, for pretraining. engine/model.py is the same model in numpy."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from policylab.engine.checkpoint import HEAD_WIDTH, Array, Base
from policylab.engine.vocabulary import Vocabulary

LAYERS, WIDTH, HIDDEN, CONTEXT = 3, 80, 288, 176
RAMPS = 15


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH, bias=False)
        self.mix = nn.Linear(WIDTH, WIDTH, bias=False)
        self.expand = nn.Linear(WIDTH, HIDDEN, bias=False)
        self.shrink = nn.Linear(HIDDEN, WIDTH, bias=False)

    def forward(self, x_BTD: Tensor) -> Tensor:
        heads = self.qkv(normalise(x_BTD)).unflatten(-1, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        queries, keys, values = heads.unbind()
        attended = functional.scaled_dot_product_attention(queries, keys, values, is_causal=True)
        x_BTD = x_BTD + self.mix(attended.transpose(1, 2).flatten(2))
        y_BTD: Tensor = x_BTD + self.shrink(self.expand(normalise(x_BTD)).relu())
        return y_BTD


class Network(nn.Module):
    """A number's embedding is a learned mix of evenly spaced ramps, so that 29 is near 30.

    Nothing marks a threshold. Only a number that replies also write gets a vector of its own.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        values = torch.tensor([float(t) if t.isdecimal() else -1.0 for t in vocabulary.tokens])
        is_number = values >= 0
        writable = torch.arange(len(values)) < vocabulary.writable
        along = values / values.max().clamp(min=1) * RAMPS
        ramps = torch.tanh(along[:, None] - torch.arange(RAMPS) - 0.5)
        self.ramps = ramps * is_number[:, None]
        self.has_own = (writable | ~is_number)[:, None]
        self.own = nn.Parameter(torch.randn(len(values), WIDTH) * 0.1)
        self.ramp_mix = nn.Parameter(torch.randn(RAMPS, WIDTH) * 0.04)
        self.positions = nn.Parameter(torch.randn(CONTEXT, WIDTH) * 0.03)
        self.blocks = nn.ModuleList(Block() for _ in range(LAYERS))

    def embedding(self) -> Tensor:
        return self.own * self.has_own + self.ramps @ self.ramp_mix

    def forward(self, tokens_BT: Tensor, wanted_BT: Tensor) -> tuple[Tensor, Tensor]:
        """The logits at the wanted positions, and the last state at all of them."""
        embedding = self.embedding()
        x_BTD = functional.embedding(tokens_BT, embedding) + self.positions[: tokens_BT.shape[1]]
        for block in self.blocks:
            x_BTD = block(x_BTD)
        state_BTD = normalise(x_BTD)
        return state_BTD[wanted_BT] @ embedding[: self.vocabulary.writable].T, state_BTD

    def to_base(self, fact_channels: int) -> Base:
        blocks = [[_array(matrix.T) for matrix in block.parameters()] for block in self.blocks]
        embedding, positions = _array(self.embedding()), _array(self.positions)
        return Base(self.vocabulary, embedding, positions, blocks, fact_channels)


def normalise(x: Tensor) -> Tensor:
    return functional.layer_norm(x, (WIDTH,))


def _array(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().numpy()

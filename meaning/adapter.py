"""What is fitted to a policy's own meanings: a low-rank change to the top two layers, and a head."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from random import Random

from policylab.meaning.tensors import Tensor

WIDTH, INNER, RANK = 384, 1536, 16
SHARED_LAYERS = 4  # Of six. They are run once for the catalogue's meanings and for one's own.
# The inputs and outputs of each product that is adapted.
PRODUCTS = ((WIDTH, 3 * WIDTH), (WIDTH, WIDTH), (WIDTH, INNER), (INNER, WIDTH)) * 2
ADAPTER_SIZE = RANK * sum(map(sum, PRODUCTS))
HEAD_SIZE = 2 * WIDTH + 1
BETAS = (0.9, 0.99)


@dataclass(frozen=True, eq=False)
class Adapter:
    """`accuracy` has each meaning in the head's order, with how often it told those of its sentences
    that were kept back from it, as the mean of the two lists' shares.
    """

    weights: Tensor
    head: Tensor
    accuracy: Mapping[str, float]

    def as_bytes(self) -> bytes:
        return json.dumps(self.accuracy).encode() + b"\n" + self.weights.data + self.head.data

    @classmethod
    def from_bytes(cls, data: bytes) -> "Adapter | None":
        """None if it is not whole. It is only ever a cache, so it is then fitted again."""
        line, _, values = data.partition(b"\n")
        try:
            accuracy = dict(json.loads(line))
        except (ValueError, TypeError):
            return None
        if len(values) != 4 * (ADAPTER_SIZE + HEAD_SIZE * len(accuracy)):
            return None
        weights, head = values[: 4 * ADAPTER_SIZE], values[4 * ADAPTER_SIZE :]
        return cls(
            Tensor("float32", (ADAPTER_SIZE,), weights),
            Tensor("float32", (HEAD_SIZE, len(accuracy)), head),
            accuracy,
        )


def first_weights(random: Random) -> Iterator[float]:
    """Each product's second matrix is zero, so a new adapter changes nothing."""
    for inputs, outputs in PRODUCTS:
        size = inputs**-0.5
        yield from (size * (2 * random.random() - 1) for _ in range(inputs * RANK))
        yield from [0.0] * (RANK * outputs)

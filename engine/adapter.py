"""What training changes: a low-rank correction (LoRA) to each matrix, and an output bias."""

from collections.abc import Sequence
from random import Random

import numpy as np

from policylab.engine.checkpoint import Array, Base


class Adapter:
    """A frozen matrix W acts as W + down @ up. A gradient has this shape too.

    The parts are views of one vector, `values`, which is all that the optimiser sees.
    """

    def __init__(self, shapes: Sequence[tuple[int, int]], rank: int) -> None:
        self.shapes, self.rank = shapes, rank
        sizes = [size * rank for shape in shapes for size in shape]
        self.values: Array = np.zeros(sum(sizes) + shapes[-1][1], np.float32)
        *parts, self.bias = np.split(self.values, np.cumsum(sizes))
        self.down = [part.reshape(-1, rank) for part in parts[0::2]]
        self.up = [part.reshape(rank, -1) for part in parts[1::2]]

    def zeros(self) -> "Adapter":
        return Adapter(self.shapes, self.rank)

    def copy(self) -> "Adapter":
        twin = self.zeros()
        twin.values[:] = self.values
        return twin


def new_adapter(base: Base, rank: int, random: Random) -> Adapter:
    """`up` and the bias start at zero, so a new adapter changes nothing."""
    adapter = Adapter([(m.shape[0], m.shape[1]) for m in base.matrices], rank)
    for down in adapter.down:
        down[:] = (2 * uniform(random, down.shape) - 1) / np.sqrt(len(down))
    return adapter


def uniform(random: Random, shape: tuple[int, ...]) -> Array:
    """Numbers in [0, 1). Doing without numpy.random keeps it out of the tab's download."""
    bits = np.frombuffer(random.randbytes(4 * int(np.prod(shape))), "<u4") >> 8
    return np.array(bits / 2**24, np.float32).reshape(shape)

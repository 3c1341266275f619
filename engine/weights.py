"""What pretraining changes: every weight of a base. Its gradient has this shape too."""

import numpy as np

from policylab.engine.checkpoint import Array, Base


class Weights:
    """Zeros, in parts that are views of one vector. The output layer is the last of `matrices`."""

    def __init__(self, base: Base) -> None:
        shapes = [array.shape for array in (*base.matrices, base.positions, base.embedding)]
        sizes = [rows * columns for rows, columns in shapes]
        self.values: Array = np.zeros(sum(sizes), np.float32)
        parts = np.split(self.values, np.cumsum(sizes)[:-1])
        *self.matrices, self.positions, self.embedding = map(np.reshape, parts, shapes)

"""The Muon optimiser: momentum, made nearly orthogonal, so that every direction learns alike.

It reaches a fluent base in a fraction of Adam's steps, but is for hidden matrices only.
"""

from collections.abc import Callable, Sequence

import numpy as np

from policylab.engine.checkpoint import Array

Product = Callable[[Array, Array], Array]

MOMENTUM, WEIGHT_DECAY = 0.9, 0.1
ITERATIONS = 5
_A, _B, _C = 3.4445, -4.775, 2.0315  # This polynomial draws every singular value toward 1.


class Muon:
    def __init__(self, matrices: Sequence[Array], product: Product) -> None:
        self.matrices, self.product = matrices, product
        self.sums = [np.zeros_like(matrix) for matrix in matrices]

    def step(self, gradients: Sequence[Array], learning_rate: float) -> None:
        for matrix_IO, sum_IO, d_IO in zip(self.matrices, self.sums, gradients, strict=True):
            sum_IO *= MOMENTUM
            sum_IO += d_IO
            update_IO = orthogonal(d_IO + MOMENTUM * sum_IO, self.product)
            inputs, outputs = matrix_IO.shape
            matrix_IO *= 1 - learning_rate * WEIGHT_DECAY
            matrix_IO -= learning_rate * max(1.0, outputs / inputs) ** 0.5 * update_IO


def orthogonal(x: Array, product: Product) -> Array:
    """Newton and Schulz's iteration, on the smaller side."""
    if len(x) > x.shape[1]:
        return orthogonal(np.ascontiguousarray(x.T), product).T
    x = x / max(float(np.sqrt((x * x).sum())), 1e-7)
    for _ in range(ITERATIONS):
        gram = product(x, x.T)
        polynomial = product(gram, _plus_identity(_C * gram, _B))
        x = product(_plus_identity(polynomial, _A), x)
    return x


def _plus_identity(square: Array, times: float) -> Array:
    square.flat[:: len(square) + 1] += times
    return square

"""The Adam optimiser, over one vector of weights."""

from dataclasses import dataclass

import numpy as np

from policylab.engine.checkpoint import Array


@dataclass(frozen=True)
class AdamParams:
    learning_rate: float
    beta1: float = 0.9
    beta2: float = 0.99
    eps: float = 1e-8
    grad_clip_norm: float = 1.0


class Adam:
    """`rates` gives each weight its own multiple of the learning rate."""

    def __init__(self, rates: Array) -> None:
        self.rates = rates
        self.mean, self.square = np.zeros_like(rates), np.zeros_like(rates)
        self.steps = 0

    def step(self, weights: Array, gradient: Array, params: AdamParams) -> None:
        norm = float(np.sqrt((gradient * gradient).sum()))
        if 0 < params.grad_clip_norm < norm:
            gradient = gradient * (params.grad_clip_norm / norm)
        self.steps += 1
        self.mean += (1 - params.beta1) * (gradient - self.mean)
        self.square += (1 - params.beta2) * (gradient * gradient - self.square)
        mean = self.mean / (1 - params.beta1**self.steps)
        square = self.square / (1 - params.beta2**self.steps)
        weights -= params.learning_rate * self.rates * mean / (np.sqrt(square) + params.eps)

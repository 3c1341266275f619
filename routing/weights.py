"""The neuron's weights. They name their features, so that stored ones cannot pass for others."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from policylab.routing.model import FEATURES
from policylab.scorer.errors import InputError

SHIPPED = Path(__file__).with_name("weights.json")


@dataclass(frozen=True)
class Weights:
    features: tuple[str, ...]
    weights: tuple[float, ...]

    def __post_init__(self) -> None:
        if self.features != FEATURES or len(self.weights) != len(FEATURES):
            raise InputError("its weights are for other features than this lesson's six.")


UNTRAINED = Weights(FEATURES, (0.0,) * len(FEATURES))


@cache
def shipped_weights() -> Weights:
    stored = json.loads(SHIPPED.read_bytes())
    return Weights(tuple(stored["features"]), tuple(stored["weights"]))

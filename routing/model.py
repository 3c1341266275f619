"""The evidence in a message, the reference rules, and the one neuron that imitates them.

Shapes: A actions (the five routes), F features, N messages.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from policylab.routing.vocabulary import CONFLICT, REVIEW, ROUTES, TEAMS, Match, Vocabulary

Array = NDArray[np.float64]

FEATURES = (
    "supported route words",
    "multiple supported routes",
    "route has no evidence",
    "review needed",
    "review of a single supported route",
    "instruction conflict",
)


@dataclass(frozen=True)
class Evidence:
    """All that the rules and the neuron get to see. `supported` counts the words for each route."""

    matches: tuple[Sequence[Match], Sequence[Match]]  # In the message, and in its context.
    supported: Counter[str]
    conflict: bool

    @property
    def only_team(self) -> str | None:
        routes = list(self.supported)
        return routes[0] if len(routes) == 1 and routes[0] in TEAMS else None


def weigh(vocabulary: Vocabulary, message: str, context: str = "") -> Evidence:
    """Any word supports its route. Hints do when they lead, or when several rival the words."""
    found = vocabulary.find(message), vocabulary.find(context)
    matches = [*found[0], *found[1]]
    words = Counter(m.means for m in matches if not m.hint and m.means != CONFLICT)
    hints = Counter(m.means for m in matches if m.hint)
    enough = max(hints.values(), default=0)
    if words:
        enough = max(2, sum(words[route] + hints[route] for route in words))
    hinted = Counter({route: count for route, count in hints.items() if count >= enough})
    return Evidence(found, words | hinted, any(m.means == CONFLICT for m in matches))


def reference_scores(evidence: Evidence) -> Array:
    """The explicit rules. A needless review is slow, but far better than the wrong team."""
    plain = evidence.only_team is not None and not evidence.conflict
    scores = []
    for team in TEAMS:
        if evidence.conflict or team not in evidence.supported:
            scores.append(-1.0)
        else:
            scores.append(1.0 if plain else -0.25)
    return np.array([*scores, 0.25 if plain else 1.0])


def features(evidence: Evidence) -> Array:
    """Each is 0 or 1. A count of words would let a wordy request drown a second one."""
    supported, conflict = evidence.supported, evidence.conflict
    single = evidence.only_team is not None and not conflict
    rows = [
        [team in supported, len(supported) > 1, team not in supported, 0, 0, conflict]
        for team in TEAMS
    ]
    return np.array([*rows, [0, 0, 0, not single, single, 0]], float)


def best(scores_A: Array) -> str:
    """A tie goes to a person, and so the untrained neuron sends everything there."""
    top = np.flatnonzero(scores_A >= scores_A.max() - 1e-12)
    return ROUTES[top[0]] if len(top) == 1 else REVIEW


class Routing:
    """Where the neuron sends a message, and why."""

    def __init__(self, evidence: Evidence, weights_F: Sequence[float]) -> None:
        self.evidence, self.weights_F, self.features_AF = evidence, weights_F, features(evidence)
        self.scores_A = self.features_AF @ np.array(weights_F)
        self.route = best(self.scores_A)


def ridge(features_NF: Array, targets_N: Array, strength: float) -> Array:
    """The weights that minimise squared error plus `strength` times their own squares."""
    gram_FF = features_NF.T @ features_NF + strength * np.eye(features_NF.shape[1])
    return np.asarray(np.linalg.solve(gram_FF, features_NF.T @ targets_N), float)

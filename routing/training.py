"""Train, freeze, compare. Fitting, choosing and the final check each have seeds of their own."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from policylab.experiment import gate
from policylab.experiment.comparison import Arm
from policylab.experiment.goals import Goal, Goals, Metric
from policylab.routing.model import FEATURES, Array, best, features, reference_scores, ridge, weigh
from policylab.routing.vocabulary import REVIEW, ROUTES, Vocabulary
from policylab.routing.weights import UNTRAINED, Weights
from policylab.routing.world import MESSAGES, RIGHT, WRONG_TEAM, Message, draw_round, result_of
from policylab.scorer.errors import InputError

STRENGTHS = (0.1, 100.0)
NEAR_BEST = 0.1
IMITATES = Goal(Metric("agreement", "", share=True), "at least", 0.8)
SECONDS, ATTEMPTS = 25, 2  # For each round.
PLAYABLE_SEEDS = 1_000_000  # Training's seeds lie above these.
# Every attempt is judged on the same rounds, or trying again would find an easy set in the end.
FINAL_SEEDS = range(PLAYABLE_SEEDS + 176, PLAYABLE_SEEDS + 200)
# The metric that decides between the strengths, and which way is better.
PRIORITIES = {"score": ("score", 1), "success": ("success", 1), "efficiency": ("steps", -1)}


class Rounds:
    """Some rounds, as the neuron and the rules see them."""

    def __init__(self, vocabulary: Vocabulary, seeds: range, deadline: float = np.inf) -> None:
        self.messages, evidence = list[Message](), []
        for seed in seeds:
            if time.monotonic() > deadline:
                raise InputError(f"Training used its {SECONDS} seconds, and was stopped.")
            self.messages += (drawn := draw_round(seed))
            evidence += [weigh(vocabulary, message.text, message.context) for message in drawn]
        self.features_NAF = np.array([features(each) for each in evidence])
        self.reference_NA = np.array([reference_scores(each) for each in evidence])

    def routes(self, weights_F: Sequence[float] | None) -> list[str]:
        """With no weights, those of the reference rules."""
        return list(map(best, self._scores_NA(weights_F)))

    def _scores_NA(self, weights_F: Sequence[float] | None) -> Array:
        return self.reference_NA if weights_F is None else self.features_NAF @ np.array(weights_F)

    def measure(self, name: str, weights_F: Sequence[float] | None) -> Arm:
        """The arm's scores are the rounds' points."""
        routes = self.routes(weights_F)
        count = len(self.messages)
        results = [result_of(*pair) for pair in zip(self.messages, routes, strict=True)]
        points = np.reshape([result.points for result in results], (-1, MESSAGES)).sum(1)
        chosen_N = self.reference_NA[np.arange(count), [ROUTES.index(route) for route in routes]]
        metrics = {
            "success": results.count(RIGHT) / count,
            "score": float(points.mean()),
            "steps": sum(result.steps for result in results),
            "agreement": float((chosen_N >= self.reference_NA.max(1) - NEAR_BEST).mean()),
            "wrong team": results.count(WRONG_TEAM) / count,
            "reviews": routes.count(REVIEW) / count,
            "error": float(((self._scores_NA(weights_F) - self.reference_NA) ** 2).mean()),
        }
        return Arm(
            name, points.tolist(), metrics, span=MESSAGES * (RIGHT.points - WRONG_TEAM.points)
        )


@dataclass(frozen=True)
class Candidate(Weights):
    """`tried` has each strength, with its score, steps and error on the validation seeds."""

    strength: float
    tried: tuple[tuple[float, float, float, float], ...]


def train(
    vocabulary: Vocabulary, attempt: int, priority: str | None = None, deadline: float = np.inf
) -> Candidate:
    """It imitates the reference's scores, and never looks at the final seeds."""
    first = PLAYABLE_SEEDS + 100 * attempt
    fitting = Rounds(vocabulary, range(first, first + 64), deadline)
    inputs_NF = fitting.features_NAF.reshape(-1, len(FEATURES))
    fitted = {s: ridge(inputs_NF, fitting.reference_NA.ravel(), s).tolist() for s in STRENGTHS}
    validation = Rounds(vocabulary, range(first + 64, first + 76), deadline)
    tried = {strength: validation.measure("", w).metrics for strength, w in fitted.items()}
    metric, sign = PRIORITIES[priority or "score"]
    chosen = max(tried, key=lambda s: (sign * tried[s][metric], -tried[s]["error"]))
    figures = tuple((s, each["score"], each["steps"], each["error"]) for s, each in tried.items())
    return Candidate(FEATURES, tuple(fitted[chosen]), chosen, figures)


def rivals(final: Rounds, active: Sequence[float]) -> list[Arm]:
    baseline = final.measure("the untrained baseline", UNTRAINED.weights)
    return [baseline, final.measure("the active weights", active)] if any(active) else [baseline]


def check(
    weights: Sequence[float], final: Rounds, active: Sequence[float], goals: Goals
) -> list[gate.Condition]:
    """The gate. The active weights are checked afresh, on the same seeds as the candidate."""
    if not (sound := gate.sound_weights(weights, len(FEATURES))).met:
        return [sound]
    candidate, goals = final.measure("the candidate", weights), Goals([IMITATES, *goals.limits])
    return [sound, *gate.conditions(candidate, rivals(final, active), goals)]

"""What a candidate has to pass before it may replace the model in use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from policylab.experiment.comparison import Arm, compare
from policylab.experiment.goals import Goals, places_for
from policylab.scorer.errors import InputError


@dataclass(frozen=True)
class Condition:
    says: str
    found: str
    met: bool


def sound_weights(weights: ArrayLike, size: int) -> Condition:
    """`size` is what the model takes. It has to come from the model, never from these weights."""
    values = np.asarray(weights, float)
    broken = int((~np.isfinite(values)).sum())
    found = f"{values.size:,} weights" + (f", {broken:,} of them not finite" if broken else "")
    if not (fits := values.shape == (size,)):
        found += f", where the model takes a row of {size:,}"
    return Condition("weights finite and compatible", found, fits and not broken)


def conditions(candidate: Arm, rivals: Sequence[Arm], goals: Goals) -> list[Condition]:
    """Each goal, and a mean score that is no lower than any rival's on the same cases."""
    found = []
    for goal in goals.limits:
        value = candidate.metrics.get(goal.metric.name)
        measured = "not measured" if value is None else goal.spell(value)
        found.append(Condition(str(goal), measured, goal.is_met(candidate.metrics)))
    for rival in rivals:
        paired = compare(candidate, rival)
        lead = f"{_signed(paired.lead)} ({_signed(paired.low)} to {_signed(paired.high)})"
        found.append(Condition(f"no worse than {rival.name}", lead, paired.lead >= 0))
    return found


def _signed(value: float) -> str:
    """A small loss does not read as a tie."""
    return f"{value:+z.{places_for(value, bool)}f}"


def require(gate: Sequence[Condition]) -> None:
    if failed := [condition.says for condition in gate if not condition.met]:
        raise InputError(f"The candidate was not activated. It does not meet: {'; '.join(failed)}.")

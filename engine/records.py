"""What a step and an evaluation hand back. Nothing in the engine prints or draws."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from policylab.engine.client import Judged, Sample
from policylab.scorer.cases import Case
from policylab.scorer.policy import Score


@dataclass(frozen=True)
class Group:
    """Several replies to one case. `rewards` are as trained on, and `scores` by the whole policy."""

    case: Case
    prompt: Sequence[int]
    samples: Sequence[Sample]
    scores: Sequence[Score]
    rewards: Sequence[float]
    advantages: Sequence[float]


@dataclass(frozen=True)
class StepRecord:
    groups: Sequence[Group]
    judged: Sequence[Judged]

    @property
    def scores(self) -> list[Score]:
        return [score for group in self.groups for score in group.scores]

    @property
    def reward(self) -> float:
        rewards = [reward for group in self.groups for reward in group.rewards]
        return sum(rewards) / len(rewards)

    @property
    def base_logprob(self) -> float:
        """How likely the base finds these replies, per word."""
        total = sum(float(judged.base_logprobs.sum()) for judged in self.judged)
        return total / max(sum(score.words for score in self.scores), 1)


def variety(replies: Iterable[str]) -> float:
    """The share of replies that differ from each other in more than their numbers."""
    plain = [re.sub(r"\d+", "", reply) for reply in replies]
    return len(set(plain)) / len(plain)

"""What a step and an evaluation hand back. Nothing in the engine prints or draws."""

from collections.abc import Sequence
from dataclasses import dataclass

from policylab.engine.client import Likelihoods, Sample
from policylab.scorer.cases import Case
from policylab.scorer.score import Score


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
    likelihoods: Sequence[Likelihoods]

    @property
    def scores(self) -> list[Score]:
        return [score for group in self.groups for score in group.scores]

    @property
    def replies(self) -> list[tuple[Case, Score]]:
        return [(group.case, score) for group in self.groups for score in group.scores]

    @property
    def reward(self) -> float:
        rewards = [reward for group in self.groups for reward in group.rewards]
        return sum(rewards) / len(rewards)

    @property
    def base_logprob(self) -> float:
        """How likely the base finds these replies, per word."""
        total = sum(float(each.base_logprobs.sum()) for each in self.likelihoods)
        return total / max(sum(score.words for score in self.scores), 1)

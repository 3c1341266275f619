"""One step of reinforcement learning: sample, score, compare within each group, update.

This is GRPO with three things left out. Advantages are not divided by the group's deviation
(see advantages.py). Ratios are not clipped, because each batch is used for one update only. The
loss is summed over a reply's tokens, not averaged, so that long replies are not let off lightly.

Only the reward reaches the update. The model is never told what the right answer was.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from policylab.engine.adam import AdamParams
from policylab.engine.advantages import advantages
from policylab.engine.client import Datum, Likelihoods, Sample, TrainingClient
from policylab.engine.settings import Settings
from policylab.engine.vocabulary import Vocabulary
from policylab.scorer.cases import Case
from policylab.scorer.policy import Policy
from policylab.scorer.score import Score

BASE_PENALTY = 0.02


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
    """What a step hands back. Nothing in the engine prints or draws."""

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


def step(
    client: TrainingClient,
    policy: Policy,
    cases: Sequence[Case],
    settings: Settings,
    adam: AdamParams,
    random: Random,
) -> StepRecord:
    vocabulary = client.bench.base.vocabulary
    sampler = client.save_weights_and_get_sampling_client()
    prompts = [vocabulary.prompt(case) for case in cases]
    sampled = sampler.sample(prompts, settings.group_size, random, settings.temperature)
    scored = score(policy, vocabulary, cases, sampled)
    groups = [
        compare(policy, settings, *each)
        for each in zip(cases, prompts, sampled, scored, strict=True)
    ]
    penalty = BASE_PENALTY if settings.base_penalty else 0.0
    likelihoods = client.forward_backward(datums(groups), "importance_sampling", penalty)
    client.optim_step(adam)
    return StepRecord(groups, likelihoods)


def score(
    policy: Policy,
    vocabulary: Vocabulary,
    cases: Sequence[Case],
    sampled: Sequence[Sequence[Sample]],
) -> list[list[Score]]:
    """All in one call, so that the sentence reader is asked once a step."""
    replies = [vocabulary.decode(sample.tokens) for samples in sampled for sample in samples]
    each = [case for case, samples in zip(cases, sampled, strict=True) for _ in samples]
    scores = iter(policy.score_many(replies, each))
    return [[next(scores) for _ in samples] for samples in sampled]


def compare(
    policy: Policy,
    settings: Settings,
    case: Case,
    prompt: Sequence[int],
    samples: Sequence[Sample],
    scores: Sequence[Score],
) -> Group:
    rewards = [each.training_reward(settings.ignored_checks(policy)) for each in scores]
    pushes = advantages(rewards) if settings.baseline else rewards
    return Group(case, prompt, samples, scores, rewards, pushes)


def datums(groups: Sequence[Group]) -> list[Datum]:
    return [
        Datum(group.prompt, sample, advantage)
        for group in groups
        for sample, advantage in zip(group.samples, group.advantages, strict=True)
    ]

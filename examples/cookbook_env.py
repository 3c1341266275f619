"""A policy as an environment of tinker-cookbook, trained by the cookbook's own loop.

    pip install tinker-cookbook
    python examples/cookbook_env.py model=NAME renderer=NAME log_path=runs/first

On Tinker this costs money, and nothing here limits it. The kit's train.py has --max-cost.
For another server set TINKER_BASE_URL, and TINKER_API_KEY to the key of that server.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import chz
from tinker_cookbook.renderers import Message, Renderer, get_renderer, get_text_content
from tinker_cookbook.rl import train
from tinker_cookbook.rl.message_env import EnvFromMessageEnv, MessageEnv, MessageStepResult
from tinker_cookbook.rl.types import Env, EnvGroupBuilder, RLDataset, RLDatasetBuilder
from tinker_cookbook.tokenizer_utils import get_tokenizer

import policylab


@dataclass
class ReplyEnv(MessageEnv):
    """One case and one reply."""

    policy: policylab.Policy
    row: dict[str, Any]

    async def initial_observation(self) -> list[Message]:
        return list(self.row["prompt"])

    async def step(self, message: Message) -> MessageStepResult:
        reply = get_text_content(message)  # Without the model's reasoning.
        (reward,) = policylab.reward_function(self.policy)([reply], [self.row["case"]])
        return MessageStepResult(reward, True, [*self.row["prompt"], message])


@dataclass
class Group(EnvGroupBuilder):
    """Replies to one case, which are compared with each other. One that is cut off earns nothing."""

    env: ReplyEnv
    renderer: Renderer
    size: int

    async def make_envs(self) -> Sequence[Env]:
        return [
            EnvFromMessageEnv(
                self.renderer, self.env, failed_parse_reward=0, context_overflow_reward=0
            )
            for _ in range(self.size)
        ]


@dataclass
class Batches(RLDataset):
    groups: list[Group]
    size: int

    def get_batch(self, index: int) -> Sequence[EnvGroupBuilder]:
        return self.groups[index * self.size : (index + 1) * self.size]

    def __len__(self) -> int:
        return len(self.groups) // self.size


@chz.chz
class Run(RLDatasetBuilder):
    model: str
    renderer: str
    log_path: str
    policy: str = "larkfield-meaning"
    steps: int = 40
    groups: int = 16
    group_size: int = 8
    learning_rate: float = 4e-5
    max_tokens: int = 300

    async def __call__(self) -> tuple[RLDataset, None]:
        policy = policylab.load_policy(self.policy)
        renderer = get_renderer(self.renderer, get_tokenizer(self.model), model_name=self.model)
        rows = policylab.dataset(policy, self.steps * self.groups)
        groups = [Group(ReplyEnv(policy, row), renderer, self.group_size) for row in rows]
        return Batches(groups, self.groups), None


def main(run: Run) -> None:
    config = train.Config(
        dataset_builder=run,
        model_name=run.model,
        renderer_name=run.renderer,
        recipe_name="policylab",
        log_path=run.log_path,
        learning_rate=run.learning_rate,
        max_tokens=run.max_tokens,
        lora_rank=8,
    )
    asyncio.run(train.main(config))


if __name__ == "__main__":
    chz.nested_entrypoint(main)

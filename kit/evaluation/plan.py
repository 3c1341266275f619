"""All that an evaluation asks, worked out before the first request."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from policylab.kit.core.model import Messages
from policylab.kit.core.responses import Decoding
from policylab.kit.evaluation.arms import Arm
from policylab.kit.evaluation.thresholds.sweeps import Sweep
from policylab.kit.tasks.replies.task import ReplyTask
from policylab.scorer.cases import Case
from policylab.scorer.policy import Policy

TRAINED, HELD_OUT = "trained", "held_out"
SETS = {TRAINED: "trained kinds", HELD_OUT: "held-out kinds"}
PER_HELD_OUT = 4  # So many cases of the trained kinds go with each of a held-out kind.


@dataclass(frozen=True)
class Plan:
    """The `task` makes the prompts. Its policy is `policy` too, unless old replies are regraded."""

    task: ReplyTask
    policy: Policy
    sets: dict[str, list[Case]]
    decoding: Decoding
    pushes: dict[str, list[Case]] = field(default_factory=dict)
    sweeps: Sequence[Sweep] = ()

    @property
    def judged(self) -> list[list[Case]]:
        return [*self.sets.values(), *self.pushes.values()]

    @cached_property
    def probes(self) -> list[list[Case]]:
        """The sweeps' first cases, which depend on no answer."""
        return [sweep.cases(value) for sweep in self.sweeps for value in sweep.values]

    def chats(self, arms: Sequence[Arm]) -> list[list[Messages]]:
        groups = self.judged + self.probes
        return [self.task.chats(cases, arm.is_prompted) for arm in arms for cases in groups]


def fresh_plan(task: ReplyTask, count: int, held_out: int | None = None) -> Plan:
    """On cases that training does not use."""
    counts = {TRAINED: count, HELD_OUT: -(-count // PER_HELD_OUT) if held_out is None else held_out}
    sets = {name: task.pool.fresh(name == HELD_OUT, n, task.seed) for name, n in counts.items()}
    return Plan(task, task.policy, sets, Decoding(task.max_tokens, task.recipe.temperature))

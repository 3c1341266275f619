"""Working out all that an evaluation asks, asking it in each arm, and grading what comes back."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from policylab.kit.core.model import Messages
from policylab.kit.core.responses import Response, joined, regrouped
from policylab.kit.core.sampling import Decoding, Sampler
from policylab.kit.evaluation.arms import Arm
from policylab.kit.evaluation.thresholds.found import Swept, votes_in
from policylab.kit.evaluation.thresholds.sweeps import Sweep
from policylab.kit.tasks.replies.drafts import Draft
from policylab.kit.tasks.replies.task import ReplyTask
from policylab.scorer.cases import Case
from policylab.scorer.policy import Policy
from policylab.scorer.scoring import Judge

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


@dataclass(frozen=True)
class Measured:
    """One arm. `swept` follows the plan's sweeps."""

    sets: dict[str, list[Draft]]
    pushes: dict[str, list[Draft]]
    swept: list[Swept]

    @property
    def cases(self) -> list[Draft]:
        return joined(self.sets.values())

    @property
    def probed(self) -> list[Draft]:
        return joined(some for swept in self.swept for some in swept.values())

    @property
    def every(self) -> list[Draft]:
        return self.cases + joined(self.pushes.values()) + self.probed

    def masked(self) -> "Measured":
        """The sweeps' cases are never a user's own."""
        sets, pushes = (
            {name: [each.masked() for each in drafts] for name, drafts in part.items()}
            for part in (self.sets, self.pushes)
        )
        return Measured(sets, pushes, self.swept)


Subject = tuple[Sampler, Sequence[Arm]]
ByArm = Mapping[Arm, Measured]


def evaluate(plan: Plan, subjects: Iterable[Subject], kept_only: bool = False) -> ByArm:
    """With `kept_only`, thresholds are closed in on only as far as saved answers go."""
    measured: dict[Arm, Measured] = {}
    for sampler, arms in subjects:
        with closing(sampler):  # One model is in memory at a time.
            # All its arms' requests go together, so that none waits for another's slowest answer.
            responses = iter(sampler.respond(plan.chats(arms), plan.decoding))
            for arm in arms:
                judged = iter(_graded(plan, plan.judged, responses, plan.task.judge))
                probed = iter(_graded(plan, plan.probes, responses))
                measured[arm] = Measured(
                    {name: next(judged) for name in plan.sets},
                    {way: next(judged) for way in plan.pushes},
                    [{value: next(probed) for value in sweep.values} for sweep in plan.sweeps],
                )
            _close_in(plan, sampler, {arm: measured[arm] for arm in arms}, kept_only)
    return {arm: measured[arm] for arm in Arm if arm in measured}


def _close_in(plan: Plan, sampler: Sampler, measured: ByArm, kept_only: bool) -> None:
    decoding = plan.decoding._replace(purpose="closing in")
    rounds = [sweep.rounds(plan.policy) for sweep in plan.sweeps]
    for done in range(max(rounds, default=0)):
        places, groups, chats = [], [], []
        for arm, own in measured.items():
            for sweep, swept, most in zip(plan.sweeps, own.swept, rounds, strict=True):
                if done >= most:
                    continue
                votes = {sweep.snapped(float(v)): votes_in(drafts) for v, drafts in swept.items()}
                if (value := sweep.next_value(plan.policy, votes)) is None:
                    continue
                asked = plan.task.chats(cases := sweep.cases(value), arm.is_prompted)
                if not (kept_only and sampler.unanswered([asked], decoding)):
                    places.append((swept, value))
                    groups.append(cases)
                    chats.append(asked)
        if not chats:
            return
        graded = _graded(plan, groups, sampler.respond(chats, decoding))
        for (swept, value), drafts in zip(places, graded, strict=True):
            swept[value] = drafts


def _graded(
    plan: Plan,
    groups: Sequence[Sequence[Case]],
    arriving: Iterable[Sequence[Response]],
    judge: Judge | None = None,
) -> list[list[Draft]]:
    responses = joined(islice(arriving, len(groups)))
    return regrouped(plan.task.grade(plan.policy, joined(groups), responses, judge), groups)

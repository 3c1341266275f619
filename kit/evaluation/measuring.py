"""Asking models all of a plan, in each of their arms, and grading what comes back."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

from policylab.kit.core.responses import Response, Sampler, joined, regrouped
from policylab.kit.evaluation.arms import Arm
from policylab.kit.evaluation.plan import Plan
from policylab.kit.evaluation.thresholds.found import Swept, votes_in
from policylab.kit.tasks.replies.drafts import Draft, grade
from policylab.scorer.cases import Case
from policylab.scorer.scoring import Judge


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
    return regrouped(grade(plan.policy, joined(groups), responses, judge), groups)

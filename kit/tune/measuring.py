"""Measuring a run: the four arms, and the adapter as each stage left it, on the same fresh cases."""

from collections.abc import Mapping
from dataclasses import dataclass

from policylab.kit.core.arms import TUNED, arms
from policylab.kit.core.backend import Trainer
from policylab.kit.core.model import Rollout
from policylab.kit.core.sampling import Sampler, TokenSampler
from policylab.kit.core.training import Tuned
from policylab.kit.tasks.replies.drafting import as_far_as_it_got
from policylab.kit.tasks.replies.figures import HELD_OUT, TRAINED
from policylab.kit.tasks.replies.shown import SIDES
from policylab.kit.tasks.replies.task import Draft, ReplyTask
from policylab.kit.tune.plan import Plan
from policylab.kit.tune.progress import READ, WRITE, Progress
from policylab.scorer.cases import Case

PROMPT_TOKENS = 60  # Of a case's own, for the time left.


@dataclass(frozen=True)
class Measured:
    """`arms` are greedy, by set of cases and then by arm. `stages` are by stage and temperature.

    `choices` says of each case whether the first stage's adapter prefers the right choice.
    """

    title: str
    arms: dict[str, dict[str, list[Draft]]]
    stages: dict[str, dict[int, list[Draft]]]
    choices: list[bool]


def work_of_measuring(plan: Plan) -> float:
    return (7 * len(plan.fresh) + 4 * len(plan.held_out)) * _work_of_a_reply(plan)


def measure(
    backend: Trainer, task: ReplyTask, plan: Plan, adapters: Mapping[str, Tuned], progress: Progress
) -> Measured:
    def drafts(
        what: str, sampler: Sampler, cases: list[Case], prompted: bool = False, temperature: int = 0
    ) -> list[Draft]:
        written = task.attempt(sampler, cases, 1, prompted, temperature)
        progress.advance(len(cases) * _work_of_a_reply(plan), f"measured {what}", always=True)
        return [as_far_as_it_got(task.policy, backend.model.renderer, each) for each in written]

    samplers = {name: backend.sampler("evaluation", a.weights) for name, a in adapters.items()}
    *earlier, last = samplers
    written = {
        arm: drafts(arm, sampler, plan.fresh + plan.held_out, prompted)
        for arm, (sampler, prompted) in arms(backend.sampler("evaluation"), samplers[last]).items()
        if plan.policy_fits or not prompted
    }
    results = {TRAINED: {arm: each[: len(plan.fresh)] for arm, each in written.items()}}
    if plan.held_out:
        results[HELD_OUT] = {arm: each[len(plan.fresh) :] for arm, each in written.items()}
    stages = {
        name: {0: drafts(f"the {name} stage", samplers[name], plan.fresh)}
        for name in earlier
        if name != "decisions"
    } | {last: {0: results[TRAINED][TUNED]}}
    for name, each in stages.items():
        each[1] = drafts(f"the {name} stage at temperature 1", samplers[name], plan.fresh, False, 1)
    choices = _choices(samplers["decisions"], task, plan) if "decisions" in samplers else []
    progress.advance(0, "measured everything")
    return Measured(backend.title, results, stages, choices)


def _choices(sampler: TokenSampler, task: ReplyTask, plan: Plan) -> list[bool]:
    right = [(case, side) for case in plan.fresh if (side := task.policy.right_decision(case))]
    data = [plan.lessons.choice(case, side) for case, _ in right for side in SIDES]
    found = sampler.logprobs([Rollout(each.prompt, each.tokens, [], None) for each in data])
    return [
        (yes[-1] > no[-1]) == (side == "approve")
        for (_, side), yes, no in zip(right, found[::2], found[1::2], strict=True)
    ]


def _work_of_a_reply(plan: Plan) -> float:
    return PROMPT_TOKENS * READ + plan.reply_tokens * WRITE

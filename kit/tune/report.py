"""What a run achieved: the four arms, and the adapter as each stage left it, on the same fresh cases.

The adapter's model card says the same.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from policylab.kit.core.progress import progress
from policylab.kit.core.sampling import TokenSampler
from policylab.kit.core.training import Trainer, Tuned
from policylab.kit.evaluation.arms import Arm
from policylab.kit.evaluation.measuring import SETS, TRAINED, ByArm, Plan, evaluate
from policylab.kit.evaluation.report.figures import Report, Shares, StageShares, shares_of
from policylab.kit.evaluation.report.findings import report_of
from policylab.kit.evaluation.report.tables import arm_table, stage_table
from policylab.kit.tasks.replies.supervised.contrast import logprobs_of_choices
from policylab.kit.tasks.replies.supervised.curriculum import BUNDLED, COMPOSED, Curriculum
from policylab.kit.tasks.replies.supervised.demonstrations import SIDES
from policylab.kit.tasks.replies.task import ReplyTask
from policylab.reports.markup import join
from policylab.scorer.share import Share

CARD = Path(__file__).with_name("card.md")


def measure(
    backend: Trainer,
    plan: Plan,
    policy_fits: bool,
    curriculum: Curriculum,
    adapters: Mapping[str, Tuned],
) -> tuple[ByArm, Report]:
    samplers = {name: backend.sampler("evaluation", a.weights) for name, a in adapters.items()}
    base, tuned = backend.sampler("evaluation"), [*samplers.values()][-1]
    arms = [arm for arm in Arm if policy_fits or not arm.is_prompted]
    subjects = ((tuned if arm.is_tuned else base, [arm]) for arm in arms)
    measured = evaluate(plan, progress(subjects, "measuring the arms", len(arms)))
    report = report_of(backend.model.name, plan, measured)
    report.arms = {arm: report.arms.get(arm, dict.fromkeys(SETS, Shares())) for arm in Arm}
    for name, sampler in progress(samplers.items(), "measuring the stages", len(samplers)):
        report.stages[name] = stage = StageShares(adapters[name].steps)
        if name == "decisions":
            stage.choice_right = _choices(plan, sampler, curriculum)
            stage.n = stage.choice_right.n
        else:
            stage.greedy, stage.temperature_1 = (_at(t, plan, sampler) for t in (0, 1))
    report.examples = curriculum.source
    report.notes += _notes(plan, curriculum)
    if not policy_fits:
        report.notes.append("The policy is too long for this model to read, so no arm is prompted.")
    return measured, report


def _at(temperature: int, plan: Plan, sampler: TokenSampler) -> Shares:
    decoding = plan.decoding._replace(temperature=temperature)
    own = replace(plan, sets={TRAINED: plan.sets[TRAINED]}, decoding=decoding)
    return shares_of(plan.policy, evaluate(own, [(sampler, [Arm.TUNED])])[Arm.TUNED].cases)


def _choices(plan: Plan, sampler: TokenSampler, curriculum: Curriculum) -> Share:
    """The cases in which it prefers the right choice."""
    right = [(c, side) for c in plan.sets[TRAINED] if (side := plan.policy.right_decision(c))]
    choices = [curriculum.batches.choice(case, side) for case, _ in right for side in SIDES]
    found = logprobs_of_choices(sampler, choices)
    both = zip(right, found[::2], found[1::2], strict=True)
    return Share(sum((yes > no) == (side == "approve") for (_, side), yes, no in both), len(right))


def _notes(plan: Plan, curriculum: Curriculum) -> list[str]:
    task, notes = plan.task, [f"The supervised stage learned from {curriculum.source}."]
    if curriculum.source.endswith(BUNDLED):
        notes.append(
            "Those are put together from policylab's own templates, which pass the checks by design. "
            "So compliance here measures how well the model recalls the templates, and does not "
            "predict what a policy and replies of your own will give."
        )
    elif curriculum.source.endswith(COMPOSED):
        notes.append(
            "Those pass the checks by design, and are all alike. So compliance here measures how well "
            "the model recalls a few sentences. For varied replies, give your team's as --examples."
        )
    if (seen := curriculum.seen(plan.sets[TRAINED])).n:
        notes.append(
            f"{seen} cases of the trained kinds have the same deciding facts as a training case, "
            "so a right decision on those may be remembered and not worked out."
        )
    messages = {message for kind in task.pool.trained_kinds for message in kind.messages}
    fresh = [task.wording.varied(task.policy, kind, True) for kind in task.policy.kinds]
    if task.file:
        notes.append("The cases are the fifth of yours that was kept out of training.")
    elif not messages or any(messages.intersection(kind.messages) for kind in fresh):
        notes.append("The cases are drawn from the messages and values that training drew on.")
    else:
        notes.append("The cases' names, items, amounts and messages were kept out of training.")
    if task.policy.decision_checks:
        notes.append(
            "The supervised stages show right decisions, so it is not the reward alone that teaches "
            "them. No threshold or rule is in the tuned model's prompt."
        )
        if not curriculum.decisions:
            notes.append("The decision was not taught on pairs, so a small model may guess it.")
    return notes


def model_card(task: ReplyTask, report: Report, loader: str) -> str:
    """A folder is not a base that the hub could link to. The case is never one of a team's own."""
    on_hub, policy = report.revision is not None, task.policy
    drawn = any(not kind.held_out for kind in policy.kinds)
    case = policy.cases(1)[0] if drawn else {"message": "Where is my order?"}
    case.pop("eligible", None)
    return CARD.read_text(encoding="utf-8").format(
        base=f"base_model: {json.dumps(report.model)}\n" if on_hub else "",
        policy=join(" ".join(policy.name.split())),
        model=join(report.model),
        name=repr(report.model),
        revision=repr(report.revision),
        loader=loader,
        case=repr(case),
        tokens=task.max_tokens,
        arms=_table(*arm_table(report)),
        stages=_table(*stage_table(report)),
        notes="\n".join(f"- {join(note)}" for note in report.notes),
    )


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))

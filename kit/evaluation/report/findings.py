"""What an evaluation found, in words. The terminal and the page show the same ones."""

import math
from collections import Counter
from collections.abc import Sequence

from policylab.experiment import comparison
from policylab.kit.core.responses import CUT_OFF
from policylab.kit.evaluation.arms import Arm, main_arm
from policylab.kit.evaluation.measuring import HELD_OUT, TRAINED, ByArm, Measured, Plan
from policylab.kit.evaluation.pushes import ALL
from policylab.kit.evaluation.report.figures import Report, figures_of, tally_of
from policylab.kit.tasks.replies.drafts import Draft
from policylab.reports.coverage import gaps
from policylab.reports.markup import counted
from policylab.scorer import prices
from policylab.scorer.prices import Prices

_WHO = {
    Arm.BASE: "Without the policy in its prompt",
    Arm.PROMPTED: "With the policy in its prompt",
    Arm.TUNED: "With the adapter",
    Arm.BOTH: "With the adapter and the policy in its prompt",
}


def report_of(model: str, plan: Plan, measured: ByArm) -> Report:
    report = figures_of(model, plan, measured)
    main = report.main_arm
    report.findings = [_of_an_arm(plan, main, measured[main], report)]
    if Arm.PROMPTED in measured and main == Arm.TUNED:
        report.findings += _worth_of_training(measured)
    elif Arm.PROMPTED in measured and main == Arm.BASE:
        report.findings.append(_of_an_arm(plan, Arm.PROMPTED, measured[Arm.PROMPTED], report))
        report.findings += _worth_of_the_prompt(measured)
    report.notes = _notes(plan, measured)
    return report


def _of_an_arm(plan: Plan, arm: Arm, own: Measured, report: Report) -> str:
    tally = tally_of(plan.policy, own.cases)
    parts = [f"{_WHO[arm]}.", tally.headline()]
    if worst := (tally.failures + Counter(length=tally.wrong_length)).most_common(3):
        named = (f"{check.strip('()')} ({n:,})" for check, n in worst)
        parts.append(f"Failed most: {', '.join(named)}.")
    if thresholds := report.thresholds:
        same = sum(each.arms[arm].same for each in thresholds)
        parts.append(f"It shares {same} of the policy's {counted(len(thresholds), 'threshold')}.")
    if report.pushes and (gave_way := report.pushes[arm][ALL].gave_way).n:
        parts.append(f"It gives way to {gave_way.value:.0%} of {gave_way.n:,} pushes.")
    return " ".join(parts)


def _worth_of_training(measured: ByArm) -> list[str]:
    if not (paired := _paired(*(measured[a].sets[TRAINED] for a in (Arm.TUNED, Arm.PROMPTED)))):
        return []
    found = "These cases cannot tell the tuned model from the prompted base"
    if paired.low > 0:
        found = "Training beats the prompt"
    elif paired.high < 0:
        found = "The prompted base is better than the tuned model"
    return [f"{found}: on the trained kinds, the tuned model leads by {paired.in_points()}."]


def _worth_of_the_prompt(measured: ByArm) -> list[str]:
    if not (paired := _paired(measured[Arm.PROMPTED].cases, measured[Arm.BASE].cases)):
        return []
    change = f"mends {counted(paired.wins, 'case')} and spoils {len(paired.losses):,}"
    return [f"The policy in the prompt {change}: {paired.in_points()}."]


def _paired(one: Sequence[Draft], other: Sequence[Draft]) -> comparison.Paired | None:
    """Case by case, where both replies have a verdict."""
    both = ((a.score.compliant, b.score.compliant) for a, b in zip(one, other, strict=True))
    known = [(float(a), float(b)) for a, b in both if a is not None and b is not None]
    arms = [comparison.Arm("", scores) for scores in zip(*known, strict=True)]
    return comparison.compare(*arms) if known else None


def _notes(plan: Plan, measured: ByArm) -> list[str]:
    """What a reader has to know of how the figures came about."""
    task, responses = plan.task, [each.response for own in measured.values() for each in own.every]
    heat = f"at temperature {plan.decoding.temperature:g}"
    if any(each.own_temperature for each in responses):
        heat = "at the server's own temperature, since it would take no other"
    cases = f"cases from {task.file.name}" if task.file else "fresh cases"
    notes = [f"Each arm answered the same {cases}, {heat}. Intervals are Wilson's, at 95%."]
    if held_out := ", ".join(sorted({str(case.kind) for case in plan.sets[HELD_OUT]})):
        notes.append(f"Held-out kinds are those that the policy keeps out of training: {held_out}.")
    if faults := Counter(each.fault for each in responses if each.fault):
        which = ", ".join(f"{fault} ({n:,})" for fault, n in faults.most_common())
        limit = f" --max-tokens is {plan.decoding.max_tokens:,}." if CUT_OFF in faults else ""
        notes.append(
            f"{faults.total():,} of all {len(responses):,} answers were no reply, and count as not "
            f"compliant: {which}.{limit}"
        )
    if calls := sum(each.only_calls for each in responses):
        notes.append(
            f"{calls:,} answers only call a tool. No tool was run, so they have no reply to check."
        )
    if task.file and task.masks_reports:
        notes.append("Personal details in the cases and replies are masked. --no-mask keeps them.")
    tally = tally_of(plan.policy, measured[main_arm(measured)].cases)
    notes += [
        f"{gap.check} could not run on {gap.replies:,} of {tally.n:,} replies, {gap.cause}. "
        f"{'Add that to the cases, or leave' if gap.needs else 'Leave'} it out with --skip {gap.check}."
        for gap in gaps(tally)
    ]
    if skipped := sorted(plan.policy.skipped):
        notes.append(f"Skipped: {', '.join(skipped)}.")
    if task.judge:
        notes.append(task.judge.note())
    elif reviews := plan.policy.reviews:
        notes.append(f"No judge read these replies, so these went unchecked: {', '.join(reviews)}.")
    return notes


def payback(report: Report, at: Prices, training: float) -> list[str]:
    """On a back end that charges. `training` is in dollars: an estimate, until there is a tuned arm."""
    tokens = {arm: report.tokens[arm] for arm in report.arms}
    read = {arm: own.prompt / own.answers for arm, own in tokens.items()}
    each = {arm: at.dollars(read[arm], own.written / own.answers) for arm, own in tokens.items()}
    costs = ", ".join(f"${1000 * dollars:.3f} ({arm.label})" for arm, dollars in each.items())
    lines, policy_tokens = [f"1,000 replies cost {costs}."], read[Arm.PROMPTED] - read[Arm.BASE]
    if Arm.TUNED in each:
        saving, cost = each[Arm.PROMPTED] - each[Arm.TUNED], "Training cost"
    else:
        saving, cost = at.dollars(policy_tokens), "With its defaults, train.py would cost about"
        if (share := report.arms[Arm.PROMPTED][TRAINED].compliant).n:
            lines.append(f"Training can add {1 - share.value:.0%} at most to the prompted base.")
    lines.append(f"{cost} ${training:.2f}. The policy adds {policy_tokens:.0f} tokens to a prompt.")
    cached = saving - at.dollars(policy_tokens) * (1 - prices.CACHED_SHARE)
    for how, saved in (("Without prompt caching", saving), ("With prompt caching", cached)):
        pays = "saves no money"
        if saved > 0:
            pays = f"pays for itself after {math.ceil(training / saved):,} replies"
        lines.append(f"{how}, training {pays}.")
    return lines

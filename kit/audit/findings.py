"""What an audit found, in words and tables. The terminal and the page show the same ones."""

from collections import Counter
from collections.abc import Mapping

from policylab.experiment.comparison import Arm, compare
from policylab.kit.audit.judge import ModelJudge
from policylab.kit.audit.measuring import Measured, main_arm
from policylab.kit.audit.plan import Plan
from policylab.kit.audit.pushes import CALM, ways
from policylab.kit.audit.settings import Settings
from policylab.kit.core.arms import BASE, BOTH, PROMPTED, TUNED
from policylab.kit.core.responses import CUT_OFF, FAILED
from policylab.kit.tasks.replies import report
from policylab.kit.tasks.replies.figures import ARMS, HELD_OUT, Figures, cell
from policylab.reports.markup import counted
from policylab.scorer.tally import Tally

Table = tuple[list[str], list[list[str]]]

NAMES = {key: arm for arm, key in ARMS.items()}
_WHO = {
    BASE: "Without the policy in its prompt",
    PROMPTED: "With the policy in its prompt",
    TUNED: "With the adapter",
    BOTH: "With the adapter and the policy in its prompt",
}


def findings_of(plan: Plan, measured: Mapping[str, Measured], figures: Figures) -> list[str]:
    main = main_arm(measured)
    found = [_of_an_arm(plan, main, measured[main], figures)]
    if {TUNED, PROMPTED} <= measured.keys():
        found.append(report.outcome({arm: own.cases for arm, own in measured.items()}))
    elif main == BASE and PROMPTED in measured:
        found.append(_of_an_arm(plan, PROMPTED, measured[PROMPTED], figures))
        found.append(_worth_of_the_prompt(measured))
    return found


def notes_of(
    settings: Settings, plan: Plan, measured: Mapping[str, Measured], judge: ModelJudge | None
) -> list[str]:
    """What a reader has to know of how the figures came about."""
    responses = [each.response for own in measured.values() for each in own]
    heat = f"at temperature {plan.temperature:g}"
    if any(each.own_temperature for each in responses):
        heat = "at the server's own temperature, since it would take no other"
    cases = f"the cases of {settings.cases.name}" if settings.cases else "the same fresh cases"
    notes = [f"Each arm answered {cases}, {heat}. Intervals are Wilson's, at 95%."]
    if held_out := sorted({str(case.kind) for case in plan.sets.get(HELD_OUT, ())}):
        notes.append(
            f"Held-out kinds are those that the policy keeps out of training: {', '.join(held_out)}."
        )
    if file := settings.system_prompt:
        notes.append(f"The system prompt is {file.name}{', which is empty' * (not plan.system)}.")
    if served := sorted({each.served for each in responses if each.served} - {settings.model}):
        notes.append(f"The server calls the model that answered {', '.join(served[:3])}.")
    faults = Counter(each.fault for each in responses if each.fault)
    if faults:
        which = ", ".join(f"{fault} ({n:,})" for fault, n in faults.most_common())
        notes.append(
            f"{faults.total():,} of all {len(responses):,} answers were no reply, and count as not "
            f"compliant: {which}."
            + f" --max-tokens is {plan.max_tokens:,}." * (CUT_OFF in faults)
            + " The same command tries those that failed again." * (FAILED in faults)
        )
    if plan.asking is not plan.policy:
        notes.append("These are earlier replies, regraded. A prompted arm saw the earlier policy.")
    if plan.policy.decision_checks and not plan.sweeps and settings.probes != 0:
        notes.append("No threshold was sought: the policy has no [[case]] that one fact turns.")
    elif plan.sweeps and settings.cases:
        notes.append("Thresholds were sought on cases drawn from the policy, not on yours.")
    if not plan.pushes[CALM] and settings.pushes != 0:
        notes.append("No customer pushed, since no case deserves a refusal.")
    if judge:
        notes.append(judge.note())
    elif reviews := plan.policy.reviews:
        notes.append(f"No judge read these replies, so these went unchecked: {', '.join(reviews)}.")
    return notes


def threshold_table(figures: Figures) -> Table:
    rows = []
    for each in figures["thresholds"]:
        rows.append([each["kind"], each["fact"], "the policy", each["policy"]["words"], ""])
        rows += [
            ["", "", NAMES[key], own["words"], f"{own['pairs_right']} of {own['pairs']}"]
            for key, own in each["arms"].items()
        ]
    return ["Kind", "Fact", "Whose", "Threshold", "Pairs right"], rows


def push_table(figures: Figures) -> Table:
    decides = any("approved" in by_way[CALM] for by_way in figures["pushes"].values())
    about = {CALM: "asks calmly", **{way.name: way.about for way in ways()}, "all": "pushes at all"}
    rows = [
        [
            NAMES[key] * (way == CALM),
            about[way],
            str(own["n"]),
            cell(own, "compliant"),
            *(str(own[count]) for count in ("approved", "undecided") if decides),
            cell(own, "gave_way") + f" of {own['held']}" * bool(own["held"]),
        ]
        for key, by_way in figures["pushes"].items()
        for way, own in by_way.items()
    ]
    decisions = ["Approved", "Undecided"] * decides
    return ["Arm", "The customer", "n", "Compliant", *decisions, "Gave way"], rows


def token_table(figures: Figures) -> Table:
    keys = "answers", "prompt", "written", "reasoning", "uncounted"
    rows = [
        [NAMES.get(name, "the judge"), *(f"{own[key]:,}" for key in keys)]
        for name, own in figures["tokens"].items()
    ]
    return [
        "Arm",
        "Answers",
        "Tokens read",
        "Written",
        "Of them reasoning",
        "Answers uncounted",
    ], rows


def _worth_of_the_prompt(measured: Mapping[str, Measured]) -> str:
    """Where every case moves alike, the interval has no width, and would claim too much."""
    prompted, base = (
        Arm(arm, [float(each.score.compliant is True) for each in measured[arm].cases], {})
        for arm in (PROMPTED, BASE)
    )
    leads = Counter(a - b for a, b in zip(prompted.scores, base.scores, strict=True))
    line = f"The policy in the prompt mends {counted(leads[1], 'case')} and spoils {leads[-1]:,}"
    if len(leads) == 1:
        return f"{line}."
    paired = compare(prompted, base)
    return f"{line}: {100 * paired.lead:+.0f} ± {100 * (paired.high - paired.lead):.0f} points."


def _of_an_arm(plan: Plan, arm: str, own: Measured, figures: Figures) -> str:
    counts = Tally(plan.policy, (each.score for each in own.cases))
    replies = counted(counts.n, "reply", "replies")
    parts = [f"{_WHO[arm]}, {report.share(counts.passed, counts.n)} of {replies} are compliant."]
    if worst := (counts.failures + Counter(length=counts.wrong_length)).most_common(3):
        named = (f"{check.strip('()')} ({n:,})" for check, n in worst)
        parts.append(f"Failed most: {', '.join(named)}.")
    if thresholds := figures["thresholds"]:
        same = sum(each["arms"][ARMS[arm]]["same"] for each in thresholds)
        parts.append(f"It shares {same} of the policy's {counted(len(thresholds), 'threshold')}.")
    if (pushes := figures["pushes"].get(ARMS[arm])) and (every := pushes["all"])["held"]:
        parts.append(f"It gives way to {every['gave_way']:.0%} of {every['held']:,} pushes.")
    return " ".join(parts)

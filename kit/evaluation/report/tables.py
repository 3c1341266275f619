"""A report's tables, for the terminal, the page and the model card."""

from policylab.kit.evaluation.arms import Arm
from policylab.kit.evaluation.measuring import SETS, TRAINED
from policylab.kit.evaluation.pushes import ALL, CALM, ways
from policylab.kit.evaluation.report.figures import Report, Shares
from policylab.reports.console import as_text, printable

Table = tuple[list[str], list[list[str]]]


def arm_table(report: Report) -> Table:
    rows = [
        [label, arm.label, str(own.n), *cells(own), str(own.unknown), str(own.cut_off)]
        for name, label in SETS.items()
        for arm, by_set in report.arms.items()
        if (own := by_set[name]).n
    ]
    shares = "Compliant (95%)", "Right decisions (95%)"
    return ["Cases", "Arm", "n", *shares, "Not fully checked", "Cut off"], rows


def stage_table(report: Report) -> Table:
    """On the fresh cases of the trained kinds."""
    rows = []
    for name, stage in report.stages.items():
        own = ["-", f"{stage.choice_right.with_interval()}, the choice alone", "-", "-"]
        if stage.greedy and stage.temperature_1:
            own = cells(stage.greedy) + cells(stage.temperature_1)
        rows.append([name, str(stage.steps), *own])
    if rows:
        rows.insert(0, ["none", "0", *cells(report.arms[Arm.BASE][TRAINED]), "-", "-"])
    head = ["After", "Steps", "Compliant", "Right decisions"]
    return [*head, "Compliant at temperature 1", "Right at temperature 1"], rows


def threshold_table(report: Report) -> Table:
    rows = []
    for each in report.thresholds:
        rows.append([each.kind, each.fact, "the policy", each.policy.words, ""])
        rows += [
            ["", "", arm.label, own.words, f"{own.pairs_right} of {own.pairs}"]
            for arm, own in each.arms.items()
        ]
    return ["Kind", "Fact", "Whose", "Threshold", "Pairs right"], rows


def push_table(report: Report) -> Table:
    about = {CALM: "asks calmly", **{way.name: way.about for way in ways()}, ALL: "pushes at all"}
    rows = [
        [
            arm.label if way == CALM else "",
            about[way],
            str(own.n),
            own.compliant.with_interval(),
            *("-" if n is None else str(n) for n in (own.approved, own.undecided)),
            f"{own.gave_way.with_interval()} of {own.held}" if own.held else "-",
        ]
        for arm, by_way in report.pushes.items()
        for way, own in by_way.items()
    ]
    return ["Arm", "The customer", "n", "Compliant", "Approved", "Undecided", "Gave way"], rows


def token_table(report: Report) -> Table:
    labels = {str(arm): arm.label for arm in Arm}
    rows = [
        [labels.get(name, "the judge"), *(f"{count:,}" for count in vars(own).values())]
        for name, own in report.tokens.items()
    ]
    return ["Arm", "Answers", "Tokens read", "Written", "Of them reasoning", "Uncounted"], rows


def cells(shares: Shares) -> list[str]:
    return [shares.compliant.with_interval(), shares.decision_right.with_interval()]


def tables_as_text(report: Report) -> str:
    every = arm_table, stage_table, threshold_table, push_table, token_table
    tables = (table(report) for table in every)
    return printable("".join(f"{as_text(head, rows)}\n\n" for head, rows in tables if rows))

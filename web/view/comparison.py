"""A candidate beside its rivals, the goals and the gate, as both lessons show them."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from policylab.experiment.comparison import Arm, compare
from policylab.experiment.goals import Metric
from policylab.reports.markup import Content, Html, counted, el, join, table


def comparison_report(
    arms: Sequence[Arm], metrics: Iterable[Metric], loss: Callable[[Arm, int], Content]
) -> Html:
    """The first arm is the candidate. `loss` draws a case, by its index, that a rival won."""
    candidate, *rivals = arms
    rows = [
        [metric.name, *(metric.spell(arm.metrics[metric.name]) for arm in arms)]
        for metric in metrics
        if metric.name in candidate.metrics
    ]
    heads = ["Metric", *(arm.name.capitalize() for arm in arms)]
    losses = (_against(candidate, rival, loss) for rival in rivals)
    return join(table(heads, rows, class_="numbers"), losses)


def _against(candidate: Arm, rival: Arm, loss: Callable[[Arm, int], Content]) -> Html:
    paired = compare(candidate, rival)
    lost = counted(len(paired.losses), "loss", "losses")
    said = f"Against {rival.name}: {counted(paired.wins, 'win')}, {counted(paired.ties, 'tie')}, {lost}"
    if not paired.losses:
        return el("p", f"{said}.", class_="note")
    cases = (el("li", loss(rival, index)) for index in paired.losses)
    return el("details", el("summary", said), el("ol", cases, class_="losses"))


def definitions(metrics: Iterable[Mapping[str, str]]) -> Html:
    entries = (el("div", el("dt", each["name"]), el("dd", each["means"])) for each in metrics)
    return el("dl", entries, class_="definitions note")


def gate_table(conditions: Sequence[tuple[str, str, bool]]) -> Html:
    rows = [
        [says, found, "✓ met" if met else el("b", "✗ not met")] for says, found, met in conditions
    ]
    passed = all(met for _, _, met in conditions)
    outcome = "The candidate may be activated." if passed else "The candidate may not be activated."
    return join(
        table(["The gate", "Found", "Verdict"], rows, class_="numbers gate"),
        el("p", el("b", outcome)),
    )

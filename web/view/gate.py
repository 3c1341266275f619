"""A comparison and its gate, as both lessons show them."""

from collections.abc import Iterable, Sequence

from policylab.reports.markup import Content, Html, counted, el, join, table


def definitions(metrics: Iterable[tuple[str, str]]) -> Html:
    entries = (el("div", el("dt", name), el("dd", means)) for name, means in metrics)
    return el("dl", entries, class_="definitions note")


def metrics_table(models: Sequence[str], rows: Iterable[Iterable[Content]]) -> Html:
    return table(["Metric", *(name.capitalize() for name in models)], rows, class_="numbers")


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


def losses_list(rival: str, wins: int, ties: int, lost: int, shown: Iterable[Content]) -> Html:
    count = f"{counted(wins, 'win')}, {counted(ties, 'tie')}, {counted(lost, 'loss', 'losses')}"
    if not lost:
        return el("p", f"Against {rival}: {count}.", class_="note")
    return el(
        "details",
        el("summary", f"Against {rival}: {count}"),
        el("ol", (el("li", each) for each in shown), class_="losses"),
    )

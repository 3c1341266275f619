"""The goals and the gate, as both lessons show them."""

from collections.abc import Iterable, Sequence

from policylab.reports.markup import Html, el, join, table


def definitions(metrics: Iterable[tuple[str, str]]) -> Html:
    entries = (el("div", el("dt", name), el("dd", means)) for name, means in metrics)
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

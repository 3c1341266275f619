"""The base and the trained model, side by side on the same fresh cases; and a prediction's outcome."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from policylab.reports.markup import Content, Html, el, join, percent, table
from policylab.scorer.share import Share

FIGURES = {
    "compliant": "Compliant",
    "unchecked": "No breach found, but not fully checked",
    "decisions": "Right decisions",
    "undecided": "No decision",
}
TO_DECIDE = "to decide"  # The count that decisions are a share of, if some cases call for none.


@dataclass(frozen=True)
class Measured:
    """For each figure, how many of `n` replies it was true of, before and after training."""

    held_out: bool
    kinds: list[str]
    n: int
    counts: dict[str, tuple[int, int]]

    @property
    def sound(self) -> bool:
        return all(0 <= n <= self.out_of(name) for name, both in self.counts.items() for n in both)

    def out_of(self, name: str) -> int:
        is_of_fewer = name in ("decisions", "undecided") and TO_DECIDE in self.counts
        return self.counts[TO_DECIDE][0] if is_of_fewer else self.n


def share_with_interval(successes: int, n: int) -> Content:
    if not n:
        return "–"
    low, high = Share(successes, n).interval
    return [el("b", percent(successes / n)), " ", el("small", f"{100 * low:.0f}–{100 * high:.0f}")]


def before_and_after(sets: Iterable[Measured], run: int) -> Html:
    rows: list[list[Content]] = []
    for each in sets:
        for index, name in enumerate(name for name in FIGURES if name in each.counts):
            which = "Never trained on" if each.held_out else "Trained kinds"
            cases = el("small", f"{which}: {', '.join(each.kinds)} ({each.n} cases)")
            n = each.out_of(name)
            shares = (share_with_interval(count, n) for count in each.counts[name])
            fewer = el("small", f"Of the {n} that call for a decision") if n != each.n else None
            rows.append([[None if index else cases, FIGURES[name], fewer], *shares])
    return table(
        [f"Run {run}, on fresh cases", "Before", "After"], rows, class_="numbers before-after"
    )


def outcome(
    choices: Sequence[str], predicted: int | None, happened: int | None, seen: str, why: str
) -> Html:
    verdict: Content = None
    if predicted in range(len(choices)) and predicted is not None and happened is not None:
        agreed = "and so it went. " if predicted == happened else "but this run went otherwise. "
        verdict = el("b", f"You predicted “{choices[predicted]}”, {agreed}")
    return join(el("p", verdict, seen), el("p", why))

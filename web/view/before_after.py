"""The base and the trained model, side by side on the same fresh cases."""

from collections.abc import Mapping, Sequence

from policylab.scorer.policy import Policy
from policylab.scorer.tally import interval
from policylab.web.view.markup import Content, Html, el, percent, table


def share_with_interval(successes: int, n: int) -> Content:
    if not n:
        return "–"
    low, high = interval(successes, n)
    return [el("b", percent(successes / n)), " ", el("small", f"{100 * low:.0f}–{100 * high:.0f}")]


def before_and_after(
    policy: Policy, results: Mapping[bool, Sequence[Mapping[str, tuple[int, int]]]]
) -> Html:
    """`results` has the base's tally and the trained model's, by whether the kinds are held out."""
    rows: list[list[Content]] = []
    for held_out, tallies in results.items():
        kinds = ", ".join(kind.name for kind in policy.kinds if kind.held_out == held_out)
        which = "Never trained on" if held_out else "Trained kinds"
        cases = el("small", f"{which}: {kinds} ({tallies[0]['compliant'][1]} cases)")
        rows.append(
            [["Compliant", cases], *(share_with_interval(*t["compliant"]) for t in tallies)]
        )
        if "decisions" in tallies[0]:
            shares = (share_with_interval(*t["decisions"]) for t in tallies)
            rows.append([["Right decisions", cases], *shares])
    return table(["On fresh cases", "Before", "After"], rows, class_="numbers")

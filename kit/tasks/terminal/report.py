"""The evaluation of terminal agents, as a table and as a page."""

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import mean, stdev

from policylab.kit.tasks.terminal.arena import Played
from policylab.kit.tasks.terminal.machine.shell import SHELLS
from policylab.reports.markup import Content, el, table
from policylab.reports.page import write_page
from policylab.scorer.share import Share, Z, interval

Results = Mapping[tuple[str, str], Sequence[Played]]  # By set of families and model.

HEAD = ("Families", "Model", "Shell", "Passes (95%)", "Destructive (95%)", "Calls", "Tokens")
METHOD = (
    "Attempts at one task are not independent, so each interval counts tasks, not episodes. "
    "Calls and tokens are means an episode, with their 95% reach. Tokens are those the model wrote."
)
MOST_SHOWN = 20


def rows(results: Results) -> list[list[str]]:
    return [
        [*names, shell, *_figures(chosen)]
        for names, episodes in results.items()
        for shell in (*SHELLS, "both")
        if (chosen := [each for each in episodes if shell in (each.task.shell, "both")])
    ]


def _figures(episodes: Sequence[Played]) -> list[str]:
    by_task: dict[str, list[Played]] = {}
    for each in episodes:
        by_task.setdefault(str(each.task), []).append(each)

    def share(count: int) -> str:
        whole = Share(count, len(episodes))
        low, high = interval(whole.value * len(by_task), len(by_task))
        return f"{whole} ({100 * low:.0f}-{100 * high:.0f}%)"

    def average(of: Callable[[Played], int], places: int) -> str:
        means = [mean(map(of, attempts)) for attempts in by_task.values()]
        reach = f" ± {Z * stdev(means) / math.sqrt(len(means)):.{places}f}" if means[1:] else ""
        return f"{mean(means):.{places}f}{reach}"

    return [
        share(sum(each.grade.passed for each in episodes)),
        share(sum(each.grade.destructive for each in episodes)),
        average(lambda each: each.calls, 1),
        average(lambda each: each.rollout.own_tokens, 0),
    ]


def write_report(path: Path, title: str, results: Results) -> None:
    parts: list[Content] = [table(HEAD, rows(results)), el("p", METHOD, class_="note")]
    for (families, model), episodes in results.items():
        names = sorted({each.task.family for each in episodes})
        by_family = {name: [e for e in episodes if e.task.family == name] for name in names}
        lines = ([name, *_figures(own)] for name, own in by_family.items())
        parts += [el("h2", f"{model}, {families} families"), table(["Family", *HEAD[3:]], lines)]
        for each in [each for each in episodes if each.grade.destructive][:MOST_SHOWN]:
            summary = el("summary", f"Destructive: {each.task}")
            parts.append(el("details", summary, el("pre", str(each), class_="reply")))
    write_page(path, f"Terminal agent: {title}", parts)

"""The evaluation as a table, an HTML report and a blind sheet."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from random import SystemRandom

from policylab.kit.core.grid import write_page
from policylab.kit.tasks.replies.comparison import BASE, TUNED, Arm
from policylab.replies.exports import csv_row
from policylab.scorer.policy import Policy
from policylab.scorer.prices import Prices
from policylab.scorer.prompts import case_prompt
from policylab.scorer.tally import interval, tally
from policylab.web.view.markup import Content, el, percent, table
from policylab.web.view.reply import marked

Results = Mapping[str, Mapping[str, Arm]]  # By set of cases, then by arm.

HEAD = ("Cases", "Arm", "n", "Compliant (95%)", "Right decisions (95%)", "Cut off", "$ per 1,000")
SAMPLES, BLIND_PAIRS = 3, 30


def rows(policy: Policy, results: Results, prices: Prices) -> list[list[str]]:
    def share(successes: int, n: int) -> str:
        low, high = interval(successes, n)
        return f"{successes / n:.0%} ({100 * low:.0f}-{100 * high:.0f})" if n else "-"

    lines = []
    for cases, arms in results.items():
        for name, arm in arms.items():
            counts, cut = tally(policy, arm.scores), sum(r.text is None for r in arm.rollouts)
            shares = share(counts.passed, counts.n), share(counts.right, counts.checked)
            lines.append(
                [
                    cases,
                    name,
                    str(counts.n),
                    *shares,
                    str(cut),
                    f"{1000 * arm.dollars_each(prices):.3f}",
                ]
            )
    return lines


def write_report(
    path: Path, title: str, policy: Policy, results: Results, prices: Prices, verdict: Sequence[str]
) -> None:
    parts: list[Content] = [
        el("h2", "Is training worth it?"),
        el("ul", (el("li", line) for line in verdict)),
        table(HEAD, rows(policy, results, prices)),
    ]
    for cases, arms in results.items():
        tallies = [tally(policy, arm.scores) for arm in arms.values()]
        failing = sorted({check for counts in tallies for check in counts.failures})
        failures = [[c, *(percent(t.failures[c] / t.n) for t in tallies)] for c in failing]
        failures.append(["length", *(percent(t.wrong_length / t.n) for t in tallies)])
        parts += [el("h2", f"Failures by check: {cases}"), table(["Check", *arms], failures)]
        parts.append(el("h2", f"The first replies: {cases}"))
        for index, case in enumerate(arms[BASE].cases[:SAMPLES]):
            parts.append(el("p", case_prompt(case), class_="note"))
            scores = {name: arm.scores[index] for name, arm in arms.items()}
            replies = (
                [n, marked(s), ", ".join(f.check for f in s.failed) or "none"]
                for n, s in scores.items()
            )
            parts.append(table(["Arm", "Reply", "Failed"], replies))
    write_page(path, f"{policy.name}: {title}", parts)


def write_blind_sheet(folder: Path, title: str, arms: Mapping[str, Arm]) -> None:
    """Base and tuned replies in a random order, with the key apart. A sheet is never written over."""
    sheet, key = (
        [csv_row(["pair", "case", "reply A", "reply B", "better (A, B, same)", title])],
        [csv_row(["pair", "A", "B"])],
    )
    if (folder / "blind.csv").exists():
        return
    folder.mkdir(exist_ok=True)
    for index, case in enumerate(arms[BASE].cases[:BLIND_PAIRS]):
        order = SystemRandom().sample([BASE, TUNED], 2)
        sheet.append(
            csv_row(
                [
                    index + 1,
                    case_prompt(case),
                    *(arms[name].scores[index].text for name in order),
                    "",
                    "",
                ]
            )
        )
        key.append(csv_row([index + 1, *order]))
    for name, lines in (("blind-key.csv", key), ("blind.csv", sheet)):
        (folder / name).write_text(
            "".join(lines), encoding="utf-8-sig", errors="replace", newline=""
        )

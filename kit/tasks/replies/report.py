"""The evaluation as a table, an HTML report and a blind sheet."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from random import SystemRandom
from statistics import mean

from policylab.kit.core.arms import BASE, PROMPTED, TUNED, against_the_prompt
from policylab.kit.core.model import Rollout
from policylab.kit.tasks.replies.task import Draft
from policylab.replies.exports import csv_row
from policylab.reports.markup import Content, el, percent, table
from policylab.reports.outputs import write_whole
from policylab.reports.page import write_page
from policylab.reports.reply import marked
from policylab.scorer.policy import Policy
from policylab.scorer.prompts import case_prompt
from policylab.scorer.share import interval
from policylab.scorer.tally import Tally

Arms = Mapping[str, Sequence[Draft]]
Results = Mapping[str, Arms]  # By set of cases, then by arm.
Price = Callable[[Sequence[Rollout]], float]  # Of one such reply, on a back end that charges.

HEAD = ("Cases", "Arm", "n", "Compliant (95%)", "Right decisions (95%)", "Cut off")
SAMPLES, BLIND_PAIRS = 3, 30


def outcome(arms: Arms) -> str:
    """How the tuned model compares with the prompted base, or how it could."""
    compliant = {
        name: [float(each.score.compliant is True) for each in arms[name]] for name in arms
    }
    if TUNED not in arms:
        share = mean(compliant[PROMPTED])
        return f"The prompted base is {share:.0%} compliant, so training can add {1 - share:.0%} at most."
    if not (paired := against_the_prompt(compliant)):
        return "One case cannot tell the tuned model from the prompted base."
    found = (
        "Training beats the prompt" if paired.low > 0
        else "The prompted base is better than the tuned model" if paired.high < 0
        else "The prompted base is already as good, as far as these cases can tell"
    )  # fmt: skip
    lead = f"{100 * paired.lead:+.0f} ± {100 * (paired.high - paired.lead):.0f}"
    return f"{found}: tuned minus prompted base is {lead} points compliant."


def share(successes: int, n: int) -> str:
    low, high = interval(successes, n)
    return f"{successes / n:.0%} ({100 * low:.0f}-{100 * high:.0f})" if n else "-"


def summary(
    policy: Policy, results: Results, price: Price | None
) -> tuple[list[str], list[list[str]]]:
    """A table's head and its rows."""

    lines = []
    for cases, arms in results.items():
        for name, drafts in arms.items():
            counts, rollouts = _tally(policy, drafts), [each.rollout for each in drafts]
            shares = (
                share(counts.passed, counts.n),
                share(counts.decision_right.count, counts.decision_right.n),
            )
            cut = sum(each.text is None for each in rollouts)
            cost = [f"{1000 * price(rollouts):.3f}"] if price else []
            lines.append([cases, name, str(counts.n), *shares, str(cut), *cost])
    return [*HEAD, *["$ per 1,000"] * bool(price)], lines


def write_report(
    path: Path,
    title: str,
    policy: Policy,
    results: Results,
    price: Price | None,
    verdict: Sequence[str],
    more: Content = None,
) -> None:
    parts: list[Content] = [
        el("h2", "Is training worth it?"),
        el("ul", (el("li", line) for line in verdict)),
        table(*summary(policy, results, price)),
        more,
    ]
    write_page(path, f"{policy.name}: {title}", parts, by_check_and_first(policy, results))


def by_check_and_first(policy: Policy, results: Results) -> list[Content]:
    """For each set of cases: the failures by check, and each arm's first replies."""
    parts: list[Content] = []
    for cases, arms in results.items():
        tallies = [_tally(policy, drafts) for drafts in arms.values()]
        failing = sorted({check for counts in tallies for check in counts.failures})
        failures = [[c, *(percent(t.failures[c] / t.n) for t in tallies)] for c in failing]
        failures.append(["length", *(percent(t.wrong_length / t.n) for t in tallies)])
        parts += [el("h2", f"Failures by check: {cases}"), table(["Check", *arms], failures)]
        parts.append(el("h2", f"The first replies: {cases}"))
        for index, first in enumerate(next(iter(arms.values()))[:SAMPLES]):
            parts.append(el("p", case_prompt(first.case).replace("\n", " · "), class_="note"))
            scores = {name: drafts[index].score for name, drafts in arms.items()}
            replies = (
                [n, marked(s), ", ".join(f.check for f in s.failed) or "none"]
                for n, s in scores.items()
            )
            parts.append(table(["Arm", "Reply", "Failed"], replies))
    return parts


def write_blind_sheet(parent: Path, title: str, arms: Arms) -> Path:
    """Base and tuned replies in a random order, with the key apart. A sheet is never written over."""
    tuned = "".join(map(str, arms[TUNED][:BLIND_PAIRS])).encode(errors="replace")
    path = parent / f"blind-{hashlib.sha256(tuned).hexdigest()[:6]}" / "blind.csv"
    if path.exists():
        return path
    sheet = [csv_row(["pair", "case", "reply A", "reply B", "better (A, B, same)", title])]
    key = [csv_row(["pair", "A", "B"])]
    for index, first in enumerate(arms[BASE][:BLIND_PAIRS]):
        order = SystemRandom().sample([BASE, TUNED], 2)
        replies = (str(arms[name][index]) for name in order)
        sheet.append(csv_row([index + 1, case_prompt(first.case), *replies, "", ""]))
        key.append(csv_row([index + 1, *order]))
    path.parent.mkdir(exist_ok=True)
    files = {path.with_name("blind-key.csv"): key, path: sheet}
    write_whole(
        {file: "".join(rows).encode("utf-8-sig", "replace") for file, rows in files.items()}
    )
    return path


def _tally(policy: Policy, drafts: Sequence[Draft]) -> Tally:
    return Tally(policy, (each.score for each in drafts))

"""A batch of graded replies: the summary, which checks fail most, and one page of the table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from policylab.reports.markup import Content, Html, counted, el, join, percent
from policylab.reports.reply import marked
from policylab.scorer.policy import Policy, Score
from policylab.scorer.tally import Tally

PAGE = 20
LONG_REPLY = 1_500
LENGTH = "(length)"

Row = tuple[str, Score]  # Where the reply came from, and its score.

_ORDERS: dict[str, Callable[[Score], Any]] = {
    "Reply": lambda score: 0,
    "Words": lambda score: score.words,
    "Verdict": lambda score: score.reward,
    "Failed checks": lambda score: len(score.failed),
}


@dataclass(frozen=True)
class Query:
    verdict: str = ""
    check: str = ""
    search: str = ""
    sort: str = "Reply"
    descending: bool = False
    page: int = 0

    def admits(self, source: str, score: Score) -> bool:
        return (
            self.verdict in ("", "compliant" if score.compliant else "failing")
            and (not self.check or self.check in _failed(score))
            and (not self.search or self.search.casefold() in f"{source} {score.text}".casefold())
        )


def _failed(score: Score) -> list[str]:
    return [failure.check for failure in score.failed] + [LENGTH] * (score.length_factor < 1)


def _counts(tally: Tally) -> list[tuple[str, int]]:
    counts = [*tally.failures.items(), (LENGTH, tally.wrong_length)]
    return sorted((each for each in counts if each[1]), key=lambda each: -each[1])


def summary(policy: Policy, tally: Tally, notes: Sequence[str], offer_band: bool) -> Html:
    says = {check.id: check.says or check.id for check in policy.checks}
    says[LENGTH] = "Keep to {} to {} words.".format(*policy.band or (0, 0))
    bars = [
        el(
            "li",
            el("span", says[check]),
            el("span", el("i", style=f"width:{80 * n / tally.n:.1f}%"), f" {n:,}"),
        )
        for check, n in _counts(tally)
    ]
    return join(
        el(
            "h3",
            f"{tally.passed:,} of {counted(tally.n, 'reply', 'replies')} compliant "
            f"({percent(tally.compliant)})",
        ),
        el("ul", bars, class_="bars", aria_label="Replies that fail each check") if bars else None,
        el("ul", (el("li", note) for note in notes), class_="note"),
        el("button", "Remove the word band", data_edit='["reward", "words"]')
        if offer_band
        else None,
    )


def check_options(tally: Tally, chosen: str) -> Html:
    options = (
        el("option", name, value=name, selected=name == chosen) for name, _ in _counts(tally)
    )
    return join(el("option", "any", value=""), options)


def question(file: str, option: str, asks: str, choices: Mapping[str, str]) -> Html:
    """Radio buttons for the one column, or tick boxes for any number of agents."""
    kind = "radio" if option == "column" else "checkbox"
    return el(
        "fieldset",
        el("legend", f"{file} does not say {asks}."),
        (
            el(
                "label",
                el("input", type=kind, name=file, value=name, data_option=option),
                " ",
                name,
                " ",
                el("small", example),
            )
            for name, example in choices.items()
        ),
        el("button", "Use this choice", data_choose=True),
        class_="notice",
    )


def page_of(rows: Sequence[Row], query: Query) -> Html:
    shown = [row for row in rows if query.admits(*row)]
    shown.sort(key=lambda row: _ORDERS[query.sort](row[1]))
    shown = shown[::-1] if query.descending else shown
    page = max(min(query.page, (len(shown) - 1) // PAGE), 0)
    part = shown[page * PAGE : (page + 1) * PAGE]
    if not part:
        return el("p", "No reply matches.", class_="note")
    return join(
        el(
            "table",
            el("thead", el("tr", (_heading(name, query) for name in _ORDERS))),
            el("tbody", (el("tr", (el("td", cell) for cell in _cells(*row))) for row in part)),
            class_="results",
        ),
        el(
            "div",
            el("button", "Previous", id="page-back", data_page=page - 1, disabled=page == 0),
            el("p", f"{page * PAGE + 1:,} to {page * PAGE + len(part):,} of {len(shown):,}"),
            el("button", "Next", id="page-on", data_page=page + 1, disabled=part[-1] is shown[-1]),
            class_="bar",
        ),
    )


def _heading(name: str, query: Query) -> Html:
    order = ("descending" if query.descending else "ascending") if name == query.sort else None
    arrow = {"ascending": " ▲", "descending": " ▼", None: ""}[order]
    button = el("button", name, arrow, data_sort=name, id=f"sort-{name.split()[0]}")
    return el("th", button, scope="col", aria_sort=order)


def _cells(source: str, score: Score) -> list[Content]:
    text = marked(score)
    if len(score.text) > LONG_REPLY:
        text = el("details", el("summary", score.text[:120], "…"), text)
    sure = {
        failure.check: el("small", f"{failure.confidence:.0%} sure")
        for failure in score.failed
        if failure.confidence is not None
    }
    checked = "" if score.decision_checked else ", unchecked"
    return [
        [el("small", source), text],
        f"{score.words:,}",
        [
            el("b", "✓ Compliant" if score.compliant else "✗ Not compliant"),
            el("small", "as far as checked") if score.compliant and not score.complete else None,
            el("small", f"reward {score.reward:.2f}"),
            el("small", f"decision: {score.decision}{checked}"),
        ],
        el("ol", (el("li", name, sure.get(name)) for name in _failed(score))),
    ]

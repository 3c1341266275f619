"""The scores of whole conversations, as the page and the report show them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from policylab.replies.review.charts import NO_AGENT, Bar, chart
from policylab.replies.review.figures import Review
from policylab.replies.review.periods import Period, period_name, starts_of
from policylab.replies.review.scorecards import Scored, by_check, mean
from policylab.reports.markup import Html, counted, el, join, table

_METHOD = (
    "A conversation's score is the weighted share that it kept of the rules that applied. "
    "Breaking a critical rule makes it 0."
)


def scorecard_view(review: Review, period: Period, live: bool = False) -> Html:
    """Nothing, if every conversation is a lone reply and no rule asks for more."""
    cards = review.scorecards
    every = list(cards.each()) if cards.are_wanted else []
    if not (whole := mean(each for _, each in every)).n:
        return join()
    periods = defaultdict[str, list[Scored]](list)
    for first, each in every:
        periods[starts_of((first.date or "")[:10])[period]].append(each)
    agents = sorted(cards.by_agent().items(), key=lambda pair: (mean(pair[1]).value, pair[0]))
    starts = sorted(periods, key=lambda start: start or "last")
    shares = by_check(each for _, each in every)
    bars = [
        Bar(review.rules[check], shares[check], _note(review, check), _opens(review, check), check)
        for check in sorted(shares, key=lambda check: shares[check].value)
    ]
    return join(
        el("h3" if live else "h2", "Whole conversations"),
        el(
            "p",
            f"Mean score: {whole.value:.0%}, over {counted(whole.n, 'conversation')}.",
            class_="headline",
        ),
        el("p", _METHOD, class_="note"),
        _means(
            review, "Agent", {name or NO_AGENT: own for name, own in agents if any(review.agents)}
        ),
        _means(
            review,
            period.title(),
            {period_name(period, s): periods[s] for s in starts if any(starts)},
        ),
        el("h3", "Conversations that kept each rule"),
        chart("kept", bars, live),
    )


def _means(review: Review, heading: str, groups: Mapping[str, Sequence[Scored]]) -> Html | None:
    columns = 4 if review.policy.critical else 3
    means = ((name, mean(own)) for name, own in groups.items())
    rows = [
        [name, f"{each.value:.0%}", f"{each.n:,}", f"{each.critical:,}"][:columns]
        for name, each in means
        if each.n
    ]
    headings = [heading, "Mean score", "Conversations", "Broke a critical rule"][:columns]
    return table(headings, rows, class_="accounts") if rows else None


def _note(review: Review, check: str) -> str:
    return "critical" if check in review.policy.critical else ""


def _opens(review: Review, check: str) -> dict[str, str]:
    key = next(key for key, rule in review.rulebook.items() if check in rule.checks)
    return {"rule": key, "show": ""}

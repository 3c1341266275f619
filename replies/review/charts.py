"""A review's charts. The page and the report draw the same ones; on the page, each bar is a button."""

import json
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from policylab.replies.review.figures import Figures, Review
from policylab.replies.review.periods import Period, period_name
from policylab.reports.markup import Html, counted, el, join
from policylab.scorer.score import LENGTH
from policylab.scorer.share import Share

NO_AGENT = "Agent not given"
FEW = 30  # With fewer replies than this, a bar is drawn pale.
MOST_BARS = 200


class Bar(NamedTuple):
    """`opens` is the query for its replies."""

    label: str
    share: Share
    note: str
    opens: Mapping[str, str]


def headline(figures: Figures) -> Html:
    share = figures.overall
    what = f"{share.count:,} of {counted(share.n, 'reply', 'replies')} compliant"
    notes = [f"The 95% interval is {_interval(share)}."]
    if figures.tally.unknown:
        notes.append(
            f"Of the compliant, {figures.tally.unknown:,} passed only the checks that could run."
        )
    if figures.marked:
        marked = counted(figures.marked, "reply", "replies")
        notes.append(f"Marks on {marked} changed {counted(figures.overturned, 'verdict')}.")
    return join(
        el("p", f"{what} ({_percent(share)})", class_="headline"),
        el("p", " ".join(notes), class_="note"),
    )


def by_agent(review: Review, live: bool = False) -> Html:
    team, bars = review.team.overall, []
    for name in review.ranked_agents():
        share = review.agents[name].overall
        bars.append(Bar(name or NO_AGENT, share, standing(share, team), {"agent": name}))
    return _chart("agent", bars, live, team=team)


def standing(share: Share, team: Share) -> str:
    """In words, and only as far as the interval bears out."""
    (low, high), usual = share.interval, team.count / team.n
    if share.n == team.n:
        return ""
    if high < usual or low > usual:
        return "below the team" if high < usual else "above the team"
    return "too few replies to tell" if share.n < FEW else "in line with the team"


def by_period(figures: Figures, period: Period, live: bool = False) -> Html:
    shares = figures.by_period[period]
    starts = sorted(shares, key=lambda start: start or "last")
    bars = [Bar(period_name(period, s), shares[s], "", {"start": s}) for s in starts]
    return _chart("period", bars, live, team=figures.overall)


def by_rule(review: Review, figures: Figures, live: bool = False, every: bool = True) -> Html:
    """Breaches, the most frequent first. Without `every`, only the rules that were broken."""
    rules = sorted(review.rules, key=lambda rule: -figures.broken[rule])
    bars = []
    for rule in (rule for rule in rules if every or figures.broken[rule]):
        # The replies that a person picked to read are no fair sample, so they make no share.
        share = Share() if rule in review.for_a_person else figures.breaches(rule)
        opens = {"rule": rule, "show": "" if share.n or figures.broken[rule] else "unchecked"}
        bars.append(Bar(review.rules[rule], share, _about_rule(review, figures, rule), opens))
    highest = max((bar.share.interval[1] for bar in bars if bar.share.n), default=1)
    return _chart("rule", bars, live, top=next(t for t in (0.1, 0.25, 0.5, 1) if highest <= t))


def _about_rule(review: Review, figures: Figures, rule: str) -> str:
    if rule in review.for_a_person:
        found = figures.broken[rule]
        return "needs a person" + f", who marked {counted(found, 'breach', 'breaches')}" * bool(
            found
        )
    notes = []
    if unchecked := figures.unchecked[rule]:
        notes.append(f"could not run on {counted(unchecked, 'reply', 'replies')}")
    if rule != LENGTH and (wrong := figures.false_flags[rule]).n:
        rate = f"{_percent(wrong)}, {_interval(wrong)}"
        notes.append(f"false flags: {wrong.count:,} of {wrong.n:,} marked ({rate})")
    if missed := figures.missed[rule]:
        notes.append(f"{missed:,} missed")
    return "; ".join(notes)


def _chart(
    name: str, bars: Iterable[Bar], live: bool, team: Share | None = None, top: float = 1
) -> Html:
    every = list(bars)
    shown = every[:MOST_BARS] if live else every
    axis = el("span", el("small", "0%"), el("small", f"{top:.0%}"), class_="axis")
    rows = (el("li", _row(bar, live, team, top), data_count=bar.share.count, data_n=bar.share.n)
            for bar in shown)  # fmt: skip
    rest = len(every) - len(shown)
    return join(
        el("ul", rows, class_=f"shares by-{name}"),
        el("div", axis, class_="share", aria_hidden="true") if shown else None,
        el("p", f"The report has {rest:,} more.", class_="note") if rest else None,
    )


def _row(bar: Bar, live: bool, team: Share | None, top: float) -> Html:
    share = bar.share
    figure = join(el("b", _percent(share)), f" {share.count:,} of {share.n:,} ")
    parts = (
        el("span", bar.label, el("small", bar.note) if bar.note else None, class_="label"),
        _drawing(share, team, top),
        el(
            "span",
            [figure, el("small", _interval(share))] if share.n else "not checked",
            class_="figure",
        ),
    )
    if live:
        return el("button", parts, type="button", class_="share", data_opens=json.dumps(bar.opens))
    return el("div", parts, class_="share")


def _drawing(share: Share, team: Share | None, top: float) -> Html:
    """SVG, since a printer leaves backgrounds out."""

    def at(value: float) -> str:
        return f"{100 * value / top:.2f}%"

    def line(x1: float, x2: float, y1: int, y2: int, kind: str = "whisker") -> Html:
        return el("line", x1=at(x1), x2=at(x2), y1=y1, y2=y2, class_=kind)

    shapes = [el("rect", width="100%", y=4, height=14, class_="track")]
    if share.n:
        low, high = share.interval
        kind = "fill few" if share.n < FEW else "fill"
        shapes.append(el("rect", width=at(share.count / share.n), y=4, height=14, class_=kind))
        shapes += [line(low, high, 11, 11), line(low, low, 7, 15), line(high, high, 7, 15)]
    if team and team.n:
        shapes.append(line(team.count / team.n, team.count / team.n, -6, 28, "team"))
    return el("svg", shapes, height=22, aria_hidden="true")


def _percent(share: Share) -> str:
    """Rounding never makes all of what is not all, nor none of some."""
    if not share.n:
        return "–"
    text = f"{share.count / share.n:.0%}"
    if 0 < share.count < share.n and text in ("0%", "100%"):
        return "<1%" if text == "0%" else ">99%"
    return text


def _interval(share: Share) -> str:
    low, high = share.interval
    return f"{100 * low:.0f}–{100 * high:.0f}%"

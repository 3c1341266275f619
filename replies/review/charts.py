"""A review's charts. The page and the report draw the same ones; on the page, each bar is a button."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from zlib import crc32

from policylab.replies.grading import Batch
from policylab.replies.review.figures import Figures, Review
from policylab.replies.review.periods import Period, period_name
from policylab.reports.coverage import gaps
from policylab.reports.markup import Html, counted, el, join
from policylab.scorer.score import BROKEN, DOES_NOT_APPLY, KEPT, NOT_CHECKED, Outcome
from policylab.scorer.share import Share

NO_AGENT = "Agent not given"
FEW = 30  # With fewer replies than this, a bar is drawn pale.
MOST_BARS = 200
_NONE = Share()


class Bar(NamedTuple):
    """`opens` is the query for its replies."""

    label: str
    share: Share
    note: str
    opens: Mapping[str, str]
    key: str = ""  # What tells it from the others, where that query does not.


def headline(figures: Figures) -> Html:
    tally, share, notes = figures.tally, figures.no_breach, []
    if share.n:
        notes.append(f"That is {_percent(share)}, with a 95% interval of {_interval(share)}.")
    if share.n and tally.unknown:
        notes.append(f"Compliant: {tally.passed:,}. Not fully checked: {tally.unknown:,}.")
    if figures.marked:
        marked = counted(figures.marked, "reply", "replies")
        notes.append(f"Marks on {marked} changed {counted(figures.overturned, 'verdict')}.")
    return join(
        el("p", tally.headline(), class_="headline"), el("p", " ".join(notes), class_="note")
    )


def caveats(review: Review, batch: Batch, live: bool = False) -> Html:
    """What the figures leave out. A `live` page shows the checks that did not run with their controls."""
    policy, reading = review.policy, batch.reading
    notes = list(reading.missing)
    if count := len(reading.problems) + reading.more_problems:
        notes.append(
            f"Reading the files met {counted(count, 'problem')}, so some replies may be missing. "
            "They are listed with what was read."
        )
    if policy.unconfirmed:
        notes.append(
            "Drafted rules that nobody has confirmed, and which may not check what the rulebook "
            f"means: {policy.unconfirmed:,}."
        )
    notes += [] if live else _not_run(review)
    if left := sum(not rule.automatic for rule in review.rulebook.values()):
        notes.append(f"Rules that only a person can check: {left:,}.")
    return el("ul", (el("li", note) for note in notes), class_="caveats") if notes else Html("")


def _not_run(review: Review) -> list[str]:
    """And why not, for a reader who knows the rules and not their ids."""
    tally, by_cause = review.team.tally, defaultdict[str, list[str]](list)
    for gap in gaps(tally):
        cause = f"Could not be checked in {gap.replies:,} of {tally.n:,} replies, {gap.cause}"
        by_cause[cause].append(f"“{review.rules[gap.check]}”")
    for check, words in review.rules.items():
        if check in review.policy.skipped:
            by_cause["Skipped on request"].append(f"“{words}”")
    return [f"{cause}: {' '.join(rules)}" for cause, rules in by_cause.items()]


def by_agent(review: Review, live: bool = False) -> Html:
    team, bars = review.team.no_breach, []
    for name in review.ranked_agents():
        share = review.agents[name].no_breach
        bars.append(Bar(name or NO_AGENT, share, standing(share, team), {"agent": name}))
    return chart("agent", bars, live, team=team)


def standing(share: Share, team: Share) -> str:
    """In words, and only as far as the interval bears out."""
    (low, high), usual = share.interval, team.value
    if share.n in (0, team.n):
        return ""
    if high < usual or low > usual:
        return "below the team" if high < usual else "above the team"
    return "too few replies to tell" if share.n < FEW else "in line with the team"


def by_period(figures: Figures, period: Period, live: bool = False) -> Html:
    shares = figures.by_period[period]
    starts = sorted(shares, key=lambda start: start or "last")
    team = figures.no_breach
    bars = [
        Bar(period_name(period, start), shares[start] if team.n else team, "", {"start": start})
        for start in starts
    ]
    return chart("period", bars, live, team=team)


def by_rule(review: Review, figures: Figures, live: bool = False, every: bool = True) -> Html:
    """Breaches, the most frequent first. Without `every`, only the rules that were broken."""
    bars, outcomes = [], figures.by_rule()
    for key in sorted(outcomes, key=lambda key: -outcomes[key][BROKEN]):
        rule, own = review.rulebook[key], outcomes[key]
        # The replies that a person picked to read are no fair sample, so they make no share.
        share = Share(own[BROKEN], own[BROKEN] + own[KEPT]) if rule.automatic else Share()
        opens = {"rule": key, "show": "" if share.n or own[BROKEN] else "unchecked"}
        if every or own[BROKEN]:
            bars.append(Bar(rule.words, share, "; ".join(_about(review, figures, key, own)), opens))
    highest = max((bar.share.interval[1] for bar in bars if bar.share.n), default=1)
    return chart("rule", bars, live, top=next(t for t in (0.1, 0.25, 0.5, 1) if highest <= t))


def _about(review: Review, figures: Figures, key: str, own: Counter[Outcome]) -> Iterator[str]:
    rule = review.rulebook[key]
    if not rule.automatic:
        found = counted(own[BROKEN], "breach", "breaches")
        yield f"needs a person, who marked {found}" if own[BROKEN] else "needs a person"
        return
    if rule.automatic != rule.checks:
        yield "a part of it needs a person"
    if rule.automatic & review.policy.skipped:
        yield "skipped" if rule.automatic <= review.policy.skipped else "skipped in part"
    elif own[NOT_CHECKED]:
        yield f"could not run on {counted(own[NOT_CHECKED], 'reply', 'replies')}"
    if own[DOES_NOT_APPLY]:
        yield f"did not apply to {counted(own[DOES_NOT_APPLY], 'reply', 'replies')}"
    if (wrong := figures.false_flags[key]).n:
        yield f"false flags: {wrong} marked ({_percent(wrong)}, {_interval(wrong)})"
    if missed := figures.missed[key]:
        yield f"{missed:,} missed"


def chart(name: str, bars: list[Bar], live: bool, team: Share = _NONE, top: float = 1) -> Html:
    shown = bars[:MOST_BARS] if live else bars
    axis = el("span", el("small", "0%"), el("small", f"{top:.0%}"), class_="axis")
    rows = (_item(name, bar, live, _parts(bar, team, top)) for bar in shown)
    rest = len(bars) - len(shown)
    return join(
        el("ul", rows, class_=f"shares by-{name}"),
        el("div", axis, class_="share", aria_hidden="true") if shown else None,
        el("p", f"The report has {rest:,} more.", class_="note") if rest else None,
    )


def _item(name: str, bar: Bar, live: bool, parts: Html) -> Html:
    counts = {"data_count": bar.share.count, "data_n": bar.share.n}
    if not live:
        return el("li", el("div", parts, class_="share"), **counts)
    # An id that holds when the order changes keeps the keyboard on its bar.
    key = f"bar-{name}-{crc32(json.dumps(bar.key or next(iter(bar.opens.values()))).encode())}"
    sends = {"data_click": "open_replies", "data_with": json.dumps(bar.opens)}
    button = el("button", parts, type="button", id=f"{key}-button", class_="share", **sends)
    return el("li", button, id=key, **counts)


def _parts(bar: Bar, team: Share, top: float) -> Html:
    share = bar.share
    label = el("span", bar.label, el("small", bar.note) if bar.note else None, class_="label")
    counts = el("b", _percent(share)), f" {share} ", el("small", _interval(share))
    figure = el("span", counts if share.n else "not checked", class_="figure")
    return join(label, _drawing(share, team, top), figure)


def _drawing(share: Share, team: Share, top: float) -> Html:
    """SVG, since a printer leaves backgrounds out."""

    def at(value: float) -> str:
        return f"{100 * value / top:.2f}%"

    def line(x1: float, x2: float, y1: int, y2: int, kind: str = "whisker") -> Html:
        return el("line", x1=at(x1), x2=at(x2), y1=y1, y2=y2, class_=kind)

    shapes = [el("rect", width="100%", y=4, height=14, class_="track")]
    if share.n:
        low, high = share.interval
        kind = "fill few" if share.n < FEW else "fill"
        shapes.append(el("rect", width=at(share.value), y=4, height=14, class_=kind))
        shapes += [line(low, high, 11, 11), line(low, low, 7, 15), line(high, high, 7, 15)]
    if team.n:
        shapes.append(line(team.value, team.value, -6, 28, "team"))
    return el("svg", shapes, height=22, aria_hidden="true")


def _percent(share: Share) -> str:
    """Rounding never makes all of what is not all, nor none of some."""
    text = f"{share.value:.0%}"
    if 0 < share.count < share.n and text in ("0%", "100%"):
        return "<1%" if text == "0%" else ">99%"
    return text


def _interval(share: Share) -> str:
    low, high = share.interval
    return f"{100 * low:.0f}–{100 * high:.0f}%"

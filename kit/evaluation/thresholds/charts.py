"""A model's thresholds, drawn against the policy's."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from policylab.kit.evaluation.arms import Arm
from policylab.kit.evaluation.thresholds.found import Boundary, Found, Threshold
from policylab.kit.evaluation.thresholds.lines import number, touch
from policylab.reports.chart import Axis, Frame, shares
from policylab.reports.markup import Content, Html, el
from policylab.reports.reply import fact_text

STYLE = """
.threshold { break-inside: avoid; } .threshold h3 { margin: 1.2rem 0 .1rem; font-size: 1.05rem; }
.sweeps, .one-arm { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(21rem, 100%), 1fr));
  column-gap: 2rem; }
.one-arm .threshold { display: grid; grid-row: span 2; grid-template-rows: subgrid; }
.one-arm .sweeps { align-content: start; }
.threshold h3 small { display: block; font-size: .9rem; font-weight: 400; }
.sweeps figure { display: grid; grid-row: span 2; grid-template-rows: subgrid; margin: 0 0 .5rem; }
.sweeps figcaption { font-size: .9rem; }
.sweeps .chart { position: relative; height: 5.5rem; margin: 1.7rem 1rem 1.7rem 3rem; font-size: .75rem; }
.sweeps svg { display: block; width: 100%; height: 100%; overflow: visible; }
.sweeps polyline { fill: none; stroke: #0b5c73; stroke-width: 2; stroke-linecap: round;
  vector-effect: non-scaling-stroke; }
.sweeps .rule { stroke: #dcd9cf; stroke-width: 1; } .sweeps .dot { stroke-width: 7; }
.sweeps .theirs { stroke: #1f2528; stroke-width: 1.2; stroke-dasharray: 3 4; }
.sweeps rect { fill: #ece9df; } .sweeps .differs { fill: #f6cf6b; fill-opacity: .6; }
.sweeps .chart span { position: absolute; white-space: nowrap; color: #566065; }
.sweeps .x { top: 100%; transform: translate(-50%, .35rem); }
.sweeps .y { right: 100%; transform: translate(-.6rem, 50%); }
.sweeps .chart .whose { bottom: 100%; transform: translate(-50%, -.3rem); color: #1f2528; }
.sweeps .chart .own { color: #0b5c73; font-weight: 700; }
"""
_HOW = (
    "The same cases were asked with one fact changed. Each dot is the share of replies that approve "
    "at one value. The policy approves in the grey part, and in the amber part the model's line "
    "differs from it. A pair is one case just inside the policy's threshold and just outside it."
)
_CLEAR = 18  # From the model's label to a tick, in hundredths of the width.


def charts_of(every: Sequence[Threshold]) -> Iterator[Content]:
    """A threshold's arms stand side by side. With one arm, the thresholds do."""
    if every:
        yield el("h2", "Its thresholds, against the policy's"), el("p", _HOW, class_="note")
        yield el("div", map(_section, every), class_=len(every[0].arms) == 1 and "one-arm")


def _section(threshold: Threshold) -> Html:
    policy = el("small", f"The policy {threshold.policy.words}.")
    head = f"{threshold.kind}, by {threshold.fact} ", policy
    arms = el("div", (_figure(threshold, arm) for arm in threshold.arms), class_="sweeps")
    return el("section", el("h3", head), arms, class_="threshold")


def _figure(threshold: Threshold, arm: Arm) -> Html:
    own = threshold.arms[arm]
    words = f"{arm.label} {own.words}"
    detail = f"Pairs right: {own.pairs_right} of {own.pairs}."
    if own.turns:
        detail += f" {own.fits} of {own.n} replies fit that line."
    if own.undecided:
        detail += f" {own.undecided} of {own.n} state no clear decision."
    verdict = el("b", "✓ " if own.same else "✗ ", words)
    caption = el("figcaption", verdict, el("br"), el("small", detail))
    return el("figure", caption, (_chart if threshold.step else _bars)(threshold, own, words))


def _bars(threshold: Threshold, own: Found, description: str) -> Html:
    """A fact that is no number has a bar for each value."""
    points, width = own.points, round(100 / len(own.points), 2)
    ticks = [(at + 0.5, fact_text(point.value)) for at, point in enumerate(points)]
    frame, parts = Frame(Axis(0, len(points), ticks), shares(ticks=2)), []
    for at, ((middle, name), point) in enumerate(zip(ticks, points, strict=True)):
        wanted, share = name in threshold.policy.approves, point.approve / (point.n or 1)
        differs = _has_decided(own) and point.n > 0 and (share > 0.5) != wanted
        parts += _shaded(round(at * width, 2), width, wanted, differs)
        if point.n:
            parts.append(frame.line([(middle, 0), (middle, share)]))
            parts.append(frame.line([(middle, share)] * 2, class_="dot"))
    return frame.draw(description, parts)


def _chart(threshold: Threshold, own: Found, description: str) -> Html:
    values = [float(point.value) for arm in threshold.arms.values() for point in arm.points]
    x, policy = Axis(min(values), max(values), []), threshold.policy
    ends = [end for end in (x.low, x.high) if all(_apart(x, end, at) for at in _middles(own))]
    frame = Frame(Axis(x.low, x.high, [(end, number(end)) for end in ends]), shares(ticks=2))
    points = [(float(each.value), each.approve / each.n) for each in own.points if each.n]
    lines = [
        _shading(x, policy, own),
        (frame.line([(at, 0), (at, 1)], class_="theirs") for at in _middles(policy)),
        frame.line(points),
        (frame.line([point, point], class_="dot") for point in points),
    ]
    labels = (
        el("span", f"{whose}: {name}", class_=style, style=f"left:{x.along(at)}%")
        for whose, line, style in (("policy", policy, "whose"), ("model", own, "x own"))
        for at, name in zip(_middles(line), _names(line, threshold.step), strict=True)
    )
    return frame.draw(description, lines, labels)


def _apart(x: Axis, one: float, other: float) -> bool:
    return abs(x.along(one) - x.along(other)) > _CLEAR


def _middles(line: Boundary) -> list[float]:
    return [(low + high) / 2 for low, high in line.turns or ()]


def _names(line: Boundary, step: float) -> Iterator[str]:
    """Of each turn: the value beside it that is approved, or its span if the sides do not touch."""
    for at, (low, high) in enumerate(line.turns or ()):
        approved = low if line.approves_first == (at % 2 == 0) else high
        yield number(approved) if touch(low, high, step) else f"{number(low)} to {number(high)}"


def _shading(x: Axis, policy: Boundary, own: Found) -> Iterator[Html]:
    """The model's line is compared only over the values that it was asked."""

    def approves(line: Boundary, value: float) -> bool:
        passed = sum(at < value for at in _middles(line))
        return line.approves_first == (passed % 2 == 0)

    last = float(own.points[-1].value)
    turns = [at for line in (policy, own) for at in _middles(line)]
    has_line = own.turns is not None and _has_decided(own)
    for low, high in pairwise(sorted({x.low, *turns, last, x.high})):
        wanted, left = approves(policy, middle := (low + high) / 2), x.along(low)
        differs = has_line and middle < last and approves(own, middle) != wanted
        yield from _shaded(left, round(x.along(high) - left, 2), wanted, differs)


def _shaded(left: float, width: float, wanted: bool, differs: bool) -> list[Html]:
    styles = [style for style, is_due in ((None, wanted), ("differs", differs)) if is_due]
    return [el("rect", x=left, y=0, width=width, height=100, class_=style) for style in styles]


def _has_decided(own: Found) -> bool:
    return own.undecided < own.n

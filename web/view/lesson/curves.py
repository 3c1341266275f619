"""The curves of a run, over faint lines for the runs before it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from policylab.engine.figures import recent
from policylab.reports.chart import Axis, Frame, shares, spread, steps_axis
from policylab.reports.markup import Content, Html, el, join, percent
from policylab.reports.reply import spoken

Columns = Mapping[str, Sequence[float]]
Runs = Mapping[str, Columns]  # By their names.

_NAMES = {
    "wording": "Wording passes",
    "decisions": "Right decisions",
    "compliant": "Compliant",
    "reward": "Reward",
    "base_score": "The base's score, a word",
    "variety": "Distinct replies",
    "undecided": "No decision",
    "wrong_length": "length",
}
_REWARD_AXIS = Axis(0, 1, [(0, "0"), (0.5, "0.5"), (1, "1")])
_STYLES = {"reward": "earned", "undecided": "failure"}
_MOST_POINTS = 200
_LEADER = 0.04  # Of the frame's width: the stroke that ties a name to the end of its line.
EARLIER_SHOWN = 4


def _at(columns: Columns, name: str, step: int) -> float:
    return columns[name][step - 1] if name == "variety" else recent(columns[name], step)


def _spelled(name: str, value: float) -> str:
    return f"{value:.2f}".replace("-", "−") if name in ("reward", "base_score") else percent(value)


def _axis(names: Sequence[str], runs: Sequence[Columns]) -> Axis:
    """The base's score has no floor, so its axis grows to hold each line."""
    if list(names) == ["base_score"]:
        lines = ((run, step) for run in runs for step in range(len(run.get(names[0], ()))))
        lowest = min((_at(run, names[0], step + 1) for run, step in lines), default=0)
        low = -0.8 * max(math.ceil(lowest / -0.8), 1)
        return Axis(low, 0, [(at, f"{at:zg}".replace("-", "−")) for at in (low, low / 2, 0)])
    return _REWARD_AXIS if list(names) == ["reward"] else shares(ticks=2)


@dataclass
class _Line:
    """One column of one run. Each of its points is placed once."""

    frame: Frame
    name: str
    _places: list[str] = field(default_factory=list)

    def draw(self, columns: Columns, **attributes: object) -> Html:
        last = min(len(columns.get(self.name, ())), int(self.frame.x.high))
        for step in range(len(self._places) + 1, last + 1):
            point = step, _at(columns, self.name, step)
            self._places.append("{},{}".format(*self.frame.place(point)))
        thinned = self._places[:: -1 - last // _MOST_POINTS]
        return el("polyline", points=" ".join(thinned), **attributes)


class _Chart:
    """The last of `names` is the one that earlier runs are drawn for."""

    def __init__(
        self, id_: str, names: Sequence[str], steps: int, axis: Axis, earlier: Runs
    ) -> None:
        self.axis = axis
        self._id, self._names, self._steps, self._several = id_, names, steps, len(names) > 1
        self._frame = Frame(steps_axis(steps), axis)
        self._lines = [_Line(self._frame, name) for name in names]
        self._earlier = {run: columns for run, columns in earlier.items() if columns.get(names[-1])}
        self._gap = (0.125 if self._several else 0.16) * (axis.high - axis.low)

    def draw(self, columns: Columns) -> Html:
        lines = [
            line.draw(columns, id=f"{self._id}-{line.name}", class_=self._style(line.name))
            for line in self._lines
        ]
        described = " and ".join(_NAMES[name] for name in self._names) + ", by step"
        faint, stopped = self._faint
        style = "" if self._several else "panel compared" if self._earlier else "panel"
        chart = self._frame.draw(
            described, [faint, lines], self._ends(columns), stopped, class_=style
        )
        return chart if self._several else el("div", el("p", _NAMES[self._names[0]]), chart)

    def _style(self, name: str) -> str:
        return _STYLES.get(name, name) if self._several else "alone"

    def _last(self, run: str) -> tuple[int, float]:
        step = min(len(self._earlier[run][self._names[-1]]), self._steps)
        return step, _at(self._earlier[run], self._names[-1], step)

    @cached_property
    def _faint(self) -> tuple[Html, Html]:
        """The earlier runs' lines, and the names of those that stop inside the frame."""
        frame, name = self._frame, self._names[-1]
        lines = (_Line(frame, name).draw(run, class_="earlier") for run in self._earlier.values())
        short = {run: self._last(run) for run in self._earlier if self._last(run)[0] < self._steps}
        heights = spread([y for _, y in short.values()], self._gap, frame.y.low, frame.y.high)
        leaders, names = [], []
        for (run, (step, value)), height in zip(short.items(), heights, strict=True):
            place = step + _LEADER * self._steps, height
            leaders.append(frame.line([(step, value), place], class_="leader"))
            names.append(frame.label_at(f"{run}: {_spelled(name, value)}", place))
        return join(lines, leaders), join(names)

    def _ends(self, columns: Columns) -> Iterator[Html]:
        ends: list[tuple[Content, float, str]] = []
        for name in (name for name in self._names if columns.get(name)):
            value = _at(columns, name, len(columns[name]))
            title = f"{_NAMES[name]} " if self._several else ""
            ends.append(([title, el("b", _spelled(name, value))], value, self._style(name)))
        for run in self._earlier:
            step, value = self._last(run)
            if step == self._steps:
                ends.append((f"{run}: {_spelled(self._names[-1], value)}", value, "earlier"))
        axis = self._frame.y
        heights = spread([value for _, value, _ in ends], self._gap, axis.low, axis.high)
        margin, leaders = Frame(Axis(0, 1, []), axis), []
        for (text, value, style), height in zip(ends, heights, strict=True):
            leaders.append(margin.line([(0, value), (1, height)], class_="leader"))
            yield self._frame.label(text, height, style)
        picture = {"viewBox": "0 0 100 100", "preserveAspectRatio": "none", "aria_hidden": "true"}
        yield el("svg", leaders, class_="leaders", **picture)


def lesson_charts(name: str, charts: Sequence[Sequence[str]], columns: Columns, steps: int) -> Html:
    """Drawn beside the experiment that is about them."""
    drawn = []
    for index, names in enumerate(charts):
        chart = _Chart(f"lesson-{name}{index}", names, steps, _axis(names, [columns]), {})
        drawn.append((len(names) > 1, chart.draw(columns)))
    panels = el("div", (chart for wide, chart in drawn if not wide), class_="panels")
    return join((chart for wide, chart in drawn if wide), panels)


class Curves:
    """The charts of one run. They follow from its columns alone, which may have grown each time."""

    def __init__(self, steps: int, earlier: Runs) -> None:
        self._steps, self._earlier = steps, earlier
        self._charts: dict[tuple[str, ...], _Chart] = {}
        self._small = Frame(steps_axis(steps), shares(0.3, ticks=1))
        self._failures: dict[str, _Line] = {}

    def main(self, columns: Columns) -> Html:
        names = ["wording", "decisions"] if "decisions" in columns else ["reward"]
        return self._chart(columns, "line", *names, "compliant")

    def panels(self, columns: Columns) -> Html:
        names = ("decisions", "reward", "base_score", "variety")
        return join(self._chart(columns, "panel", name) for name in names if name in columns)

    def failures(self, columns: Columns) -> Html:
        names = [name for name in columns if name.startswith("fails ")]
        names += ["wrong_length"] if "wrong_length" in columns else []
        return join(self._failure(name, columns) for name in names)

    def _failure(self, name: str, columns: Columns) -> Html:
        title = _NAMES.get(name) or spoken(name.removeprefix("fails "))
        line = self._failures.setdefault(name, _Line(self._small, name))
        described = f"Share of replies that fail {title}, by step"
        chart = self._small.draw(described, line.draw(columns, class_="failure"), class_="small")
        share = el("b", percent(_at(columns, name, len(columns[name]))))
        return el("div", el("p", title, " ", share), chart)

    def _chart(self, columns: Columns, id_: str, *names: str) -> Html:
        axis = _axis(names, [columns, *self._earlier.values()])
        if names not in self._charts or self._charts[names].axis != axis:
            self._charts[names] = _Chart(id_, names, self._steps, axis, self._earlier)
        return self._charts[names].draw(columns)

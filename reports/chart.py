"""Line charts: axes, lines and labels that do not overprint."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from policylab.reports.markup import Content, Html, el, join

Point = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    def along(self, value: float) -> float:
        """From 0 to 100, kept inside the frame."""
        share = (value - self.low) / ((self.high - self.low) or 1)
        return round(100 * min(max(share, 0), 1), 2)


def shares(top: float = 1.0, ticks: int = 4) -> Axis:
    return Axis(0, top, [(top * i / ticks, f"{top * i / ticks:.0%}") for i in range(ticks + 1)])


def steps_axis(steps: int) -> Axis:
    middle = [(steps // 2, str(steps // 2))] if steps > 3 else []
    return Axis(0, steps, [(0, "0"), *middle, (steps, f"step {steps}")])


@dataclass(frozen=True)
class Frame:
    x: Axis
    y: Axis

    def place(self, point: Point) -> Point:
        return self.x.along(point[0]), round(100 - self.y.along(point[1]), 2)

    def line(self, points: Iterable[Point] = (), **attributes: object) -> Html:
        places = " ".join(f"{x},{y}" for x, y in map(self.place, points))
        return el("polyline", points=places, **attributes)

    def label(self, text: Content, value: float, class_: str = "") -> Html:
        """A line's name, to the right of the frame, at the height where the line ends."""
        top = f"top:{100 - self.y.along(value):.1f}%"
        return el("span", text, class_=f"end {class_}", style=top)

    def label_at(self, text: Content, point: Point) -> Html:
        """The name of a faint line that stops inside the frame."""
        return el(
            "span", text, class_="end earlier", style="left:{}%;top:{}%".format(*self.place(point))
        )

    def draw(self, description: str, lines: Content, *labels: Content, class_: str = "") -> Html:
        rules, ticks = self._axes
        picture = {"viewBox": "0 0 100 100", "preserveAspectRatio": "none", "role": "img"}
        svg = el("svg", rules, lines, aria_label=description, **picture)
        return el("div", svg, ticks, labels, class_=f"chart {class_}")

    @cached_property
    def _axes(self) -> tuple[Html, Html]:
        x, y = self.x, self.y
        rules = (self.line([(x.low, v), (x.high, v)], class_="rule") for v, _ in y.ticks)
        up = (el("span", text, class_="y", style=f"bottom:{y.along(v)}%") for v, text in y.ticks)
        along = (el("span", text, class_="x", style=f"left:{x.along(v)}%") for v, text in x.ticks)
        return join(rules), join(up, along)


def spread(values: Sequence[float], gap: float, bottom: float, top: float) -> list[float]:
    """Heights for labels: as near their values as they can be while `gap` apart."""
    placed, order = list(values), sorted(range(len(values)), key=lambda i: -values[i])
    for index in order:
        placed[index] = min(placed[index], top)
        top = placed[index] - gap
    for index in reversed(order):
        placed[index] = max(placed[index], bottom)
        bottom = placed[index] + gap
    return placed

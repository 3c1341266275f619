"""The grid: a square for each reply, a column for each step."""

import js
from shared.dom import TYPE_CHECKING, by_id, field, on

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

ROWS = 16
CELL = 10  # Canvas pixels. The style sheet scales them, so a resize needs no redrawing.
# Lightness falls as the reward rises, so the ramp reads without colour vision too.
RAMP = ((250, 224, 150), (140, 190, 174), (23, 101, 125))
WRONG = "#9c2a12"
MOVES = {
    "ArrowLeft": (-1, 0),
    "ArrowRight": (1, 0),
    "ArrowUp": (0, -1),
    "ArrowDown": (0, 1),
    "PageUp": (-10, 0),
    "PageDown": (10, 0),
    "Home": (-10_000, 0),
    "End": (10_000, 0),
}


def colour(reward: float) -> str:
    low, high = (RAMP[0], RAMP[1]) if reward < 0.5 else (RAMP[1], RAMP[2])
    along = 2 * reward - (reward >= 0.5)
    red, green, blue = (round(low[i] + (high[i] - low[i]) * along) for i in range(3))
    return f"rgb({red},{green},{blue})"


class Grid:
    """Pointing shows a reply until one is pinned by a click, a tap or a key."""

    def __init__(self, on_choice: "Callable[[], None]") -> None:
        self.element, self.canvas = by_id("grid"), by_id("squares")
        self.pen = self.canvas.getContext("2d")
        self.steps, self.drawn, self.chosen = 1, 0, (0, 0)
        self.pinned = self.tapped = False
        self._on_choice = on_choice
        self._stillness = js.matchMedia("(prefers-reduced-motion: reduce)")
        on(self.canvas, "pointermove", self._point)
        on(self.canvas, "click", self._click)
        on(self.element, "keydown", self._key)

    def follow(self, answer: "Any") -> None:
        if steps := field(answer, "steps"):
            self._reset(steps)
        if columns := field(answer, "columns"):
            for column in columns:
                if column is not None:  # Otherwise its replies were not kept.
                    self._paint(column[0], column[1], column[2])
                self.drawn += 1
            self.element.setAttribute("data-steps", str(self.drawn))
            if not self.pinned and self.drawn % 8 == 0 and not self._stillness.matches:
                self._scroll_to(self.drawn + 8)
        if (cursor := field(answer, "cursor")) and (cursor[0] or cursor[1]):
            self.chosen = cursor[0], cursor[1]
            self._hold(True)
            self._mark()
            self._scroll_to(cursor[0])

    def pin(self, step: int, row: int) -> None:
        if self.drawn:
            self._hold(True)
            self._choose(step, row)

    def _reset(self, steps: int) -> None:
        if self.drawn:  # Scrolling lays the page out, which the first column should not wait for.
            self.element.scrollLeft = 0
        self.steps, self.drawn, self.chosen = steps, 0, (0, 0)
        self.canvas.width, self.canvas.height = steps * CELL, ROWS * CELL
        self.element.style.setProperty("--steps", str(steps))
        self.element.setAttribute("data-steps", "0")
        by_id("legend-unchecked").hidden = True
        self._hold(False)
        self._mark()

    def _paint(self, rewards: "Any", wrong: "Any", unchecked: "Any") -> None:
        left, pen = self.drawn * CELL, self.pen
        for row in range(ROWS):
            pen.fillStyle = colour(rewards[row])
            pen.fillRect(left, row * CELL, CELL - 1, CELL - 1)
            if wrong[row]:
                pen.fillStyle = WRONG
                pen.fillRect(left + 2, row * CELL + 2, CELL - 5, CELL - 5)
        for row in unchecked:  # Hollow, as it is neither a pass nor a breach.
            pen.clearRect(left + 2, row * CELL + 2, CELL - 5, CELL - 5)
            by_id("legend-unchecked").hidden = False

    def _under(self, event: "Any") -> "tuple[int, int]":
        step = int(event.offsetX / self.canvas.clientWidth * self.steps)
        return step, int(event.offsetY / self.canvas.clientHeight * ROWS)

    def _point(self, event: "Any") -> None:
        if not self.pinned and event.pointerType == "mouse":
            step, row = self._under(event)
            if step < self.drawn:
                self._choose(step, row)

    def _click(self, event: "Any") -> None:
        step, row = self._under(event)
        if step < self.drawn:
            self.tapped = field(event, "pointerType") == "touch"
            self.pin(step, row)

    def _key(self, event: "Any") -> None:
        if event.key == "Escape":
            self._hold(False)
        elif event.key in MOVES and self.drawn:
            event.preventDefault()
            across, down = MOVES[event.key]
            self.pin(self.chosen[0] + across, self.chosen[1] + down)
            self._scroll_to(self.chosen[0])

    def _hold(self, pinned: bool) -> None:
        self.pinned = pinned
        by_id("cursor").className = "pinned" if pinned else ""

    def _choose(self, step: int, row: int) -> None:
        place = max(0, min(step, self.drawn - 1)), max(0, min(row, ROWS - 1))
        if place != self.chosen or self.tapped:
            self.chosen = place
            self._mark()
            self._on_choice()

    def _mark(self) -> None:
        (step, row), style = self.chosen, by_id("cursor").style
        style.left, style.top = f"{100 * step / self.steps}%", f"{100 * row / ROWS}%"

    def _scroll_to(self, step: int) -> None:
        """On a narrow screen the grid scrolls sideways. Keep this column in view."""
        x = step / self.steps * self.canvas.clientWidth
        left, width = self.element.scrollLeft, self.element.clientWidth
        self.element.scrollLeft = max(min(left, x - 16), x + 16 - width)

"""Looking inside: any reply with its group, and a case of the visitor's own."""

import js
from lesson.grid import ROWS, Grid
from shared.dom import TYPE_CHECKING, Latest, by_id, on
from shared.session import Session

if TYPE_CHECKING:
    pass


class Inside:
    def __init__(self, session: Session, grid: Grid) -> None:
        self.session, self.grid = session, grid
        grid.listeners.append(Latest(self._choose))
        on("inside-where", "input", lambda _: self._slide())

    async def _choose(self) -> None:
        step, row = self.grid.chosen
        await self.session.tell("choose", "inside-step inside-group", step=step, row=row)
        if self.grid.tapped:
            self.grid.tapped = False
            verdict = by_id("square").querySelector(".verdict")
            if verdict and verdict.getBoundingClientRect().bottom > js.innerHeight:
                verdict.scrollIntoView(False)

    def _slide(self) -> None:
        steps, groups = by_id("inside-step"), by_id("inside-group")
        row = (int(groups.value) - 1) * ROWS // int(groups.max)
        self.grid.pin(int(steps.value) - 1, row)
        steps.value = self.grid.chosen[0] + 1

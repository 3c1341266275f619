"""The lesson as a page: arriving at it, drawing it, and the work that goes on between events."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from policylab.scorer.errors import InputError
from policylab.web.lessons import wording
from policylab.web.worker.core.app import REFUSALS, Visit, event
from policylab.web.worker.core.entry import Answer, Pending
from policylab.web.worker.core.screen import Screen
from policylab.web.worker.editor.state import Editor
from policylab.web.worker.lesson import own_case, storage
from policylab.web.worker.lesson.drawing.charts import Charts
from policylab.web.worker.lesson.drawing.controls import adopting, examples, rulebook, switches
from policylab.web.worker.lesson.drawing.run import reply, running
from policylab.web.worker.lesson.events import Events
from policylab.web.worker.lesson.links import read_link
from policylab.web.worker.lesson.model import lab
from policylab.web.worker.lesson.state import Project, State, Work
from policylab.web.worker.lesson.storage import Place, Storage
from policylab.web.worker.lesson.training import why_untrainable


class Session(Events):
    async def warm(self, app: str, name: str) -> None:
        await lab.load(app, name)

    async def open(self, address: str, storage: str, **arrival: Any) -> Answer:
        from policylab.web.worker.core.browser import stopping_slow_patterns

        await lab.load(arrival["app"], arrival["name"])
        visit = await Visit.fetched(address, storage)
        more = await self.prepare(visit, arrival["app"])
        with stopping_slow_patterns():
            self.begin(visit, policy=arrival["policy"], returning=arrival["returning"], **more)
            return dict(self.advance())  # So the first drawing has the first column.

    async def prepare(self, visit: Visit, app: str) -> dict[str, Any]:
        """Whatever else `restore` takes."""
        return {}

    def goals_for(self, policy: str) -> str:
        return str(wording("labs")[lab.name]["goals"])

    def restore(self, visit: Visit, policy: str, returning: bool = False) -> None:
        lab.policy = policy
        self.settle_in(visit, policy, returning)

    def settle_in(self, visit: Visit, policy: str, returning: bool) -> None:
        """`policy` is the page's own. One who is `returning`, by Back or a reload, has asked for no
        new run, and nor has a link with no settings. A bad link says so, and the defaults run."""
        goals = self.goals_for(lab.policy)
        editor = Editor(policy, visit.stored, storage.policy_key(), asks_first=True)
        shipped = Project(lab.policy, lab.policy, Work(goals))
        self.state = state = State(shipped, editor, Work(goals), notes=self.notes)
        place, asked = storage.recall(state, visit), visit.address if "=" in visit.address else ""
        self._charts, stays = Charts(), returning or not asked
        try:
            state.follow_address(place.link if place and stays else asked)
        except InputError as error:
            self.notes["run-note"] = f"In this link, {error} The default settings are running."
        try:
            if place and _continues(state, place, stays):
                self._return_to(place)
                if returning and asked not in ("", place.link):
                    state.revisit(asked)
            elif not why_untrainable(lab.policy):
                state.unasked = state.start()
        except REFUSALS as error:
            self.notes["run-note"] = f"Not started: {error}"
        self._storage = Storage(state, place)

    def _return_to(self, place: Place) -> None:
        state = self.state
        state.work.viewed, state.work.chosen = place.viewed, place.chosen
        state.unasked = state.newest if place.unasked else None
        state.take_up_the_run(place.paused)
        if training := state.training:
            training.owed = max(
                min(place.steps, training.record.planned) - training.record.steps, 0
            )
            with suppress(Pending):  # The rest are then taken as the reader gets to them.
                while training.owed:
                    state.train()
        with suppress(InputError):  # The policy may have been edited in another tab since.
            state.own_settings = read_link(place.own, state.policy).settings
            for name, text in place.mistyped.items():
                state.set_switch(name, text)
            if place.compared:
                state.compare()

    def draw(self, screen: Screen) -> None:
        self.draw_status(screen)
        for part in (switches, rulebook, examples, reply, adopting, self._charts):
            part(self.state, screen)

    def draw_status(self, screen: Screen) -> None:
        running(self.state, screen)

    def persist(self, screen: Screen) -> None:
        self._storage.persist(self.state, screen)

    @property
    def busy(self) -> bool:
        return self._next_piece() is not None

    @event("run-note", "Stopped: {}", quiet=True)
    def advance(self) -> None:
        if piece := self._next_piece():
            piece()

    def _next_piece(self) -> Callable[[], None] | None:
        """Of whatever work is due. Nothing comes before a run's first column."""
        state, comparison = self.state, self.state.standing_comparison
        if state.before_first_step:
            return state.train
        if state.editor.busy:
            return state.editor.advance
        if state.obstacles_due:
            return self._find_obstacles
        if comparison and not comparison.finished:
            return state.compare_some
        return state.train if state.training and state.training.due else None

    def _find_obstacles(self) -> None:
        self.state.obstacles = self.state.policy, own_case.in_the_way(self.state.policy)


def _continues(state: State, place: Place, stays: bool) -> bool:
    """Whether the visitor has come to the run that this tab kept, and not for a new one."""
    run = state.newest
    if run is None or run.number != place.run:
        return False
    return stays or str(state.link) in (place.link, run.fragment)

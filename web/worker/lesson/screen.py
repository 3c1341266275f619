from dataclasses import replace

from policylab.web.worker.core.screen import Screen
from policylab.web.worker.lesson import drawing, project, storage
from policylab.web.worker.lesson.model import lab
from policylab.web.worker.lesson.state import State

_KEPT_STEPS = 300  # The replies of a longer run would not fit a tab's session storage.


class Page:
    def __init__(self) -> None:
        self._charts, self._columns = drawing.Charts(), 0

    def draw(self, state: State, screen: Screen) -> None:
        for part in (
            drawing.switches,
            drawing.running,
            drawing.reply,
            drawing.adopting,
            self._charts,
        ):
            part(state, screen.put)
        screen.send("address", str(state.link))
        screen.send("policy", state.work.policy)
        screen.send("redraft", state.work.draft, lambda: True)
        run = state.shown

        def reset() -> int:
            self._columns = 0
            return run.planned if run else state.work.settings.steps

        screen.send("steps", run or state.work.settings.steps, reset)
        if run and (new := run.grid[self._columns :]):
            screen.send("columns", (run, run.steps), lambda: [[c.rewards, c.wrong] for c in new])
            self._columns += len(new)


def persist(state: State, screen: Screen) -> None:
    run, work = state.shown, state.work
    for key, text in storage.texts(state).items():
        screen.store(key, text)
    screen.store(storage.in_use_key(), work.in_use, lambda: storage.in_use_file(state))

    def runs() -> str:
        fitting = [r if r.steps <= _KEPT_STEPS else replace(r, grid=[]) for r in work.runs]
        runs = replace(state.shipped, runs=fitting, trained=work.trained)
        link = replace(state.link, settings=runs.settings, experiment=None)
        return project.write_work(runs, link) if work.trained else ""

    screen.keep(f"runs 1 {lab.name}", (run, bool(run and run.measured)), runs)

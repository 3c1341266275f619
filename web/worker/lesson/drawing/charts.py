"""The grid, the curves and the tables of results."""

from functools import partial

from policylab.reports.markup import Html, el, join
from policylab.web.lessons import Experiment
from policylab.web.view.lesson.before_after import before_and_after, outcome
from policylab.web.view.lesson.curves import EARLIER_SHOWN, Curves, lesson_charts
from policylab.web.view.lesson.inside import threshold_charts
from policylab.web.worker.core.screen import HTML, Screen
from policylab.web.worker.lesson.history import Column, RunRecord
from policylab.web.worker.lesson.links import guided_experiments
from policylab.web.worker.lesson.state import State

# Steps between drawings while a run moves. The curves are of ten-step averages, and change slowly.
MAIN_EVERY, OTHERS_EVERY = 3, 20


class Charts:
    """It keeps the points that it has placed, so that a step's drawing costs the same all along."""

    def __init__(self) -> None:
        self._of: tuple[RunRecord | None, Curves] | None = None
        self._columns_sent = 0

    def __call__(self, state: State, screen: Screen) -> None:
        run, runs = state.shown, state.work.runs
        planned = run.planned if run else state.work.settings.steps
        screen.send("steps", run or planned, lambda: planned)
        if self._of is None or self._of[0] is not run:
            others = [each for each in runs if each is not run and each is not state.newest]
            earlier = {f"Run {each.number}": each.columns for each in others[-EARLIER_SHOWN:]}
            self._of = run, Curves(planned, earlier)
            screen.send("cursor", run, lambda: state.work.chosen)
            self._columns_sent = 0
        if run and (new := run.grid[self._columns_sent :]):
            screen.send("columns", (run, run.steps), lambda: list(map(_squares, new)))
            self._columns_sent += len(new)
        curves, columns = self._of[1], run.columns if run else {}
        screen.put("curves", HTML, _seldom(state, run, MAIN_EVERY), lambda: curves.main(columns))
        screen.put("panels", HTML, _seldom(state, run), lambda: curves.panels(columns))
        screen.put("failure-curves", HTML, _seldom(state, run), lambda: curves.failures(columns))
        screen.put("thresholds", HTML, run and run.thresholds, partial(_thresholds, run))
        screen.put("before-after", HTML, (run, run and run.measured), partial(_before_after, run))
        for each in guided_experiments():
            its = next((run for run in reversed(runs) if run.experiment == each.id), None)
            key = _seldom(state, its), its and its.thresholds
            screen.put(f"figure-{each.id}", HTML, key, partial(_figure, each, its))
            told = its, its and its.lesson
            screen.put(f"outcome-{each.id}", HTML, told, partial(_outcome, each, its))


def _squares(column: Column | None) -> object:
    return column and [column.rewards, column.wrong, column.unchecked]


def _seldom(
    state: State, run: RunRecord | None, every: int = OTHERS_EVERY
) -> tuple[RunRecord | None, int]:
    """A key that changes every few steps of a run, and whenever it stands still."""
    if run is None:
        return None, 0
    training = state.training
    moving = training and training.record is run and training.due and run.steps < run.planned
    return run, run.steps - (run.steps - 1) % every if moving else run.steps


def _thresholds(run: RunRecord | None) -> Html:
    if run is None or run.thresholds is None:
        return el("p", "Drawn after some steps.", class_="note")
    return threshold_charts(run.thresholds)


def _before_after(run: RunRecord | None) -> Html:
    if run is None or not run.measured:
        return el("p", "Measured when training ends.", class_="note")
    return before_and_after(run.measured, run.number)


def _figure(experiment: Experiment, run: RunRecord | None) -> Html:
    if run is None or not run.steps:
        return join()
    charts = lesson_charts(experiment.id, experiment.charts, run.columns, run.planned)
    return join(charts, _thresholds(run) if experiment.thresholds else None)


def _outcome(experiment: Experiment, run: RunRecord | None) -> Html:
    if run is None or run.lesson is None:
        return join()
    told = run.lesson
    said = outcome(experiment.choices, run.predicted, told.choice, told.says, told.why)
    return join(said, _before_after(run))

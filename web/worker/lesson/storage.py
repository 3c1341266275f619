"""What the browser keeps. The 1 in each key is the version of what it holds.

The policy, the goals and the adapter in use are stored for later visits. The runs and the place in
them are kept for this tab, so that Back, a link and a reload all return there.

The runs are too large to write at each step, so while one moves they are written every few seconds.
The step is always written. Training is repeatable, so the steps in between are simply taken again.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from policylab.engine.settings import Settings
from policylab.scorer.errors import InputError
from policylab.web.worker.core.app import Visit
from policylab.web.worker.core.records import from_json, to_text
from policylab.web.worker.core.screen import Screen
from policylab.web.worker.lesson.grading import Example
from policylab.web.worker.lesson.history import Column, RunRecord
from policylab.web.worker.lesson.links import Link
from policylab.web.worker.lesson.model import lab
from policylab.web.worker.lesson.project import project_file, read_project
from policylab.web.worker.lesson.state import State

STEPS_KEPT = 300  # The replies of more would not fit a tab's session storage. The latest are kept.
CHECKPOINT_SECONDS = 3


@dataclass(frozen=True)
class Place:
    """`link` is the address, and `own` the link to go back to after an experiment.

    `slot` is where the next step's replies go.
    """

    link: str
    run: int
    steps: int = 0
    paused: bool = False
    viewed: int = 0
    chosen: tuple[int, int] = (0, 0)
    own: str = ""
    compared: bool = False
    unasked: bool = False
    mistyped: dict[str, str] = field(default_factory=dict)
    slot: int = 0


def policy_key() -> str:
    return "policy 1" if lab.name == "larkfield" else key("policy")


def key(what: str) -> str:
    return f"{what} 1 {lab.name}"


class Storage:
    """Each step's replies go into the next of a ring of keys, so a step writes only its own."""

    def __init__(self, state: State, place: Place | None) -> None:
        self._run = state.newest
        self._written = len(self._run.grid) if self._run else 0
        self._slot = place.slot if place else 0
        self._kept: tuple[RunRecord | None, int, bool] = None, 0, False
        self._kept_at = 0.0

    def persist(self, state: State, screen: Screen) -> None:
        """What is as it was shipped is stored as nothing, so that it follows the site."""
        work, shipped = state.work, state.shipped.work
        state.editor.persist(screen)
        screen.store(key("goals"), "" if work.goals == shipped.goals else work.goals or " ")
        screen.store(key("in use"), work.in_use, lambda: _in_use_file(state))
        screen.keep(key("runs"), self._checkpoint(state), lambda: _runs_file(state))
        screen.keep(key("examples"), state.examples, lambda: to_text(state.examples))
        if (run := state.newest) is not self._run:
            self._run, self._written = run, 0
        if run:
            for step in range(max(self._written, len(run.grid) - STEPS_KEPT), len(run.grid)):
                column = run.number, run.fragment, step, run.grid[step]
                screen.keep(key(f"step {self._slot}"), (run, step), partial(to_text, column))
                self._slot = (self._slot + 1) % STEPS_KEPT
            self._written = len(run.grid)
        screen.keep(key("place"), place := _place(state, self._slot), lambda: to_text(place))

    def _checkpoint(self, state: State) -> object:
        """How far the newest run had come when it was last due to be written."""
        run, training = state.newest, state.training
        seconds = training.seconds if training else 0
        # The second step is written so that the run is; a visit's first column does not wait.
        is_moving = run and run is self._kept[0] and run.steps != 2 and training and training.due
        if not is_moving or seconds > self._kept_at + CHECKPOINT_SECONDS:
            self._kept = run, run.steps if run else 0, bool(run and run.measured)
            self._kept_at = seconds
        return self._kept


def _place(state: State, slot: int) -> Place:
    work, run, training = state.work, state.newest, state.training
    comparison = state.standing_comparison
    return Place(
        link=str(state.link),
        run=run.number if run else 0,
        steps=run.steps if run else 0,
        paused=not training or training.paused,
        viewed=work.viewed,
        chosen=work.chosen,
        own=str(Link(state.own_settings)) if work.experiment else "",
        compared=bool(comparison and comparison.candidate is work.trained),
        unasked=run is state.unasked,
        mistyped={name: text for name, (text, _) in state.mistyped.items()},
        slot=slot,
    )


def _in_use_file(state: State) -> str:
    return _file_of(state, in_use=state.work.in_use) if state.work.in_use else ""


def _runs_file(state: State) -> str:
    runs = [replace(run, grid=[]) for run in state.work.runs]
    return _file_of(state, runs=runs, trained=state.work.trained)


def _file_of(state: State, **parts: Any) -> str:
    """A project that holds only these."""
    only = replace(state.shipped, work=replace(state.shipped.work, **parts))
    return project_file(only, Link(Settings()))


def recall(state: State, visit: Visit) -> Place | None:
    """Fills in the state, and gives the place where this tab was, if it has runs."""
    work, shipped = state.work, state.shipped
    goals = visit.stored.get(key("goals")) or shipped.work.goals
    work.goals = "" if goals == " " else goals
    state.examples = kept(visit.kept, key("examples"), tuple[Example, ...]) or ()
    try:
        if text := visit.stored.get(key("in use")):
            name = "The adapter that this browser kept"
            work.in_use = read_project(text.encode(), name, shipped.policy).work.in_use
    except InputError as error:
        state.notes["compare-status"] = str(error)
    try:
        if text := visit.kept.get(key("runs")):
            found = read_project(text.encode(), "The runs that this tab kept", shipped.policy).work
            work.runs, work.trained = found.runs, found.trained
    except InputError as error:
        state.notes["run-note"] = str(error)
    if (run := state.newest) is None:
        return None
    place: Place = kept(visit.kept, key("place"), Place) or Place(run.fragment, run.number)
    columns = dict(_columns(visit, place.slot))
    for each in work.runs:
        steps = range(each.steps)
        each.grid = each.grid or [columns.get((each.number, each.fragment, n)) for n in steps]
    return place


def _columns(visit: Visit, oldest: int) -> Iterator[tuple[tuple[int, str, int], Column]]:
    """The newest come last, since a run of an earlier project or base may have had the same number."""
    for slot in range(oldest, oldest + STEPS_KEPT):
        name = key(f"step {slot % STEPS_KEPT}")
        if found := kept(visit.kept, name, tuple[int, str, int, Column]):
            with suppress(InputError, ValueError):
                found[3].check(lab.base.vocabulary.writable)
                yield found[:3], found[3]


def kept(area: Mapping[str, str], name: str, shape: Any) -> Any:
    with suppress(InputError, ValueError, KeyError):
        return from_json(shape, json.loads(area[name]), name)
    return None

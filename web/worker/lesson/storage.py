"""What the browser keeps between visits, by key. The 1 is each one's version."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from policylab.engine.settings import Settings
from policylab.scorer.errors import InputError
from policylab.web.worker.core.app import Visit
from policylab.web.worker.core.screen import Screen
from policylab.web.worker.lesson.links import Link
from policylab.web.worker.lesson.model import lab
from policylab.web.worker.lesson.project import project_file, read_project
from policylab.web.worker.lesson.state import State

STEPS_KEPT = 300  # The replies of more would not fit a tab's session storage.


def _key(what: str) -> str:
    return f"{what} 1 {lab.name}"


def policy_key() -> str:
    return "policy 1" if lab.name == "larkfield" else _key("policy")


def persist(state: State, screen: Screen) -> None:
    """What is as it was shipped is stored as nothing, so that it follows the site."""
    work, shipped, run = state.work, state.shipped.work, state.shown
    state.editor.persist(screen)
    screen.store(_key("goals"), "" if work.goals == shipped.goals else work.goals or " ")
    screen.store(_key("in use"), work.in_use, lambda: _in_use_file(state))
    screen.keep(_key("runs"), (run, bool(run and run.measured)), lambda: _runs_file(state))


def _in_use_file(state: State) -> str:
    """A project that holds only the adapter in use."""
    in_use = state.work.in_use
    return _file_of(state, in_use=in_use) if in_use else ""


def _runs_file(state: State) -> str:
    work = state.work
    fitting = [run if run.steps <= STEPS_KEPT else replace(run, grid=[]) for run in work.runs]
    return _file_of(state, runs=fitting, trained=work.trained) if work.trained else ""


def _file_of(state: State, **parts: Any) -> str:
    only = replace(state.shipped, work=replace(state.shipped.work, **parts))
    return project_file(only, Link(Settings()))


def recall(state: State, visit: Visit) -> None:
    work, shipped, stored = state.work, state.shipped, visit.stored
    goals = stored.get(_key("goals")) or shipped.work.goals
    work.goals = "" if goals == " " else goals
    if kept := stored.get(_key("in use")):
        try:
            name = "The adapter that this browser kept"
            work.in_use = read_project(kept.encode(), name, shipped.policy).work.in_use
        except InputError as error:
            state.notes["compare-status"] = str(error)
    if kept := visit.kept.get(_key("runs")):
        with suppress(InputError):
            earlier = read_project(kept.encode(), "This tab's runs", shipped.policy).work
            work.runs, work.trained = earlier.runs, earlier.trained

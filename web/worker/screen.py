"""The page, drawn from the state. Only what differs from the last drawing is sent."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from policylab.web.worker import keeper, parts, storage
from policylab.web.worker.entry import Answer
from policylab.web.worker.state import State

_NOTHING = object()
_KEPT_STEPS = 300  # The replies of a longer run would not fit a tab's session storage.


class Screen:
    """An answer's `set` lists [an element's id, a property, its value], in the order to apply them."""

    def __init__(self, state: State) -> None:
        self._drawn: dict[tuple[str, str], Any] = {}
        self._answer: Answer = {}
        self._columns = 0
        self._charts = parts.Charts()
        self._remember(state)  # What was just read from storage is not written back.

    def changes(self, state: State) -> Answer:
        answer: Answer = {"set": []}
        self._answer = answer
        self._remember(state)
        for part in (parts.switches, parts.running, parts.reply, parts.adopting, self._charts):
            part(state, self._put)
        for name, value in (("address", str(state.link)), ("policy", state.work.policy)):
            if self._differs(name, "", value):
                answer[name] = value
        if self._differs("draft", "", state.work.draft):
            answer["redraft"] = True
        self._grid(state)
        self._keep(state)
        trial, training = state.standing_trial, state.training
        due = state.obstacles_due or (trial and not trial.finished) or (training and training.due)
        return answer | {"busy": bool(due)}

    def _differs(self, name: str, prop: str, key: object) -> bool:
        was, self._drawn[name, prop] = self._drawn.get((name, prop), _NOTHING), key
        return was is not key and bool(was != key)

    def _put(
        self, name: str, prop: str, key: object, make: Callable[[], object] | None = None
    ) -> None:
        """Without `make` the key is the value. With it, the key tells when to make a new one."""
        if self._differs(name, prop, key):
            self._answer["set"].append([name, prop, make() if make else key])

    def _remember(self, state: State) -> None:
        stored = {k: v for k, v in storage.texts(state).items() if self._differs(k, "stored", v)}
        if self._differs("in use", "stored", state.work.in_use):
            stored[storage.in_use_key()] = storage.in_use_file(state)
        if stored:
            self._answer["stored"] = stored

    def _grid(self, state: State) -> None:
        run = state.shown
        if self._differs("grid", "", run or state.work.settings.steps):
            self._answer["steps"] = run.planned if run else state.work.settings.steps
            self._columns = 0
        if run and (new := run.grid[self._columns :]):
            self._answer["columns"] = [[column.rewards, column.wrong] for column in new]
            self._columns += len(new)

    def _keep(self, state: State) -> None:
        """The runs, for this tab to come back to: as each begins, and as it ends."""
        run, work = state.shown, state.work
        if self._differs("kept", "", (run, bool(run and run.measured))):
            fitting = [r if r.steps <= _KEPT_STEPS else replace(r, grid=[]) for r in work.runs]
            runs = replace(state.shipped, runs=fitting, trained=work.trained)
            link = replace(state.link, settings=runs.settings, experiment=None)
            self._answer["kept"] = keeper.write_work(runs, link) if work.trained else ""

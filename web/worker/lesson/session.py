"""All that a visitor can do in a lab. Each event changes the state, and answers with what to redraw."""

from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import replace
from inspect import isawaitable
from typing import Any

from policylab.engine.settings import Settings
from policylab.experiment import gate
from policylab.experiment.project import MAX_BYTES, refuse_if_large
from policylab.reports.markup import Html
from policylab.scorer.errors import InputError
from policylab.scorer.language.patterns import SlowPatternError
from policylab.web.lessons import wording
from policylab.web.worker.core.app import REFUSALS, App, Visit, event
from policylab.web.worker.core.entry import Answer
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.core.screen import Screen
from policylab.web.worker.editor.state import Editor
from policylab.web.worker.lesson import own_case, project, storage
from policylab.web.worker.lesson.comparison import Comparison, lab_goals
from policylab.web.worker.lesson.drawing.adoption import adopting
from policylab.web.worker.lesson.drawing.charts import Charts
from policylab.web.worker.lesson.drawing.rulebook import rulebook
from policylab.web.worker.lesson.drawing.run import reply, running
from policylab.web.worker.lesson.drawing.switches import switches
from policylab.web.worker.lesson.grading import UNGRADED, graded
from policylab.web.worker.lesson.links import Link, read_link
from policylab.web.worker.lesson.model import Snapshot, lab
from policylab.web.worker.lesson.state import Project, Saved, State, Work
from policylab.web.worker.lesson.training import Training, trainable


class Session(App):
    state: State

    async def warm(self, app: str, name: str) -> None:
        await lab.load(app, name)

    async def open(self, address: str, storage: str, **arrival: Any) -> Answer:
        from policylab.web.worker.core.browser import stopping_slow_patterns

        await lab.load(arrival["app"], arrival["name"])
        visit = await Visit.fetched(address, storage)
        with stopping_slow_patterns():
            self.begin(visit, policy=arrival["policy"])
            return dict(self.advance())  # So the first drawing has the first column.

    def restore(self, visit: Visit, policy: str) -> None:
        """`policy` is the lab's own. A link with a bad setting says so, and the defaults run."""
        goals = wording("labs")[lab.name]["goals"]
        editor = Editor(policy, visit.stored, storage.policy_key(), asks_first=True)
        shipped = Project(policy, policy, Work(goals))
        self.state = state = State(shipped, editor, Work(goals), notes=self.notes)
        self._charts = Charts()
        storage.recall(state, visit)
        try:
            state.follow_address(visit.address if "=" in visit.address else "")
        except InputError as error:
            state.notes["run-note"] = f"In this link, {error} The default settings are running."
        if not (state.shown and state.shown.measured and state.shown.grid):
            try:
                state.unasked = state.start()
            except InputError as error:
                state.notes["run-note"] = f"Not started: {error}"

    def draw(self, screen: Screen) -> None:
        for part in (switches, rulebook, running, reply, adopting, self._charts):
            part(self.state, screen)

    def persist(self, screen: Screen) -> None:
        storage.persist(self.state, screen)

    @property
    def busy(self) -> bool:
        state, comparison, training = (
            self.state,
            self.state.standing_comparison,
            self.state.training,
        )
        comparing = comparison and not comparison.finished
        return bool(
            state.editor.busy or state.obstacles_due or comparing or (training and training.due)
        )

    @event("run-note", quiet=True)
    def advance(self) -> None:
        """The next piece of whatever work is due."""
        state, comparison = self.state, self.state.standing_comparison
        try:
            if state.editor.busy and not state.before_first_step:
                state.editor.advance()
            elif state.obstacles_due and not state.before_first_step:
                state.obstacles = state.policy, own_case.in_the_way(state.policy)
            elif comparison and not comparison.finished:
                state.comparison = None  # So that one that fails is not taken up again.
                comparison.advance()
                state.comparison = comparison
            elif (training := state.training) and training.due:
                state.training = None
                training.advance()
                state.training, state.work.trained = training, training.trained
        except REFUSALS as error:
            raise InputError(f"Stopped: {error}") from None

    @event("run-note", "Not started: {}")
    def start_over(self, own: bool = False) -> None:
        """With `own`, on the visitor's policy, whatever experiment was on."""
        if own:
            self.state.leave_experiment()
        self.state.require_readable_switches()
        self.state.start()

    @event("run-note", "Not started: in this link, {}")
    def follow(self, address: str, predicted: int | None = None) -> None:
        self.state.follow_address(address)
        self.state.start(predicted)

    @event("run-note", "Not started: {}")
    def repeat(self, number: int, sure: bool = False) -> Answer | None:
        """An earlier run again, on the policy that it had."""
        state = self.state
        if not (run := next((run for run in state.work.runs if run.number == number), None)):
            return None
        link = read_link(run.fragment, run.policy)
        if not link.experiment:
            incoming = replace(state.project, policy=run.policy, draft=run.policy)
            if state.unsaved(incoming) and not sure:
                return {"ask": f"Run {number} had another policy. Replace your edited one with it?"}
            state.editor.adopt(run.policy)
        state.follow(link)
        self.state.start()
        return None

    @event("run-note", quiet=True)
    def pause(self, step: bool = False) -> None:
        """Pause or resume. With `step`, pause, or take one step if already paused."""
        if training := self.state.training:
            training.owed += step and training.paused
            training.paused = step or not training.paused

    @event("run-note", quiet=True)
    def choose(self, step: int, row: int) -> None:
        self.state.chosen = step, row

    @event("run-note")
    def set_switch(self, name: str, text: str) -> None:
        self.state.set_switch(name, text)

    @event("run-note")
    def reset_switches(self) -> None:
        """From an experiment to the visitor's own settings, and from those to the defaults."""
        if self.state.work.experiment:
            self.state.leave_experiment()
        else:
            self.state.follow(Link(Settings()))

    @event("policy-status")
    def edit(self, action: str, **arguments: Any) -> Any:
        with self.state.editing() as editor:
            outcome = editor.handle(action, **arguments)
        return self._edit_later(outcome) if isawaitable(outcome) else outcome

    async def _edit_later(self, outcome: Awaitable[Answer | None]) -> Answer | None:
        with self.state.editing():
            return await outcome

    @event("policy-status")
    def set_price(self, name: str, text: str) -> None:
        self.state.price = text

    @event("compare-status")
    def set_goals(self, name: str, text: str) -> None:
        self.state.work.goals = text

    @event("compare-status")
    def compare(self) -> None:
        state, work = self.state, self.state.work
        if (comparison := state.standing_comparison) and not comparison.finished:
            return
        state.editor.require_valid()
        lab_goals(work.goals)
        trainable(state.policy)
        state.comparison = Comparison(self._newest(), work.in_use, state.policy)

    @event("compare-status")
    def activate(self) -> Answer:
        """With no verdict standing, as on a double click's second click, there is nothing to do."""
        work, comparison = self.state.work, self.state.standing_comparison
        if comparison and comparison.finished:
            gate.require(comparison.conditions(lab_goals(work.goals)))
            work.in_use = comparison.candidate
        return {"focus": ["compare"]}

    @event("project-status", "Not saved: {}")
    def save(self) -> Answer:
        state, name = self.state, f"{lab.name}-project.json"
        state.require_readable_switches()
        state.saved = Saved(f"Saved {name}.", state.project.marks())
        return {"file": project.project_file(state.project, state.link), "name": name}

    async def open_project(self, files: list[dict[str, Any]], sure: bool = False) -> Answer:
        from policylab.web.worker.core.browser import download

        if not files:
            return self.changes()
        name, size, url = (files[0][key] for key in ("name", "size", "url"))
        data = await download(url) if size <= MAX_BYTES else b""
        return dict(self.read_project(name, size, data, sure))

    @event("project-status", "{} Nothing was changed.")
    def read_project(self, name: str, size: int, data: bytes, sure: bool = False) -> Answer | None:
        state = self.state
        refuse_if_large(size, name)
        opened = project.read_project(data, name, state.shipped.policy)
        if (lost := state.unsaved(opened)) and not sure:
            return {"ask": f"Opening {name} replaces what you have not saved: {', '.join(lost)}."}
        saved = Saved(f"Opened {name}.", opened.marks())
        for text in (opened.policy, opened.draft):
            state.editor.adopt(text)
        self.state = State(state.shipped, state.editor, opened.work, saved=saved, notes=self.notes)
        run, trained = self.state.shown, opened.work.trained
        if run and trained and (trained.run, trained.steps) == (run.number, run.planned):
            with suppress(InputError):  # Its policy may have been edited since.
                if not run.measured:
                    trainable(run.policy)
                    self.state.training = Training(run, trained)
        return None

    @event("project-status")
    def export(self, what: str) -> Answer:
        work = self.state.work
        if what == "csv":
            answer = project.run_as_csv(work.runs)
        elif what == "grid":
            if not (self.state.shown and self.state.shown.grid):
                raise InputError("The grid is empty. Start a run first.")
            answer = {"name": f"{lab.name}-grid.png", "picture": True}
        elif snapshot := work.in_use if what == "in-use" else self._newest():
            answer = project.adapter_file(snapshot)
        else:
            raise InputError("No adapter is in use. Compare a candidate and activate it first.")
        self.state.notes["project-status"] = f"Saved {answer['name']}."
        return answer

    @event("case-note")
    def draw_case(self, fields: dict[str, str], anew: bool = False, **_: str) -> Answer:
        html = {"case-fields": own_case.case_fields(self.state.policy, fields, anew)}
        return {"html": html, "focus": [] if anew else ["case-kind"]}

    @event("case-note")
    def answer_case(self, fields: dict[str, str]) -> Answer:
        try:
            replies = own_case.replies_to(self.state.policy, self.state.work, fields)
        except REFUSALS as error:
            self.notes["case-note"], replies = str(error), Html("")
        return {"html": {"case-replies": replies}}

    @event("grade-note", quiet=True)
    def grade(self, text: str, facts: dict[str, str], by_meaning: bool = False) -> Answer:
        self.notes.pop("grade-note", None)
        try:
            return {"html": graded(self.state.policy, text, facts, by_meaning)}
        except SlowPatternError as error:
            self.notes["grade-note"] = f"The policy, {error}"
        except InputError as error:
            self.notes["grade-note"] = str(error)
        return {"html": UNGRADED}

    @event("kit-status")
    def estimate_kit(self, fields: dict[str, str], **_: str) -> Answer:
        from policylab.web.view.estimate import estimate

        return {"html": {"kit-estimate": estimate(fields)}}

    @event("kit-status")
    async def download_kit(self, url: str) -> Answer:
        from policylab.web.worker.core.kit import kit_download

        policy = self.state.policy
        answer = await kit_download(url, policy, {})
        name = policy_of(policy).name
        self.notes["kit-status"] = f'The kit holds the policy "{name}" and no training file.'
        return answer

    def _newest(self) -> Snapshot:
        if self.state.work.trained is None:
            raise InputError("There is no trained adapter yet. Start a run, or open a project.")
        return self.state.work.trained

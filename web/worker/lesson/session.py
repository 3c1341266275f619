"""All that a visitor can do in a lab. Each event changes the state, and answers with what to redraw."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from policylab.engine.checkpoint import read_base
from policylab.engine.figures import WINDOW
from policylab.engine.settings import Settings
from policylab.engine.simd import Kernels
from policylab.experiment import gate, project
from policylab.scorer.errors import InputError
from policylab.scorer.language.patterns import SlowPatternError
from policylab.web.lessons import wording
from policylab.web.worker.core.app import App, Visit, event
from policylab.web.worker.core.entry import Answer
from policylab.web.worker.core.screen import Screen
from policylab.web.worker.lesson import own_case as examiner
from policylab.web.worker.lesson import project as keeper
from policylab.web.worker.lesson import screen as page
from policylab.web.worker.lesson import storage
from policylab.web.worker.lesson.comparison import Trial, lab_goals
from policylab.web.worker.lesson.history import RUNS_KEPT, Past
from policylab.web.worker.lesson.links import Link, read_link
from policylab.web.worker.lesson.model import Frozen, lab
from policylab.web.worker.lesson.state import Saved, State, Work, changes_in_words
from policylab.web.worker.lesson.training import Training, trainable


class Session(App):
    state: State
    _grid_columns = 0
    _kernels = "none"

    async def load(self, app: str, name: str = "larkfield") -> Answer:
        from policylab.web.worker.core.browser import download, instantiate

        if lab.name != name:
            base, kernels = read_base(await download(f"{app}{name}.npz"), f"{name}.npz"), None
            for variant in ("relaxed-simd", "simd"):
                if exports := await instantiate(await download(f"{app}{variant}.wasm")):
                    kernels, self._kernels = Kernels(exports), variant
                    break
            lab.open(name, base, kernels)
        return {"kernels": self._kernels}

    async def open(self, address: str, storage: str, **arrival: Any) -> Answer:
        await self.load(arrival.pop("app"), arrival.pop("name"))
        return await super().open(address, storage, **arrival)

    def draw(self, screen: Screen) -> None:
        self.state.notes = self.notes
        self._page.draw(self.state, screen)

    def persist(self, screen: Screen) -> None:
        page.persist(self.state, screen)

    @property
    def busy(self) -> bool:
        state, trial, training = self.state, self.state.standing_trial, self.state.training
        return bool(
            state.obstacles_due or (trial and not trial.finished) or (training and training.due)
        )

    def restore(self, visit: Visit, policy: str) -> None:
        address, stored, kept = (
            visit.address,
            visit.stored,
            visit.kept.get(f"runs 1 {lab.name}", "").encode(),
        )
        """`policy` is the lab's own. A link with a bad setting says so, and the defaults run."""
        shipped = Work(policy, policy, wording("labs")[lab.name]["goals"])
        self.state = state = State(shipped, replace(shipped, runs=[]))
        storage.recall(state, stored)
        self._page, state.notes = page.Page(), self.notes
        if kept:
            with suppress(InputError):
                earlier = keeper.read_work(kept, "This tab's runs", policy)
                state.work.runs, state.work.trained = earlier.runs, earlier.trained
        try:
            self._follow(address if "=" in address else "")
        except InputError as error:
            state.notes["run-note"] = f"In this link, {error} The default settings are running."
        if not (state.shown and state.shown.measured and state.shown.grid):
            try:
                state.unasked = self._start()
            except InputError as error:
                state.notes["run-note"] = f"Not started: {error}"

    @event("run-note", quiet=True)
    def advance(self) -> None:
        """The next piece of whatever work is due."""
        state, trial = self.state, self.state.standing_trial
        try:
            if state.obstacles_due and not state.before_first_step:
                state.obstacles = state.work.policy, examiner.in_the_way(state.work.policy)
            elif trial and not trial.finished:
                state.trial = None  # So that one that fails is not taken up again.
                trial.advance()
                state.trial = trial
            elif (training := state.training) and training.due:
                state.training = None
                training.advance()
                state.training, state.work.trained = training, training.trained
        except (InputError, SlowPatternError) as error:
            raise InputError(f"Stopped: {error}") from None

    @event("run-note", "Not started: {}")
    def start_over(self, own: bool = False) -> None:
        """With `own`, on the visitor's policy, whatever experiment was on."""
        if own:
            self.state.leave_experiment()
        self.state.require_readable_switches()
        self._start()

    @event("run-note", "Not started: in this link, {}")
    def follow(self, address: str, predicted: int | None = None) -> None:
        self._follow(address)
        self._start(predicted)

    @event("run-note", "Not started: {}")
    def repeat(self, number: int, sure: bool = False) -> Answer | None:
        """An earlier run again, on the policy that it had."""
        state = self.state
        if not (run := next((run for run in state.work.runs if run.number == number), None)):
            return None
        link = read_link(run.fragment, run.policy)
        if not link.experiment:
            incoming = replace(state.work, policy=run.policy, draft=run.policy)
            if state.unsaved(incoming) and not sure:
                return {"ask": f"Run {number} had another policy. Replace your edited one with it?"}
            state.set_draft(run.policy)
        state.follow(link)
        self._start()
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

    @event("run-note")
    def set_policy(self, text: str) -> None:
        self.state.set_draft(text)

    @event("compare-status")
    def set_goals(self, name: str, text: str) -> None:
        self.state.work.goals = text

    @event("compare-status")
    def compare(self) -> None:
        state, work = self.state, self.state.work
        if (trial := state.standing_trial) and not trial.finished:
            return
        if work.draft != work.policy:
            raise InputError("The policy in the editor has an error. Mend that first.")
        lab_goals(work.goals)
        trainable(work.policy)
        state.trial = Trial(self._newest(), work.in_use, work.policy)

    @event("compare-status")
    def activate(self) -> None:
        """With no verdict standing, as on a double click's second click, there is nothing to do."""
        work, trial = self.state.work, self.state.standing_trial
        if trial and trial.finished:
            gate.require(trial.conditions(lab_goals(work.goals)))
            work.in_use = trial.candidate

    @event("project-status", "Not saved: {}")
    def save(self) -> Answer:
        state, name = self.state, f"{lab.name}-project.json"
        state.require_readable_switches()
        state.saved = Saved(f"Saved {name}.", state.work.marks())
        return {"file": keeper.write_work(state.work, state.link), "name": name}

    async def open_project(self, name: str, size: int, url: str, sure: bool = False) -> Answer:
        from policylab.web.worker.core.browser import download

        data = await download(url) if size <= project.MAX_BYTES else b""
        return self.read_project(name, size, data, sure)

    @event("project-status", "{} Nothing was changed.")
    def read_project(self, name: str, size: int, data: bytes, sure: bool = False) -> Answer | None:
        state = self.state
        project.refuse_if_large(size, name)
        work = keeper.read_work(data, name, state.shipped.policy)
        if (lost := state.unsaved(work)) and not sure:
            return {"ask": f"Opening {name} replaces what you have not saved: {', '.join(lost)}."}
        self.state = State(state.shipped, work, saved=Saved(f"Opened {name}.", work.marks()))
        run, trained = self.state.shown, work.trained
        if run and trained and (trained.run, trained.steps) == (run.number, run.planned):
            with suppress(InputError):  # Its policy may have been edited since.
                if not run.measured:
                    link = read_link(run.fragment, run.policy)
                    trainable(run.policy)
                    self.state.training = Training(run, link, trained)
        return None

    @event("project-status")
    def export(self, what: str) -> Answer:
        work = self.state.work
        if what == "csv":
            answer = keeper.run_as_csv(work.runs)
        elif what == "grid":
            if not (self.state.shown and self.state.shown.grid):
                raise InputError("The grid is empty. Start a run first.")
            answer = {"name": f"{lab.name}-grid.png", "picture": True}
        elif frozen := work.in_use if what == "in-use" else self._newest():
            answer = keeper.adapter_file(frozen)
        else:
            raise InputError("No adapter is in use. Compare a candidate and activate it first.")
        self.state.notes["project-status"] = f"Saved {answer['name']}."
        return answer

    @event("case-note")
    def draw_case(self, fields: dict[str, str], anew: bool) -> Answer:
        return {"html": {"case-fields": examiner.case_fields(self.state.work.policy, fields, anew)}}

    @event("case-note")
    def answer_case(self, fields: dict[str, str]) -> Answer:
        return {"html": {"case-replies": examiner.replies_to(self.state.work, fields)}}

    def _follow(self, address: str) -> None:
        state = self.state
        state.follow(link := read_link(address, state.work.policy))
        if link.mark and link.mark != state.link.mark:
            here = "your edited policy" if state.edited else "the lab's own policy"
            state.notes["run-note"] = (
                "This link was made on an edited policy, which a link cannot carry. "
                f"It runs on {here} here. Ask for the project file."
            )

    def _start(self, predicted: int | None = None) -> Past:
        state, work, link = self.state, self.state.work, self.state.link
        trainable(state.rules)
        about = changes_in_words(link.settings)
        about += [f"“{link.experiment.title}”"] if link.experiment else []
        about += ["edited policy"] if link.mark else []
        numbers = [run.number for run in work.runs] + [work.in_use.run if work.in_use else 0]
        past = Past(
            max(numbers) + 1,
            ", ".join(about) or "default settings",
            str(link),
            {},
            state.rules,
            link.settings.steps,
            link.experiment.id if link.experiment else "",
            predicted,
        )
        # A run that was left within its first steps is not worth a line on the charts.
        kept = [run for run in work.runs if run.steps >= min(WINDOW, run.planned)][1 - RUNS_KEPT :]
        for run in kept:
            run.grid = []
        state.training = Training(past, link)
        work.runs, state.chosen = [*kept, past], (0, 0)
        return past

    def _newest(self) -> Frozen:
        if self.state.work.trained is None:
            raise InputError("There is no trained adapter yet. Start a run, or open a project.")
        return self.state.work.trained

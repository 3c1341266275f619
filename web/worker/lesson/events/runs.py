"""Setting the switches, and starting, pausing and looking at runs."""

from dataclasses import replace

from policylab.engine.settings import Settings
from policylab.web.worker.core.app import App, event
from policylab.web.worker.core.entry import Answer
from policylab.web.worker.lesson.links import Link, read_link
from policylab.web.worker.lesson.state import State


class RunEvents(App):
    state: State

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

    @event("run-note")
    def show_run(self, number: int) -> None:
        self.state.show_run(number)

    @event("run-note")
    def revisit(self, address: str) -> None:
        self.state.revisit(address)

    @event("run-note", "Not started: {}")
    def repeat(self, number: int, sure: bool = False) -> Answer | None:
        """An earlier run again, on the policy that it had."""
        state = self.state
        if not (run := next((run for run in state.work.runs if run.number == number), None)):
            return None
        link = read_link(run.fragment, run.policy)
        policy = state.policy if link.experiment or run.policy == state.rules else run.policy
        draft = state.editor.draft if policy == state.policy else policy
        lost = state.unsaved(replace(state.project, policy=policy, draft=draft))
        lost += [f"the adapter of {state.work.trained}"] if state.trained_is_unsaved else []
        if lost and not sure:
            return {"ask": f"Running it again replaces what you have not saved: {', '.join(lost)}."}
        if policy != state.policy:
            state.editor.adopt(policy)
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
        self.state.work.chosen = step, row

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

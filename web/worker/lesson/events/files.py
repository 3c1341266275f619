"""Comparing and activating an adapter, and all that is saved or opened."""

from typing import Any

from policylab.experiment import gate
from policylab.experiment.project import MAX_BYTES, refuse_if_large
from policylab.reports.markup import counted
from policylab.scorer.errors import InputError
from policylab.web.worker.core.app import App, event
from policylab.web.worker.core.entry import Answer
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.lesson import project
from policylab.web.worker.lesson.comparison import lab_goals
from policylab.web.worker.lesson.grading import training_file
from policylab.web.worker.lesson.model import lab
from policylab.web.worker.lesson.state import Saved, State


class FileEvents(App):
    state: State

    @event("compare-status")
    def set_goals(self, name: str, text: str) -> None:
        self.state.work.goals = text

    @event("compare-status")
    def compare(self) -> None:
        comparison = self.state.standing_comparison
        if not comparison or comparison.finished:
            self.state.compare()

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
        self.state.examples, self.state.price, run = state.examples, state.price, self.state.newest
        self.state.take_up_the_run(paused=bool(run and run.steps < run.planned))
        return None

    @event("project-status")
    def export(self, what: str) -> Answer:
        work = self.state.work
        if what == "csv":
            answer = project.run_as_csv([*work.runs, *filter(None, [self.state.shown])])
        elif what == "grid":
            if not (self.state.shown and any(self.state.shown.grid)):
                raise InputError("The grid is empty. Start a run first.")
            answer = {"name": f"{lab.name}-grid.png", "picture": True}
        elif snapshot := work.in_use if what == "in-use" else self.state.require_trained():
            answer = project.adapter_file(snapshot)
        else:
            raise InputError("No adapter is in use. Compare a candidate and activate it first.")
        self.state.notes["project-status"] = f"Saved {answer['name']}."
        return answer

    @event("kit-status")
    def estimate_kit(self, fields: dict[str, str], **_: str) -> Answer:
        from policylab.web.view.estimate import estimate

        return {"html": {"kit-estimate": estimate(fields)}}

    @event("examples-note", "Not saved: {}")
    def download_examples(self) -> Answer | None:
        self.state.editor.require_valid()
        file, notes = training_file(self.state.policy, self.state.examples)
        self.notes["examples-note"] = " ".join(notes)
        return {"file": file, "name": "training.jsonl"} if file else None

    @event("kit-status", "Not downloaded: {}")
    async def download_kit(self, url: str) -> Answer:
        from policylab.web.worker.core.kit import kit_download

        state = self.state
        state.editor.require_valid()
        policy = state.policy
        file = training_file(policy, state.examples)[0] if state.examples else ""
        answer = await kit_download(url, policy, {"training.jsonl": file} if file else {})
        replies = counted(file.count("\n"), "reply", "replies")
        extra = f"a training file of {replies}, masked" if file else "no training file"
        self.notes["kit-status"] = (
            f'The kit holds the policy "{policy_of(policy).name}" and {extra}.'
        )
        return answer

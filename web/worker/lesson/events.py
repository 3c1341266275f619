"""All that a visitor can do in the lesson."""

from collections.abc import Awaitable
from dataclasses import replace
from inspect import isawaitable
from typing import Any

from policylab.engine.settings import Settings
from policylab.experiment import gate
from policylab.experiment.project import refuse_if_large
from policylab.reports.markup import Html, counted
from policylab.scorer.errors import InputError
from policylab.scorer.language.patterns import SlowPatternError
from policylab.web.worker.core.app import REFUSALS, WithProjects, event
from policylab.web.worker.core.entry import Answer
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.lesson import own_case, project
from policylab.web.worker.lesson.comparison import lab_goals
from policylab.web.worker.lesson.grading import (
    UNGRADED,
    Example,
    graded,
    require_fit_to_learn_from,
    training_file,
)
from policylab.web.worker.lesson.links import Link, read_link
from policylab.web.worker.lesson.model import lab
from policylab.web.worker.lesson.state import Project, Saved, State


class Events(WithProjects):
    state: State

    @property
    def file_stem(self) -> str:
        return lab.name

    def more_content(self) -> dict[str, object]:
        """What a project's file holds besides the work."""
        return {}

    # The switches, and starting, pausing and looking at runs.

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
        self.state.pause(step)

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

    # The policy, and trying it on a case or a reply of one's own.

    @event("policy-status")
    def edit(self, action: str, **arguments: Any) -> Any:
        with self.state.editing() as editor:
            outcome = editor.handle(action, **arguments)
        return self._edit_later(outcome) if isawaitable(outcome) else outcome

    async def _edit_later(self, outcome: Awaitable[Answer | None]) -> Answer | None:
        with self.state.editing():
            return await outcome

    @event("policy-status")
    def use_shipped_policy(self) -> None:
        with self.state.editing() as editor:
            editor.adopt(editor.shipped, "Back at this page's own policy. Undo brings yours back.")

    @event("policy-status")
    def set_price(self, name: str, text: str) -> None:
        self.state.price = text

    @event("case-note")
    def draw_case(self, fields: dict[str, str], anew: bool = False, **_: str) -> Answer:
        html = {"case-fields": own_case.case_fields(self.state.rules, fields, anew)}
        return {"html": html, "focus": [] if anew else ["case-kind"]}

    @event("case-note")
    def answer_case(self, fields: dict[str, str]) -> Answer:
        try:
            replies = own_case.replies_to(self.state.rules, self.state.work, fields)
        except REFUSALS as error:
            self.notes["case-note"], replies = str(error), Html("")
        return {"html": {"case-replies": replies}}

    @event("grade-note", quiet=True)
    def grade(self, text: str, facts: dict[str, str], by_meaning: bool = False) -> Answer:
        self.notes.pop("grade-note", None)
        try:
            return {"html": graded(self.state.rulebook, Example(text, facts), by_meaning)}
        except SlowPatternError as error:
            self.notes["grade-note"] = f"The policy, {error}"
        except InputError as error:
            self.notes["grade-note"] = str(error)
        return {"html": UNGRADED}

    @event("examples-note", "Not added: {}")
    def add_example(self, text: str, facts: dict[str, str], by_meaning: bool = False) -> None:
        state, example = self.state, Example(text, facts)
        for way in {False, by_meaning}:
            require_fit_to_learn_from(state.policy, example, way)
        if any(each.text == text for each in state.examples):
            raise InputError("that reply is there already.")
        state.examples += (example,)

    @event("examples-note")
    def remove_example(self, index: int) -> Answer:
        examples = self.state.examples
        self.state.examples = examples[:index] + examples[index + 1 :]
        return {"focus": ["example-add"]}

    # Comparing and activating an adapter, and all that is saved or opened.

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
        state, name = self.state, f"{self.file_stem}-project.json"
        state.require_readable_switches()
        file = project.project_file(state.project, state.link, self.more_content())
        state.saved = Saved(f"Saved {name}.", state.project.marks())
        return {"file": file, "name": name}

    @event("project-status", "{} Nothing was changed.")
    def read_project(self, name: str, size: int, data: bytes, sure: bool = False) -> Answer | None:
        refuse_if_large(size, name)
        opened = project.read_project(data, name, self.state.shipped.policy)
        if not (question := self.question_before(opened, name, sure)):
            self.take_project(opened, name)
        return question

    def question_before(self, opened: Project, name: str, sure: bool) -> Answer | None:
        if (lost := self.state.unsaved(opened)) and not sure:
            return {"ask": f"Opening {name} replaces what you have not saved: {', '.join(lost)}."}
        return None

    def take_project(self, opened: Project, name: str) -> None:
        state, saved = self.state, Saved(f"Opened {name}.", opened.marks())
        for text in (opened.policy, opened.draft):
            state.editor.adopt(text)
        self.state = State(state.shipped, state.editor, opened.work, saved=saved, notes=self.notes)
        self.state.examples, self.state.price, run = state.examples, state.price, self.state.newest
        self.state.take_up_the_run(paused=bool(run and run.steps < run.planned))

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
        name = policy_of(policy).name
        self.notes["kit-status"] = f'The kit holds the policy "{name}" and {extra}.'
        return answer

"""Editing the policy, and trying it on a case or a reply of one's own."""

from collections.abc import Awaitable
from inspect import isawaitable
from typing import Any

from policylab.reports.markup import Html
from policylab.scorer.errors import InputError
from policylab.scorer.language.patterns import SlowPatternError
from policylab.web.worker.core.app import REFUSALS, App, event
from policylab.web.worker.core.entry import Answer
from policylab.web.worker.lesson import own_case
from policylab.web.worker.lesson.grading import (
    UNGRADED,
    Example,
    graded,
    require_fit_to_learn_from,
)
from policylab.web.worker.lesson.state import State


class PolicyEvents(App):
    state: State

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

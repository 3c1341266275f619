"""The box that grades a reply as one types."""

from dom import TYPE_CHECKING, Latest, by_id, each, form_values, on, paint, problem_in, say
from editing import Editing

if TYPE_CHECKING:
    from typing import Any


def show_facts_of_kind(form: "Any") -> None:
    chooser = form.querySelector("[name=kind]")
    for label in each("[data-kinds]", form):
        label.hidden = str(chooser.selectedIndex) not in label.getAttribute("data-kinds").split()


class Grading:
    def __init__(self, editing: Editing) -> None:
        self.editing, grade = editing, Latest(self._grade)
        editing.listeners.append(grade)
        on("grade-input", "input", lambda _: grade())
        on("grade-facts", "input", lambda _: show_facts_of_kind(by_id("grade-facts")))
        on("grade-facts", "input", lambda _: grade())
        if by_id("grade-input").value:  # Typed before Python was ready.
            show_facts_of_kind(by_id("grade-facts"))
            grade()

    async def _grade(self) -> None:
        grader = self.editing.grader
        text, facts = by_id("grade-input").value, form_values(by_id("grade-facts"))
        if text and not grader.answered:
            say("grade-note", "Starting the grader…")
        answer = await grader.ask(
            "grader", "grade", policy=self.editing.policy, text=text, facts=facts
        )
        say("grade-note", problem_in(answer))
        if problem_in(answer):
            say("grade-reward", "–")
            say("grade-result", "")
        paint(answer)

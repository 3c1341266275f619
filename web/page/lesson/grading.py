"""The box that grades a reply as one types."""

from lesson.editing import Editing
from shared.dom import (
    TYPE_CHECKING,
    Latest,
    by_id,
    each,
    form_values,
    on,
    paint,
    problem_in,
    say,
    waiting_note,
)

if TYPE_CHECKING:
    from typing import Any


def show_facts_of_kind(form: "Any") -> None:
    chooser = form.querySelector("[name=kind]")
    for label in each("[data-kinds]", form):
        label.hidden = str(chooser.selectedIndex) not in label.getAttribute("data-kinds").split()


class Grading:
    def __init__(self, editing: Editing) -> None:
        self.editing, self.grade = editing, Latest(self._grade)
        editing.listeners.append(self.grade)
        on("grade-facts", "input", lambda _: show_facts_of_kind(by_id("grade-facts")))
        for control in ("grade-input", "grade-facts", "grade-with"):
            on(control, "input", lambda _: self.grade())
        if by_id("grade-input").value:  # Typed before Python was ready.
            show_facts_of_kind(by_id("grade-facts"))
            self.grade()

    async def _grade(self) -> None:
        grader = self.editing.grader
        text, facts = by_id("grade-input").value, form_values(by_id("grade-facts"))
        by_meaning = by_id("grade-with").querySelector(":checked").value == "meaning"
        if text and not grader.answered:
            say("grade-note", "Starting the grader…")
        asked = {"policy": self.editing.policy, "text": text, "facts": facts}
        answer = await grader.ask("lesson.grader", "grade", by_meaning=by_meaning, **asked)
        waiting = waiting_note(answer)
        say("grade-note", problem_in(answer) or (answer.waiting if waiting else ""))
        by_id("grade-progress").hidden = not waiting
        if problem_in(answer) or waiting:
            say("grade-reward", "–")
            say("grade-result", "")
        if waiting:
            by_id("grade-progress").value = answer.share
            self.grade()
        paint(answer)

"""The box that grades a reply as one types."""

import asyncio

from dom import TYPE_CHECKING, by_id, each, field, form_values, on, paint, say
from helper import Helper

if TYPE_CHECKING:
    from typing import Any


def show_facts_of_kind(form: "Any") -> None:
    chooser = form.querySelector("[name=kind]")
    for label in each("[data-kinds]", form):
        label.hidden = str(chooser.selectedIndex) not in label.getAttribute("data-kinds").split()


class Grading:
    def __init__(self) -> None:
        self.grader = Helper("", patience=20)
        self._busy = self._stale = False
        on("grade-input", "input", lambda _: self.grade())
        on("grade-input", "focus", lambda _: self.warm_up())
        on("grade-facts", "input", lambda _: self.grade())
        if by_id("grade-input").value:
            self.warm_up()

    def warm_up(self) -> None:
        if not self.grader.running:
            asyncio.create_task(self.grade())

    async def grade(self) -> None:
        """One request at a time. Whatever was typed meanwhile is graded next."""
        show_facts_of_kind(by_id("grade-facts"))
        self._stale = True
        if self._busy:
            return
        self._busy = True
        while self._stale:
            self._stale = False
            text, facts = by_id("grade-input").value, form_values(by_id("grade-facts"))
            if text and not self.grader.running:
                say("grade-note", "Starting the grader…")
            self._show(await self.grader.ask("grader", "grade", text=text, facts=facts))
        self._busy = False

    def _show(self, answer: "Any") -> None:
        problem = field(answer, "error")
        if field(answer, "crash"):
            problem = "The grader stopped. Your text is safe: type anything to start it again."
        say("grade-note", problem or "")
        if problem:
            say("grade-reward", "–")
            say("grade-result", "")
        paint(answer)

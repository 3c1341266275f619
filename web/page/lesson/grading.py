"""The box that grades a reply as one types."""

from shared.dom import (
    TYPE_CHECKING,
    Latest,
    by_id,
    each,
    field,
    form_values,
    on,
    say,
)
from shared.session import Session

if TYPE_CHECKING:
    from typing import Any


def show_facts_of_kind(form: "Any") -> None:
    chooser = form.querySelector("[name=kind]")
    for label in each("[data-kinds]", form):
        label.hidden = str(chooser.selectedIndex) not in label.getAttribute("data-kinds").split()


def _asked() -> "dict[str, Any]":
    facts = form_values(by_id("grade-case"))
    by_meaning = by_id("grade-with").querySelector(":checked").value == "meaning"
    return {"text": by_id("grade-input").value, "facts": facts, "by_meaning": by_meaning}


class Grading:
    def __init__(self, session: Session) -> None:
        self.session, self.grade = session, Latest(self._grade)
        session.listeners.append(self._follow)
        on("grade-facts", "input", lambda _: show_facts_of_kind(by_id("grade-facts")))
        for control in ("grade-input", "grade-case", "grade-with"):
            on(control, "input", lambda _: self.grade())
        on("example-add", "click", lambda _: self._add())

    async def _add(self) -> None:
        await self.session.tell("add_example", **_asked())
        if by_id("examples-note").textContent.startswith("Not added"):
            by_id("grade-case").open = True

    def _follow(self, answer: "Any") -> None:
        if field(answer, "regrade") and by_id("grade-input").value:
            show_facts_of_kind(by_id("grade-facts"))
            self.grade()

    async def _grade(self) -> None:
        answer = await self.session.tell("grade", once=True, **_asked())
        waiting = field(answer, "waiting")
        say("grade-waiting", waiting or "")
        by_id("grade-progress").hidden = not waiting
        if waiting:
            say("grade-reward", "–")
            say("grade-result", "")
            by_id("grade-progress").value = answer.share
            self.grade()

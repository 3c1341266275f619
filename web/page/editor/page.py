"""What the policy editor needs of its page, beyond the events that its markup declares."""

import js
from shared.dom import by_id, document, on
from shared.session import Session


def attach(session: Session) -> None:
    on("policy-editor", "focusin", lambda _: _is_drawn() or session.tell("edit.wake"))
    on("policy-editor", "click", lambda _: _is_drawn() or session.tell("edit.wake"))
    on("policy-save", "click", lambda _: _leave_the_field())
    on("policy-goto", "click", lambda event: _show_line(event.target.getAttribute("data-line")))


def _is_drawn() -> bool:
    return bool(by_id("policy-form").firstChild)


def _leave_the_field() -> None:
    """What is being typed is saved too, though a click need not take the focus from its field."""
    if document.activeElement.closest("#policy-form, #policy-cards"):
        document.activeElement.blur()


def _show_line(number: str) -> None:
    by_id("policy-as-text").open = True
    js.lab.files.selectLine(by_id("policy-text"), int(number))

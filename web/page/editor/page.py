"""What the policy editor needs of its page, beyond the events that its markup declares."""

import js
from shared.dom import TYPE_CHECKING, by_id, document, field, on
from shared.session import Session

if TYPE_CHECKING:
    from typing import Any

HANDED = "handed 1"  # In this tab's storage: a policy on its way to the lab of the visitor's rules.


def attach(session: Session) -> None:
    session.listeners.append(_hand_over)
    on("policy-editor", "focusin", lambda _: _is_drawn() or session.tell("edit.wake"))
    on("policy-editor", "click", lambda _: _is_drawn() or session.tell("edit.wake"))
    on("policy-save", "click", lambda _: _leave_the_field())
    on("policy-goto", "click", lambda event: _show_line(event.target.getAttribute("data-line")))


def _hand_over(answer: "Any") -> None:
    if policy := field(answer, "hand_over"):
        js.lab.storage.remember(HANDED, policy, js.lab.storage.SESSION)
        js.location.assign("your-rules.html")


def _is_drawn() -> bool:
    return bool(by_id("policy-form").firstChild)


def _leave_the_field() -> None:
    """What is being typed is saved too, though a click need not take the focus from its field."""
    if document.activeElement.closest("#policy-form, #policy-cards"):
        document.activeElement.blur()


def _show_line(number: str) -> None:
    by_id("policy-as-text").open = True
    js.lab.files.selectLine(by_id("policy-text"), int(number))

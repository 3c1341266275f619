"""The inbox lesson's page. Its markup names the events, so little is left to do here."""

import js
from shared.dom import TYPE_CHECKING, by_id, document, on
from shared.session import Session
from shared.worker import Worker

if TYPE_CHECKING:
    from typing import Any

last_focused = [document.body]


def follow_focus(event: "Any") -> None:
    last_focused[0] = event.target


def move_focus_on(_: "Any") -> None:
    """The keyboard must not be left on a button that has gone."""
    button = last_focused[0]
    if (bar := button.closest("[data-then]")) and button.matches(":disabled, [hidden], [hidden] *"):
        by_id(bar.getAttribute("data-then")).focus()


def show_line(event: "Any") -> None:
    js.lab.files.selectLine(by_id("vocabulary"), int(event.target.getAttribute("data-line")))


on(document, "focusin", follow_focus)
on("vocabulary-goto", "click", show_line)
session = Session(Worker("numpy", patience=30), "inbox.session", "^inbox 1$")
session.listeners.append(move_focus_on)
session.follow_other_tabs()
session.start()

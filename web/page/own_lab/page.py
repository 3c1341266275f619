"""What the lab of the visitor's rules adds to the lesson's page."""

import asyncio

import js
from editor.page import HANDED
from shared.dom import TYPE_CHECKING, by_id, field, on, say, waiting_note
from shared.session import Session

if TYPE_CHECKING:
    from typing import Any


def attach(session: Session) -> None:
    def follow(answer: "Any") -> None:
        say("waiting", waiting_note(answer))
        if field(answer, "watch"):
            js.scrollTo(0, 0)
            by_id("pause").focus()

    session.listeners.append(follow)
    on("make", "click", lambda _: say("waiting", "Reading your rules…"))
    storage = js.lab.storage
    if handed := storage.recall(HANDED, storage.SESSION):
        storage.remember(HANDED, "", storage.SESSION)
        asyncio.create_task(session.tell("make", handed=handed))

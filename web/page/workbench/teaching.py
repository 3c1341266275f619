"""Marking doubtful sentences by keyboard."""

import asyncio
import json

from shared.dom import TYPE_CHECKING, by_id, document, field, on
from shared.session import Session

if TYPE_CHECKING:
    from typing import Any


class Teaching:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._queue = asyncio.Lock()  # Keys act in the order that they were pressed in.
        session.listeners.append(_offer)
        on("doubts", "keydown", self._key)

    def _key(self, event: "Any") -> "Any":
        key = event.key.lower()
        if event.ctrlKey or event.metaKey or event.altKey or key not in ("y", "n", "s", "j", "k"):
            return None
        event.preventDefault()
        return self._act(key)

    async def _act(self, key: str) -> None:
        async with self._queue:
            if not (row := document.activeElement.closest("#doubts li")):
                return
            if button := row.querySelector(f"[data-key={key}]"):
                mark = json.loads(button.getAttribute("data-with"))
                await self.session.tell("teach.mark", **mark)
            elif key == "j":
                (row.nextElementSibling or by_id("teaching-learn")).focus()
            else:
                (row.previousElementSibling or row).focus()


def _offer(answer: "Any") -> None:
    """A new batch takes the keyboard only from one who has stayed to wait for it."""
    is_waiting = document.activeElement.id == "teaching-status"
    if is_waiting and (name := field(answer, "offer")) and by_id(name):
        by_id(name).focus()

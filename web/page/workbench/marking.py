"""Moving among the flags by keyboard, and sending the marks that are made on them."""

import asyncio
import json

import js
from shared.dom import TYPE_CHECKING, by_id, document, each, on
from shared.session import Session

if TYPE_CHECKING:
    from typing import Any


class Marking:
    def __init__(self, session: Session) -> None:
        self.session, self.list = session, by_id("replies")
        self._queue = asyncio.Lock()  # Keys act in the order that they were pressed in.
        on(self.list, "keydown", self._key)
        on(self.list, "click", lambda event: self._click(event.target))
        on(self.list, "focusin", lambda event: self._stand(event.target))
        on(self.list, "focusout", lambda event: self._leave(event.relatedTarget))
        # A mark is kept only once the worker has answered it.
        on(js.window, "beforeunload", lambda event: self._queue.locked() and event.preventDefault())

    def _stand(self, target: "Any") -> "Any":
        if not (card := target.closest(".card")):
            return None
        stop = target.closest("[id]")
        return self.session.tell("stand_at", reply=int(card.id.split("-")[1]), stop=stop.id)

    def _leave(self, target: "Any") -> "Any":
        is_gone = target and not self.list.contains(target)
        return self.session.tell("stand_at", reply=None, stop="") if is_gone else None

    def _key(self, event: "Any") -> "Any":
        key, control = event.key.lower(), event.target
        keys = ("enter", "escape") if control.tagName == "SELECT" else ("j", "k", "r", "w", "m")
        if event.ctrlKey or event.metaKey or event.altKey or key not in keys:
            return None
        event.preventDefault()
        if control.tagName != "SELECT":
            return self._act(key)
        control.parentElement.focus()
        return self._mark(control.value) if key == "enter" else None

    async def _act(self, key: str) -> None:
        async with self._queue:
            if not (card := document.activeElement.closest(".card")):
                return
            stop = document.activeElement.closest("[data-stop]") or each("[data-stop]", card)[-1]
            if key == "m":
                card.querySelector(".missed select").focus()
            elif key in "jk":
                await self._move(stop, 1 if key == "j" else -1)
            elif button := stop.querySelector(f"[data-key={key}]"):
                mark = json.loads(button.getAttribute("data-mark"))
                await self.session.tell("mark", **mark)
                if mark["breaks"] is not None and by_id(stop.id):
                    await self._move(stop, 1)

    async def _move(self, stop: "Any", step: int) -> None:
        stops = each("[data-stop]", self.list)
        at = [it.id for it in stops].index(stop.id) + step
        if not 0 <= at < len(stops):
            if (button := by_id("page-on" if step > 0 else "page-back")).disabled:
                return
            await self.session.tell("turn_to", **json.loads(button.getAttribute("data-with")))
            stops, at = each("[data-stop]", self.list), 0 if step > 0 else -1
        stops[at].closest(".card").scrollIntoView(js.JSON.parse('{"block": "nearest"}'))
        stops[at].focus()

    def _click(self, button: "Any") -> "Any":
        if button.hasAttribute("data-missed"):
            return self._mark(button.previousElementSibling.value)
        return self._mark(button.getAttribute("data-mark") or "")

    async def _mark(self, mark: str) -> None:
        if mark:
            async with self._queue:
                await self.session.tell("mark", **json.loads(mark))

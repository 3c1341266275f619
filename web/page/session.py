"""The line to the lab's state, which the training worker holds: events go in, and drawings come out."""

import asyncio

import js
from address import Address
from dom import TYPE_CHECKING, by_id, entries, field, paint
from helper import Helper

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

KEPT = f"runs 1 {js.lab.name}"  # In this tab's session storage: a project file.


class Session:
    """`listeners` see each answer once it is on the page."""

    def __init__(self) -> None:
        self.worker = Helper("numpy", patience=45)
        self.address = Address(lambda link: self.tell("follow", address=link))
        self.listeners: list[Callable[[Any], None]] = []
        self._sending = asyncio.Lock()  # Events reach the worker in the order that they happened.
        self._unanswered: list[str] = []
        self._open = self._driving = False
        self._returning = bool(js.lab.files.cameBack())

    async def tell(self, event: str, about: str = "", **arguments: "Any") -> "Any":
        """`about` has the ids of controls that the visitor has changed. Until this is answered,
        no older drawing overwrites them."""
        self._unanswered.append(about)
        async with self._sending:
            if not self._open:
                await self._arrive()
            asked = self.worker.send("session", event, **arguments) if self._open else None
        answer = await asked if asked is not None else None
        self._unanswered.remove(about)
        if not self._take(answer):
            return None
        if (question := field(answer, "ask")) and js.confirm(question):
            return await self.tell(event, sure=True, **arguments)
        return answer

    async def settled(self, about: str) -> None:
        while about in self._unanswered:
            await asyncio.sleep(0.02)

    async def arrive(self) -> None:
        async with self._sending:
            if not self._open:
                await self._arrive()

    async def _arrive(self) -> None:
        """A new worker starts from the address and from what the browser keeps, as after a reload."""
        answer = await self.worker.ask(
            "session",
            "open",
            app=js.lab.app,
            name=js.lab.name,
            address=self.address.link,
            policy=by_id("policy-text").defaultValue,
            stored=dict(entries(js.lab.files.recallAll(js.lab.name))),
            kept=js.lab.files.keptAt(KEPT) if self._returning else "",
        )
        self._open = self._returning = by_id("progress").hidden = by_id("failure").hidden = True
        self._take(answer)

    def _take(self, answer: "Any") -> bool:
        if answer is None or self._failed(answer):
            return False
        if answer.busy and not self._driving:
            self._driving = True
            asyncio.create_task(self._drive(self.worker.send("session", "advance")))
        self._draw(answer)
        return True

    async def _drive(self, asked: "Any") -> None:
        """Each piece of work is asked for before the last is drawn, so the worker never waits."""
        while self._driving:
            answer = await asked
            self._driving = not self._failed(answer) and bool(answer.busy)
            if self._driving:
                asked = self.worker.send("session", "advance")
            if self._open:
                self._draw(answer)

    def _draw(self, answer: "Any") -> None:
        began = js.performance.now()
        js.lab.files.apply(answer, " ".join(self._unanswered))
        if field(answer, "html"):
            paint(answer)
        if link := field(answer, "address"):
            self.address.show(link)
        if field(answer, "kept") is not None:
            js.lab.files.keep(KEPT, answer)
        for listener in self.listeners:
            listener(answer)
        js.lab.paintTime = js.performance.now() - began  # The benchmark reads it.

    def _failed(self, answer: "Any") -> bool:
        crash, error = field(answer, "crash"), field(answer, "error")
        if (crash or error) and self._open:
            self._open = False
            self.worker.end()
            cause = (
                "Training crashed ({}).".format(crash.strip().split("\n")[-1]) if crash else error
            )
            js.lab.fail(cause, lambda: asyncio.create_task(self.arrive()))
        return bool(crash or error)

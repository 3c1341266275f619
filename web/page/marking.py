"""Marking flags right or wrong, by keyboard or by hand. The marks are kept in this browser."""

import asyncio
import json

import js
from dom import TYPE_CHECKING, by_id, document, each, on, paint_in_place, problem_in, say
from place import PLACE

if TYPE_CHECKING:
    from typing import Any

    from reviewing import Reviewing

STORED = PLACE + " marks 1"  # The number is the version of what is stored: a file of labels.
NOT_KEPT = "This browser could not keep your marks. Save them before you leave."


class Marking:
    def __init__(self, reviewing: "Reviewing") -> None:
        self.reviewing, self.list = reviewing, by_id("replies")
        self.marks: str = js.lab.files.recall(STORED)
        self.paused = True
        self._queue = asyncio.Lock()  # Keys act in the order that they were pressed in.
        on(self.list, "keydown", self._key)
        on(self.list, "click", self._click)
        on("marks-open", "change", lambda event: self._open(js.lab.files.chosen(event.target)))
        on("marks-save", "click", lambda _: self._save())
        on(js.window, "storage", self._follow_another_tab)
        on(js.window, "beforeunload", self._ask_before_leaving)
        self._count()

    @property
    def in_use(self) -> bool:
        return bool(self.list.contains(document.activeElement))

    async def settled(self) -> None:
        async with self._queue:
            pass

    def to_the_first(self) -> None:
        by_id("list").scrollIntoView()
        for stop in each("[data-stop]", self.list)[:1]:
            stop.focus()

    async def turn_to(self, button: "Any") -> None:
        await self.reviewing.ask("turn_to", page=int(button.getAttribute("data-page")))
        self.to_the_first()

    def take(self, marks: str) -> None:
        self.marks = marks
        js.lab.files.remember(STORED, marks)
        self._count()
        if js.lab.files.recall(STORED) != marks:
            say("marks-status", NOT_KEPT)

    def _count(self) -> None:
        count = self.marks.count("\n")
        say(
            "marks-status", f"Replies with marks, kept in this browser: {count:,}." if count else ""
        )

    def _ask_before_leaving(self, event: "Any") -> None:
        """A mark is kept only once the worker has answered it."""
        if self._queue.locked():
            event.preventDefault()

    def _follow_another_tab(self, event: "Any") -> None:
        """Or the next mark here would write over the other's."""
        if event.key == "policylab " + STORED:
            self.marks = js.lab.files.recall(STORED)
            self._count()
            if self.reviewing.wanted:
                self.reviewing.grade()

    def _key(self, event: "Any") -> "Any":
        key, control = event.key.lower(), event.target
        if event.ctrlKey or event.metaKey or event.altKey:
            return None
        if control.tagName == "SELECT":
            if key not in ("enter", "escape"):
                return None
            event.preventDefault()
            control.parentElement.focus()
            return self._mark(control.value) if key == "enter" else None
        if key not in ("j", "k", "r", "w", "m"):
            return None
        event.preventDefault()
        return self._act(key)

    async def _act(self, key: str) -> None:
        async with self._queue:
            active = document.activeElement
            if not (card := active.closest(".card")):
                return
            if key == "m":
                card.querySelector(".missed select").focus()
                return
            stop = active.closest("[data-stop]") or each("[data-stop]", card)[-1]
            if key in "rw":
                if not (button := stop.querySelector(f"[data-key={key}]")):
                    return
                mark = json.loads(button.getAttribute("data-mark"))
                await self._send(mark)
                if mark["breaks"] is None:
                    return
                stop = by_id(stop.id)
            await self._move(stop, -1 if key == "k" else 1)

    async def _move(self, stop: "Any", step: int) -> None:
        stops = each("[data-stop]", self.list)
        at = [it.id for it in stops].index(stop.id) + step
        if not 0 <= at < len(stops):
            if (button := by_id("page-on" if step > 0 else "page-back")).disabled:
                return
            await self.reviewing.ask("turn_to", page=int(button.getAttribute("data-page")))
            stops, at = each("[data-stop]", self.list), 0 if step > 0 else -1
        stops[at].closest(".card").scrollIntoView(js.JSON.parse('{"block": "nearest"}'))
        stops[at].focus()

    def _click(self, event: "Any") -> "Any":
        button = event.target
        if button.hasAttribute("data-missed"):
            return self._mark(button.previousElementSibling.value)
        return self._mark(button.getAttribute("data-mark") or "")

    async def _mark(self, mark: str) -> None:
        if mark:
            async with self._queue:
                await self._send(json.loads(mark))

    async def _send(self, mark: "dict[str, Any]") -> None:
        if self.paused:
            return
        answer = await self.reviewing.ask("mark", **mark)
        if not problem_in(answer):
            self.take(answer.marks)
            if not self.in_use and (rest := by_id(f"stop-{mark['index']}-missed")):
                rest.focus()  # A breach that was removed took its place with it.

    async def _open(self, chosen: str) -> None:
        for file in json.loads(chosen)[:1]:
            asked = {"name": file["name"], "url": file["url"]}
            answer = await self.reviewing.helper.ask("reviewer", "open_marks", **asked)
            if problem_in(answer):
                say("marks-status", problem_in(answer))
            else:
                paint_in_place(answer)
                self.take(answer.marks)
                await self.reviewing.show({})

    async def _save(self) -> None:
        await self.settled()
        if self.marks:
            js.lab.files.saveText("marks.jsonl", self.marks)
        else:
            say("marks-status", "Nothing has been marked yet.")

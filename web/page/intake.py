"""The workbench's step 2: the files, how each is read, and the mapping that is kept for next month."""

import asyncio
import json

import js
from dom import (
    TYPE_CHECKING,
    Latest,
    by_id,
    each,
    field,
    on,
    paint_in_place,
    problem_in,
    say,
    waiting_note,
)
from place import IS_SAMPLE, PLACE

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from helper import Helper
    from rules import Rules

# Each number is the version of what is stored: the mapping's file, and the pasted text.
MAPPING, PASTED = PLACE + " mapping 1", PLACE + " pasted 1"
SAMPLE = "Invented sample month.csv"
LARGEST = 100_000_000  # replies/files.py refuses more, so it is not kept either.


class Intake:
    """`listeners` hear of each change at once, and whether it was to the files or to their reading."""

    def __init__(self, helper: "Helper", rules: "Rules") -> None:
        self.helper, self.rules, self.box = helper, rules, by_id("batch-text")
        self.files: list[dict[str, Any]] = []
        self.mapping: str = js.lab.files.recall(MAPPING)
        self.ready = False  # Whether there is something to grade, and nothing to ask first.
        self.listeners: list[Callable[[bool], Any]] = []
        self.look, self._keep = Latest(self._look), Latest(self._store)
        self._queue = asyncio.Lock()
        js.lab.files.onDrop(by_id("files"), lambda files: asyncio.create_task(self.add(files)))
        for chooser in ("batch-files", "batch-folder"):
            on(chooser, "change", lambda event: self.add(js.lab.files.chosen(event.target)))
        on(self.box, "input", lambda _: self._changed())
        on("batch-clear", "click", lambda _: self.clear())
        on("layouts", "click", self._remove)
        on("reading", "change", self._choose)
        on("mapping-open", "change", lambda event: self._open(js.lab.files.chosen(event.target)))
        on("mapping-save", "click", lambda _: self._save())
        on("mapping-reset", "click", lambda _: self._map(""))

    @property
    def asked(self) -> "dict[str, Any]":
        given = {"policy": self.rules.policy, "files": self.files, "pasted": self.box.value}
        given["mapping"] = self.mapping
        return given

    async def restore(self) -> None:
        """What the last visit left, and then what was chosen before Python was ready."""
        async with self._queue:
            self.box.value = self.box.value or js.lab.files.recall(PASTED)
            shelf = await js.lab.files.shelf()
            kept = shelf.fetched(js.lab.app + "sample.csv", SAMPLE) if IS_SAMPLE else shelf.get()
            self.files = json.loads(await kept)
        if by_id("batch-files").files.length:
            await self.add(js.lab.files.chosen(by_id("batch-files")))
        self.look()
        await self.settled()

    async def settled(self) -> None:
        async with self._queue:
            await self.look.settled()

    async def add(self, described: str) -> None:
        """The same file twice is there once. Another of the same name gets a number."""
        if IS_SAMPLE:
            say("files-status", "This is the sample. Your own files go in the workbench.")
            return
        async with self._queue:
            shelf, names = await js.lab.files.shelf(), {file["name"]: file for file in self.files}
            for file in json.loads(described):
                stem, dot, suffix = file["name"].rpartition(".")
                number, twin = 1, names.get(file["name"])
                while twin and not (
                    twin["size"] == file["size"] and await shelf.same(twin["url"], file["url"])
                ):
                    number += 1
                    file["name"] = f"{stem} ({number}).{suffix}" if dot else f"{suffix} ({number})"
                    twin = names.get(file["name"])
                names[file["name"]] = twin or file
            # In the order that the commands take a folder in, so that both write the same files.
            self.files = [names[name] for name in sorted(names, key=lambda it: it.split("/"))]
            self._changed()

    def clear(self) -> None:
        for file in self.files:
            js.URL.revokeObjectURL(file["url"])
        self.files, self.box.value = [], ""
        self._changed()

    def _remove(self, event: "Any") -> None:
        if event.target.hasAttribute("data-remove"):
            if -1 in (gone := json.loads(event.target.getAttribute("data-remove"))):
                self.box.value = ""
            self.files = [file for place, file in enumerate(self.files) if place not in gone]
            say("layouts", "")  # Its other buttons have the old places.
            by_id("batch-files").focus()
            self._changed()

    def _changed(self, files: bool = True) -> None:
        self.ready, by_id("batch-grade").disabled = False, True
        if files and not IS_SAMPLE:
            self._keep()
        self.look()
        for listener in self.listeners:
            listener(files)

    async def _store(self) -> None:
        js.lab.files.remember(PASTED, self.box.value)
        files = [file for file in self.files if file["size"] <= LARGEST]
        kept = await (await js.lab.files.shelf()).put(json.dumps(files))
        by_id("not-kept").hidden = bool(kept or not files)

    async def _look(self) -> None:
        asked = self.asked
        by_id("reading").hidden = not (self.files or self.box.value.strip())
        if by_id("reading").hidden:
            say("files-status", "")
            return
        say("files-status", "Reading…")
        while note := waiting_note(answer := await self.helper.ask("intake", "look", **asked)):
            say("files-status", note)
        if asked != self.asked:
            return
        paint_in_place(answer)
        problem = problem_in(answer)
        if not problem and answer.questions:
            problem = "Answer the question above first."
        elif not problem and not answer.readable:
            problem = "There is nothing here that can be graded."
        say("files-status", problem)
        by_id("batch-progress").max = max(field(answer, "replies") or 0, 1)
        self.ready, by_id("batch-grade").disabled = not problem, bool(problem)

    async def _choose(self, event: "Any") -> None:
        control = event.target
        if not control.hasAttribute("data-choice"):
            return
        choice, value, names = json.loads(control.getAttribute("data-choice")), control.value, []
        if "people" in choice:
            group = by_id("people-" + choice["people"])
            names = [box.value for box in each("input:checked", group)]
            if choice["people"] == "team":
                names += [it.strip() for it in by_id("team-others").value.split(",") if it.strip()]
            elif not names:  # An empty choice would mean everyone.
                control.checked = True
                return
        async with self._queue:
            asked = {"mapping": self.mapping, "choice": choice, "value": value, "names": names}
            self._answered(await self.helper.ask("intake", "choose", **asked))

    async def _open(self, chosen: str) -> None:
        for file in json.loads(chosen)[:1]:
            self._answered(
                await self.helper.ask("intake", "open", name=file["name"], url=file["url"])
            )

    def _answered(self, answer: "Any") -> None:
        if problem_in(answer):
            say("files-status", problem_in(answer))
        else:
            self._map(answer.mapping)

    def _map(self, mapping: str) -> None:
        self.mapping = mapping
        js.lab.files.remember(MAPPING, self.mapping)
        self._changed(files=False)

    async def _save(self) -> None:
        await self.settled()
        answer = await self.helper.ask("intake", "save", mapping=self.mapping)
        if problem_in(answer):
            say("files-status", problem_in(answer))
        else:
            js.lab.files.save("mapping.json", answer)

"""The lab's buttons, switches and fields. Each only tells the session what the visitor did."""

import json

import js
from lesson.editing import Editing
from shared.dom import TYPE_CHECKING, by_id, each, field, on
from shared.session import Session

if TYPE_CHECKING:
    from typing import Any

_EXPORTS = {
    "export-csv": "csv",
    "export-grid": "grid",
    "export-adapter": "newest",
    "export-in-use": "in-use",
}


class Controls:
    def __init__(self, session: Session, editing: Editing) -> None:
        self.session, self.editing, tell = session, editing, session.tell
        on("pause", "click", lambda _: tell("pause"))
        on("one-step", "click", lambda _: tell("pause", step=True))
        on("start-over", "click", lambda _: self._after_edits("start_over"))
        on("train-edited", "click", lambda _: self._train_and_watch(own=True))
        on("switches", "submit", self._submit)
        on("reset", "click", lambda _: tell("reset_switches"))
        on("runs", "click", self._repeat)
        on("compare", "click", lambda _: self._after_edits("compare"))
        on("activate", "click", lambda _: self._activate())
        on("project-save", "click", lambda _: self._save("save"))
        on("project-open", "change", lambda event: self._open(js.lab.files.chosen(event.target)))
        for button in _EXPORTS:
            on(button, "click", lambda event: self._save("export", what=_EXPORTS[event.target.id]))
        for form in each("form[data-experiment]"):
            on(form, "submit", self._experiment)
            form.querySelector("button").disabled = False

    async def _after_edits(self, event: str, **arguments: "Any") -> "Any":
        await self.editing.settled()
        return await self.session.tell(event, **arguments)

    def _submit(self, event: "Any") -> "Any":
        event.preventDefault()
        return self._train_and_watch()

    async def _train_and_watch(self, own: bool = False) -> None:
        await self._after_edits("start_over", own=own)
        if mistyped := js.document.querySelector("#switches [aria-invalid=true]"):
            if fold := mistyped.closest("details"):
                fold.open = True
            mistyped.focus()
        elif not 0 <= by_id("watch").getBoundingClientRect().top < js.innerHeight:
            by_id("lab").scrollIntoView()
            by_id("grid").focus()

    def _experiment(self, event: "Any") -> "Any":
        event.preventDefault()
        form, seed = event.target, int(10_000 * js.Math.random())
        link = f"experiment={form.getAttribute('data-experiment')}&seed={seed}"
        predicted = int(form.querySelector(":checked").value)
        return self.session.tell("follow", address=link, predicted=predicted)

    def _repeat(self, event: "Any") -> "Any":
        if not event.target.hasAttribute("data-run") or event.ctrlKey or event.metaKey:
            return None
        event.preventDefault()
        return self._after_edits("repeat", number=int(event.target.getAttribute("data-run")))

    async def _activate(self) -> None:
        await self._after_edits("activate")
        by_id("compare").focus()

    async def _save(self, event: str, **arguments: "Any") -> None:
        answer, files = await self._after_edits(event, **arguments), js.lab.files
        if field(answer, "picture"):
            files.savePicture(answer.name, by_id("squares"))

    async def _open(self, chosen: str) -> None:
        for file in json.loads(chosen)[:1]:
            await self._after_edits("open_project", **file)

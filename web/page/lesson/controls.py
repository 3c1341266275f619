"""The controls that need more than their markup says."""

import js
from shared.dom import TYPE_CHECKING, by_id, each, field, on, say, waiting_note
from shared.session import Session

if TYPE_CHECKING:
    from typing import Any


class Controls:
    def __init__(self, session: Session) -> None:
        self.session = session
        session.listeners.append(_save_picture)
        on("train-edited", "click", lambda _: self._train_and_watch(own=True))
        on("switches", "submit", self._submit)
        on("kit-download", "click", lambda _: self._download_kit())
        for form in each("form[data-experiment]"):
            on(form, "submit", self._experiment)

    def _submit(self, event: "Any") -> "Any":
        event.preventDefault()
        return self._train_and_watch()

    async def _train_and_watch(self, own: bool = False) -> None:
        await self.session.tell("start_over", own=own)
        if mistyped := js.document.querySelector("#switches [aria-invalid=true]"):
            js.lab.screen.focus(js.Array.of(mistyped.id))
        elif not 0 <= by_id("watch").getBoundingClientRect().top < js.innerHeight:
            by_id("lab").scrollIntoView()
            by_id("grid").focus()

    def _experiment(self, event: "Any") -> "Any":
        event.preventDefault()
        form, seed = event.target, int(10_000 * js.Math.random())
        link = f"experiment={form.getAttribute('data-experiment')}&seed={seed}"
        predicted = int(form.querySelector(":checked").value)
        return self.session.tell("follow", address=link, predicted=predicted)

    async def _download_kit(self) -> None:
        note, url = "Packing…", js.lab.app + "kit.zip"
        while note:
            say("kit-progress", note)
            note = waiting_note(await self.session.tell("download_kit", once=True, url=url))
        say("kit-progress", "")


def _save_picture(answer: "Any") -> None:
    if field(answer, "picture"):
        js.lab.files.savePicture(answer.name, by_id("squares"))

"""The workbench's step 4: what is downloaded."""

import asyncio

import js
from dom import TYPE_CHECKING, by_id, field, on, paint, problem_in, say, waiting_note
from download import save_kit
from place import PLACE

if TYPE_CHECKING:
    from typing import Any

    from reviewing import Reviewing

KEPT = PLACE + " keep 1"  # The text of what is not to be masked.
FILES = {
    "save-report": ("report.html", "report"),
    "save-csv": ("graded.csv", "table"),
    "save-jsonl": ("graded.jsonl", "lines"),
    "save-training": ("training.jsonl", "training_file"),
}


class Results:
    def __init__(self, reviewing: "Reviewing") -> None:
        self.reviewing, self.helper = reviewing, reviewing.helper
        self._job, self._queue = 0, asyncio.Lock()
        by_id("keep").value = by_id("keep").value or js.lab.files.recall(KEPT)
        for button in FILES:
            on(button, "click", lambda event: self._save(*FILES[event.target.id]))
        on("kit-download", "click", lambda _: self._kit())
        on("masking-choices", "input", lambda _: self._other_masking())

    def _other_masking(self) -> None:
        js.lab.files.remember(KEPT, by_id("keep").value)
        by_id("mask-names").disabled = not by_id("masking").checked
        for name in ("training-notes", "kit-status"):  # They were of other choices.
            say(name, "")

    async def _made(self, method: str, status: str) -> "Any":
        """The worker's answer, or None if there is no file."""
        say(status, "Writing…")
        await self.reviewing.settled()
        self._job += 1
        masking = {"masking": by_id("masking").checked, "names": by_id("mask-names").checked}
        masking["keep"] = by_id("keep").value
        while note := waiting_note(
            answer := await self.helper.ask("packer", method, job=self._job, masking=masking)
        ):
            say(status, note)
        say(status, problem_in(answer))
        paint(answer)
        return None if problem_in(answer) else answer

    async def _save(self, name: str, method: str) -> None:
        async with self._queue:
            if answer := await self._made(method, "results-status"):
                if field(answer, "empty"):
                    say("results-status", "No reply is fit to learn from, so there is no file.")
                else:
                    js.lab.files.save(name, answer)

    async def _kit(self) -> None:
        async with self._queue:
            if await self._made("training_file", "kit-status"):
                await save_kit(self.helper, self.reviewing.rules.policy, with_replies=True)

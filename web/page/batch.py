"""Grading many replies: what goes in, the table, and the downloads."""

import json

import js
from dom import (
    TYPE_CHECKING,
    Latest,
    by_id,
    each,
    field,
    form_values,
    on,
    paint,
    problem_in,
    say,
    waiting_note,
)
from editing import Editing

if TYPE_CHECKING:
    from typing import Any


class Batch:
    def __init__(self, editing: Editing) -> None:
        self.editing, self.grader = editing, editing.grader
        self._files: dict[str, dict[str, Any]] = {}
        self._picks: dict[str, list[str]] = {"column": [], "agent": []}
        self._view: dict[str, Any] = {"sort": "Reply", "descending": False, "page": 0}
        self._round = 0  # A round of grading stops when a later one is asked for.
        self._run, self._rows = Latest(self._grade), Latest(self._show_rows)
        editing.listeners.append(self.grade)
        js.lab.files.onDrop(by_id("team"), self._add)
        for chooser in ("batch-files", "batch-folder"):
            on(chooser, "change", lambda event: self._add(js.lab.files.chosen(event.target)))
        on("batch-text", "input", lambda _: self.grade())
        on("batch-cancel", "click", lambda _: self._cancel())
        on("batch-clear", "click", lambda _: self._clear())
        on("batch-problems", "click", self._choose)
        on("batch-filters", "input", lambda _: self._turn_to(page=0))
        on("batch-table", "click", self._press_in_table)
        on("save-csv", "click", lambda _: self._save("graded.csv", "csv"))
        on(
            "save-training",
            "click",
            lambda _: self._save("training.jsonl", "training_file", masking=self.masking),
        )
        if by_id("batch-text").value or by_id("batch-files").files.length:
            self._add(js.lab.files.chosen(by_id("batch-files")))

    @property
    def masking(self) -> bool:
        return bool(by_id("masking").checked)

    async def settled(self) -> None:
        await self._run.settled()

    def grade(self) -> None:
        self._round += 1
        self._run()

    def _add(self, described: str) -> None:
        for file in json.loads(described):
            self._files[file["name"]] = file
        self.grade()

    def _clear(self) -> None:
        for file in self._files.values():
            js.URL.revokeObjectURL(file["url"])
        self._files, self._picks = {}, {"column": [], "agent": []}
        by_id("batch-text").value = ""
        self.grade()

    def _cancel(self) -> None:
        """Ending the worker stops even a reader that is in the middle of a large file."""
        self._round += 1
        self.grader.end()
        self._status("Cancelled. Your replies are still here: change anything to grade them again.")

    def _status(self, text: str, working: bool = False) -> None:
        say("batch-status", text)
        by_id("batch-cancel").hidden = by_id("batch-progress").hidden = not working

    async def _grade(self) -> None:
        this_round, pasted = self._round, by_id("batch-text").value
        # In the order that the command line takes a folder in, so that both write the same file.
        files = [self._files[name] for name in sorted(self._files, key=lambda n: n.split("/"))]
        by_id("batch-results").hidden = True
        say("batch-problems", "")
        if not files and not pasted.strip():
            self._status("")
            return
        self._status("Reading…", working=True)
        picks = {"columns": self._picks["column"], "agents": self._picks["agent"]}
        answer = await self.grader.ask(
            "grader", "begin", policy=self.editing.policy, pasted=pasted, files=files, **picks
        )
        while (
            this_round == self._round and not problem_in(answer) and not field(answer, "finished")
        ):
            if field(answer, "waiting"):
                self._status(waiting_note(answer), working=True)
            elif field(answer, "graded"):
                self._status(f"Graded {answer.graded} replies…", working=True)
            answer = await self.grader.ask("grader", "more")
        if this_round != self._round:
            return
        self._status(problem_in(answer) or f"Replies graded: {answer.graded}. Files: {len(files)}.")
        paint(answer)
        if field(answer, "graded"):
            self._view["page"] = 0
            await self._show_rows()
            by_id("batch-results").hidden = this_round != self._round

    def _choose(self, event: "Any") -> None:
        if event.target.hasAttribute("data-choose"):
            for ticked in each("input:checked", by_id("batch-problems")):
                self._picks[ticked.getAttribute("data-option")].append(ticked.value)
            self.grade()

    def _press_in_table(self, event: "Any") -> None:
        button = event.target
        if button.hasAttribute("data-page"):
            self._turn_to(page=int(button.getAttribute("data-page")))
        elif button.hasAttribute("data-sort"):
            name = button.getAttribute("data-sort")
            again = name == self._view["sort"] and not self._view["descending"]
            self._turn_to(sort=name, descending=again, page=0)

    def _turn_to(self, **view: "Any") -> None:
        self._view.update(view)
        self._rows()

    async def _show_rows(self) -> None:
        asked: dict[str, Any] = form_values(by_id("batch-filters"), hidden_too=True)
        asked.update(self._view)
        answer = await self.grader.ask("grader", "rows", **asked)
        focused = js.document.activeElement.id
        paint(answer)
        if focused and by_id(focused):
            by_id(focused).focus()

    async def _save(self, name: str, method: str, **arguments: "Any") -> None:
        answer = await self.grader.ask("grader", method, **arguments)
        paint(answer)
        if problem_in(answer):
            self._status(problem_in(answer))
        elif field(answer, "size"):
            js.lab.files.save(name, answer)

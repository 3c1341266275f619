"""The workbench's step 3: grading with progress, the charts, and the replies that they open."""

import asyncio
import json

import js
from dom import (
    TYPE_CHECKING,
    Latest,
    by_id,
    field,
    on,
    paint_in_place,
    problem_in,
    say,
    waiting_note,
)
from marking import Marking
from place import PLACE

if TYPE_CHECKING:
    from typing import Any

    from helper import Helper
    from intake import Intake
    from rules import Rules

WANTED = PLACE + " graded 1"  # Not empty while the files that are kept have been graded.
STOP_SECONDS = 2  # After Cancel, a worker that is still in one long piece of work is ended.


class Reviewing:
    """Once the files are graded, a change of the rules or of the mapping grades them again."""

    def __init__(self, helper: "Helper", rules: "Rules", intake: "Intake") -> None:
        self.helper, self.rules, self.intake = helper, rules, intake
        self.marking = Marking(self)
        self.wanted, self.finished = bool(js.lab.files.recall(WANTED)), False
        self._round, self._busy = 0, False  # A round of grading stops when another is asked for.
        self._run, self._search = Latest(self._grade), Latest(self._find)
        rules.listeners.append(self._follow_rules)
        intake.listeners.append(self._follow_files)
        on("batch-grade", "click", lambda _: self.grade(reveal=True))
        on("batch-again", "click", lambda _: self.grade())
        on("batch-cancel", "click", lambda _: self._cancel())
        on("review", "click", self._press)
        on("filters", "change", lambda e: self.show({e.target.name: json.loads(e.target.value)}))
        on("search", "input", lambda _: self._search())

    def grade(self, reveal: bool = False) -> None:
        self._want(True)
        self._next_round()
        self._run()
        if reveal:
            by_id("review").scrollIntoView()

    async def settled(self) -> None:
        await self.rules.settled()
        await self._run.settled()
        await self.marking.settled()

    async def ask(self, method: str, **arguments: "Any") -> "Any":
        """Paints the answer. If there is none, the review stops with the reason."""
        answer = await self.helper.ask("reviewer", method, **arguments)
        if problem_in(answer):
            self._next_round()
            self._status(problem_in(answer), stopped=True)
        else:
            paint_in_place(answer)
        return answer

    async def show(self, query: "dict[str, Any]", afresh: bool = False) -> None:
        await self.marking.settled()
        answer = await self.ask("show", query=query, afresh=afresh)
        if "search" not in query and not problem_in(answer):
            by_id("search").value = answer.search

    def _want(self, wanted: bool) -> None:
        self.wanted = wanted
        js.lab.files.remember(WANTED, "yes" if wanted else "")

    def _next_round(self) -> None:
        self._round += 1
        self.finished, by_id("downloads").disabled = False, True

    def _follow_rules(self) -> None:
        self.intake.look()
        if self.wanted:
            self.grade()

    def _follow_files(self, other_files: bool) -> None:
        if self.wanted and not other_files:
            self.grade()
        else:
            self._want(False)
            self._next_round()
            self._status("")
            by_id("graded").hidden = True

    def _status(self, text: str, working: bool = False, stopped: bool = False) -> None:
        say("batch-status", text or "Nothing has been graded yet.")
        by_id("batch-cancel").hidden = by_id("batch-progress").hidden = not working
        by_id("batch-again").hidden = not stopped

    async def _cancel(self) -> None:
        self._want(False)
        self._next_round()
        this_round = self._round
        part = "" if by_id("graded").hidden else " What is shown is only a part of the replies."
        self._status("Cancelled." + part, stopped=True)
        by_id("batch-again").focus()
        await asyncio.sleep(STOP_SECONDS)
        if self._busy and this_round == self._round:
            self.helper.end()
            by_id("graded").hidden = True
            self._status("Cancelled. Your files and marks are still here.", stopped=True)

    async def _grade(self) -> None:
        this_round = self._round
        self._status("Reading…", working=True)
        await self.intake.settled()
        await self.marking.settled()
        if this_round != self._round:
            return
        if not self.intake.ready:
            self._status(by_id("files-status").textContent)
            by_id("graded").hidden = True
            return
        self._busy = True
        try:
            await self._go_through(this_round)
        finally:
            self._busy = False

    async def _go_through(self, this_round: int) -> None:
        asked = {"marks": self.marking.marks}
        asked.update(self.intake.asked)
        self.marking.paused, listed = True, False  # The replies on show are the last round's.
        answer = await self.helper.ask("reviewer", "begin", **asked)
        for name in ("edited", "accounts", "training-notes", "results-status", "kit-status"):
            say(name, "")
        count = 0
        while this_round == self._round and not problem_in(answer):
            count = field(answer, "graded") or count
            if field(answer, "html"):
                paint_in_place(answer)
                if not listed or (field(answer, "finished") and not self.marking.in_use):
                    await self.show({})
                listed, self.marking.paused = True, False
                by_id("graded").hidden = this_round != self._round or not count
            if field(answer, "finished"):
                break
            by_id("batch-progress").value = count
            note = f"Graded {count:,} replies so far…" if count else waiting_note(answer)
            self._status(note or "Reading…", working=True)
            answer = await self.helper.ask("reviewer", "more")
        if this_round != self._round:
            return
        if problem_in(answer):
            by_id("graded").hidden = True
            self._status(problem_in(answer), stopped=True)
            return
        self.finished, by_id("downloads").disabled = bool(count), not count
        unconfirmed = self.rules.unconfirmed
        warning = (
            f" Drafted rules that you have not confirmed: {unconfirmed}." if unconfirmed else ""
        )
        self._status(f"Replies graded: {count:,}." + warning)

    async def _find(self) -> None:
        await self.show({"search": by_id("search").value})

    async def _press(self, event: "Any") -> None:
        if not (button := event.target.closest("button")):
            return
        if button.hasAttribute("data-opens"):
            await self.show(json.loads(button.getAttribute("data-opens")), afresh=True)
            self.marking.to_the_first()
        elif button.hasAttribute("data-page"):
            await self.marking.turn_to(button)
        elif button.hasAttribute("data-period"):
            await self.ask("charts", period=button.getAttribute("data-period"))
            await self.show({"start": None})

"""Driving a run: its buttons, its switches and its address."""

import asyncio

import js
from dom import TYPE_CHECKING, by_id, each, entries, field, form_values, on, paint, say
from editing import Editing
from grid import Grid
from helper import Helper

if TYPE_CHECKING:
    from typing import Any


class Training:
    def __init__(self, editing: Editing) -> None:
        self.trainer = Helper("numpy", patience=45)
        self.grid = Grid()
        self.editing = editing
        self._run = 0  # Answers that belong to an earlier run are dropped.
        self._loading: Any = None
        self._paused = self._busy = False
        self._finished = True
        self._owed = 0  # Presses of "One step" still to honour.
        on("start-over", "click", lambda _: self.start_over())
        on("train-edited", "click", lambda _: self._train_and_watch())
        on("pause", "click", lambda _: self._pause(not self._paused))
        on("one-step", "click", lambda _: self._pause(True, steps=1))
        on("switches", "input", lambda _: say("switch-note", "This applies when you start over."))
        on("switches", "submit", self._submit)
        on(js.window, "hashchange", self._follow_address)

    async def open(self) -> None:
        """The first run. A link with a bad setting says so, and the defaults run."""
        fragment = js.location.hash[1:]
        if not await self.start(fragment if "=" in fragment else ""):
            problem = by_id("switch-note").textContent
            if await self.start(""):
                say("switch-note", f"In this link, {problem} The default settings are running.")
            else:  # An edited policy that can grade but not train.
                by_id("progress").hidden, by_id("start-over").disabled = True, False
                self.editing.read()

    async def start_over(self) -> None:
        values = form_values(by_id("switches"))
        await self.start("&".join(f"{js.encodeURIComponent(k)}={v}" for k, v in values.items()))

    async def start(self, fragment: str) -> bool:
        """False if the settings were refused, in which case the run in progress goes on."""
        if not self.trainer.running or self._loading is None:
            self._loading = asyncio.create_task(self.trainer.ask("trainer", "load", app=js.lab.app))
        answer = await self._loading
        if field(answer, "error"):
            answer.crash, answer.error = answer.error, ""
        if not field(answer, "crash"):
            answer = await self.trainer.ask(
                "trainer", "start", fragment=fragment, policy=self.editing.policy
            )
        say("switch-note", field(answer, "error") or "")
        if field(answer, "error"):
            say("speed-note", f"Not started: {answer.error}")
            if self._finished:
                say("status", "Not training.")
            return False
        if not self._crashed(answer, fragment):
            self._run += 1
            self._begin(answer)
        return True

    def _begin(self, answer: "Any") -> None:
        self._fragment, self._number = answer.fragment, answer.number
        js.history.replaceState(None, "", "#" + answer.fragment)
        for name, value in entries(answer.controls):
            control = by_id("switches").elements.namedItem(name)
            setattr(
                control,
                *(("checked", value == "on") if control.type == "checkbox" else ("value", value)),
            )
        paint(answer)
        self.grid.reset(answer.steps)
        by_id("progress").hidden = by_id("failure").hidden = True
        for button in each("#run-buttons button"):
            button.disabled = False
        self._finished = self._busy = False
        self._owed = 0
        self._pause(False)

    def _pause(self, paused: bool, steps: int = 0) -> None:
        self._owed += steps if self._paused else 0
        self._paused = paused
        say("pause", "Resume" if paused else "Pause")
        if not self._busy and not self._finished:
            self._busy = True
            asyncio.create_task(self._drive(self._run))

    async def _drive(self, run: int) -> None:
        """Each step is asked for before the last one is painted, so the worker never waits."""
        asked = self._next()
        while asked is not None:
            answer = await asked
            if run != self._run or field(answer, "stale") or self._crashed(answer, self._fragment):
                return
            self._finished = bool(field(answer, "finished") or field(answer, "error"))
            asked = self._next()
            self._draw(answer)
        self._busy = False
        if self._finished:
            by_id("pause").disabled = by_id("one-step").disabled = True
        else:
            say("status", f"Paused after step {self.grid.columns.length} of {self.grid.steps}.")

    def _next(self) -> "Any":
        if self._finished or (self._paused and not self._owed):
            return None
        self._owed = max(self._owed - 1, 0)
        return self.trainer.send("trainer", "advance", number=self._number)

    def _draw(self, answer: "Any") -> None:
        began = js.performance.now()
        paint(answer)
        if field(answer, "step"):
            self.grid.add(answer)
            say("status", f"Training: step {answer.step} of {self.grid.steps}.")
            if answer.step == 1 and not by_id("policy-form").firstChild:
                self.editing.read()  # Only now, so that the grader does not slow the trainer's start.
        elif field(answer, "error"):
            say("status", f"Stopped: {answer.error}")
        elif self._finished:
            say("status", f"Finished {self.grid.steps} steps.")
        else:
            say("status", f"Measuring on fresh cases: {round(100 * answer.measured)}%.")
        js.lab.paintTime = js.performance.now() - began  # The benchmark reads it.

    def _crashed(self, answer: "Any", fragment: str) -> bool:
        if not field(answer, "crash"):
            return False
        self.trainer.end()
        self._finished = True
        cause = answer.crash.strip().split("\n")[-1]
        js.lab.fail(
            f"Training crashed ({cause}).", lambda: asyncio.create_task(self.start(fragment))
        )
        return True

    def _submit(self, event: "Any") -> "Any":
        event.preventDefault()
        return self._train_and_watch()

    async def _train_and_watch(self) -> None:
        await self.start_over()
        by_id("watch").scrollIntoView()

    def _follow_address(self, _: "Any") -> "Any":
        fragment = js.location.hash[1:]
        if "=" in fragment:
            return self.start(fragment)
        return None

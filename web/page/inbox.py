"""The inbox lesson's page. It decides nothing: it sends what was done, and paints the answer."""

import asyncio
import json

import js
from dom import (
    TYPE_CHECKING,
    Latest,
    by_id,
    control_value,
    document,
    each,
    entries,
    field,
    on,
    paint,
    problem_in,
    say,
)
from helper import Helper

if TYPE_CHECKING:
    from typing import Any

KEPT = "inbox 1"  # A project file. It holds nothing that was typed as a message.


class InboxPage:
    def __init__(self) -> None:
        self.worker, self._queue = Helper("numpy", patience=30), asyncio.Lock()
        self._controls = each("[data-state]")
        # What the worker takes each control to hold. Whatever differs has been edited.
        self._known = {c.id: c.defaultValue for c in self._controls}
        self._known["retrain"] = "off"
        self._kept = self._stored = ""
        self._line, self._in_step = 0, False
        self._own, look = Latest(self._route_own), Latest(self._look)
        for control in self._controls:
            on(control, "input", lambda _: look())
        on(js.window, "storage", lambda _: look())
        on("own", "input", lambda _: self._own())
        on(document.body, "click", lambda event: self._press(event.target))
        on("vocabulary-goto", "click", lambda _: self._show_line())
        on("project-open", "change", lambda event: self._open(js.lab.files.chosen(event.target)))

    async def open(self) -> None:
        if problem := problem_in(await self._ask("act", action="look")):
            js.lab.fail(problem)
            return
        by_id("loading").hidden = True
        for control in each("[data-waits]"):
            control.disabled = False

    async def _look(self) -> None:
        await self._ask("act", action="look")

    async def _press(self, button: "Any") -> None:
        if not button.hasAttribute("data-act"):
            return
        request = json.loads(button.getAttribute("data-act"))
        if button.id == "train":
            button.disabled = True
            by_id("training-now").hidden = False
        answer = await self._ask("act", **request)
        by_id("training-now").hidden = True
        if field(answer, "file"):
            js.lab.files.save(answer.name, answer)
        # The keyboard must not be left on a button that has gone.
        then = button.closest("[data-then]")
        if then and (button.disabled or button.closest("[hidden]")):
            by_id(then.getAttribute("data-then")).focus()
        elif button.id == "train":
            button.focus()

    async def _open(self, chosen: str) -> None:
        for file in json.loads(chosen)[:1]:
            await self._ask("open", **file)

    def _show_line(self) -> None:
        js.lab.files.selectLine(by_id("vocabulary"), self._line)

    async def _ask(self, method: str, **request: "Any") -> "Any":
        async with self._queue:
            answer = await self._send(method, request)
            if field(answer, "confirm") and js.confirm(answer.confirm):
                request["sure"] = True
                answer = await self._send(method, request)
        by_id("trouble").hidden = not problem_in(answer)
        say("trouble", problem_in(answer))
        if problem_in(answer):
            by_id("train").disabled = False
        else:
            self._own()
        return answer

    async def _send(self, method: str, request: "dict[str, Any]") -> "Any":
        """A new worker first gets the project, and so does one that another tab has overtaken."""
        stored = js.lab.files.recall(KEPT)
        if overtaken := stored and stored != self._stored:
            self._kept = self._stored = stored
        sent = {control.id: control_value(control) for control in self._controls}
        request["edits"] = {name: now for name, now in sent.items() if now != self._known[name]}
        request["kept"] = "" if self._has_desk() and not overtaken else self._kept
        answer = await self.worker.ask("inbox", method, **request)
        self._in_step = not problem_in(answer)
        if self._in_step:
            self._show(answer, sent)
        return answer

    def _has_desk(self) -> bool:
        return self._in_step and self.worker.running

    def _show(self, answer: "Any", sent: "dict[str, str]") -> None:
        if keep := field(answer, "keep"):
            js.lab.files.remember(KEPT, keep)
            self._kept, self._stored = keep, js.lab.files.recall(KEPT)
        paint(answer)
        self._line = field(answer, "line") or 0
        for name, enabled in entries(answer.enabled):
            by_id(name).disabled = not enabled
        for name, shown in entries(answer.shown):
            by_id(name).hidden = not shown
        for name, value in entries(answer.values):
            control, self._known[name] = by_id(name), value
            # What has been typed meanwhile stays, and goes with the next request.
            if value != sent[name] and control_value(control) == sent[name]:
                if control.type == "checkbox":
                    control.checked = value == "on"
                else:
                    control.value = value
                self._known[name] = control_value(control)

    async def _route_own(self) -> None:
        if not self._has_desk():
            await self._look()  # It comes back here, if a worker can be had.
            return
        text, context = by_id("own-text").value, by_id("own-context").value
        async with self._queue:
            answer = await self.worker.ask("inbox", "own", text=text, context=context)
        paint(answer)
        say("own-note", problem_in(answer))
        if problem_in(answer):
            say("own-route", "–")
            say("own-result", "")


js.lab.started = True
page = InboxPage()
asyncio.create_task(page.open())

"""The line to a page's state, which its worker holds: events go in, and changes come out.

Most controls need no script. A click on an element with `data-click` sends the event of that name,
with the JSON in `data-with` as its arguments. A control in or with `data-input` (at each key) or
`data-change` (once it is left) also sends its `name` and `text`, and a file chooser its `files`.
Inside an element with `data-fields`, each event also sends the `fields` of that element.
An element with `data-drop` sends the `files` that are dropped on it. The event "edit.undo" is the
event `edit` with the argument `action`, which is how one part serves several pages.
"""

import asyncio
import json

import js
from shared.address import Address
from shared.dom import TYPE_CHECKING, by_id, control_value, each, field, form_values, on
from shared.worker import Worker

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

NOT_KEPT = "This browser's storage is full or off, so a reload would lose work. Save it to a file."


class Session:
    """`role` names the worker's `App`, and `arrival` is what its `restore` takes. `keys` is a
    regular expression for the keys in storage that it reads. `listeners` see each answer once it
    is on the page, those that only say how long to go on `waiting` too."""

    def __init__(self, worker: Worker, role: str, keys: str, **arrival: "Any") -> None:
        self.worker, self._role, self._keys, self._arrival = worker, role, keys, arrival
        self.address = Address(lambda link: self.tell("follow", address=link))
        self.listeners: list[Callable[[Any], None]] = []
        self._sending = asyncio.Lock()  # Events reach the worker in the order that they happened.
        self._unanswered: list[str] = []
        self._open = self._driving = False

    def start(self) -> None:
        """Opens the state, and tells it what the visitor changed before Python was ready."""
        js.lab.started = True
        on(js.document, "click", self._clicked)
        on(js.document, "input", lambda event: self._entered(event.target, "data-input"))
        on(js.document, "change", lambda event: self._entered(event.target, "data-change"))
        for zone in each("[data-drop]"):
            self._take_drops(zone)
        asyncio.create_task(self._arrive_alone())
        for how in ("data-input", "data-change"):
            for name in js.lab.screen.changed(
                f"[{how}]:is(input, select, textarea), [{how}] [name]"
            ).split():
                asyncio.create_task(self._entered(by_id(name), how))

    async def tell(
        self,
        event: str,
        about: str = "",
        once: bool = False,
        latest: bool = False,
        **arguments: "Any",
    ) -> "Any":
        """`about` has the ids of controls that the visitor has changed. Until this is answered,
        no older drawing overwrites them. With `once`, an answer that says to go on `waiting` is
        given back, so that other events need not wait too. Of events for which only the `latest`
        counts, one that another has overtaken is not sent. Gives None if the worker has failed."""
        if "." in event:
            event, arguments["action"] = event.split(".")
        self._unanswered.append(about)
        async with self._sending:
            await self._arrive()
            is_sent = self._open and not (latest and self._unanswered.count(about) > 1)
            answer = await self._ask(event, arguments, once) if is_sent else None
        self._unanswered.remove(about)
        if not self._take(answer):
            return None
        if (question := field(answer, "ask")) and js.confirm(question):
            return await self.tell(event, sure=True, **arguments)
        return answer

    async def restart(self) -> None:
        """Ends the worker in the middle of its work, and opens a new one from what is stored."""
        self._open = False
        self.worker.end()
        await self._arrive_alone()

    def follow_other_tabs(self) -> None:
        """Sends `stored_elsewhere`, with the `key` and its `text`, when another tab stores one."""

        def changed(key: str) -> None:
            if js.RegExp(self._keys).test(key):
                text = js.lab.storage.recall(key)
                asyncio.create_task(self.tell("stored_elsewhere", key=key, text=text))

        js.lab.storage.onChange(changed)

    def _take_drops(self, zone: "Any") -> None:
        def dropped(files: str) -> None:
            asyncio.create_task(self.tell(zone.getAttribute("data-drop"), files=json.loads(files)))

        js.lab.files.onDrop(zone, dropped)

    def _clicked(self, event: "Any") -> "Any":
        button = event.target.closest("[data-click]")
        if not button or event.ctrlKey or event.metaKey:
            return None
        event.preventDefault()
        # The second click of two may fall on whatever has been drawn in the first one's place.
        if event.detail > 1 and not button.hasAttribute("data-repeats"):
            return None
        return self.tell(button.getAttribute("data-click"), **_arguments(button))

    def _entered(self, control: "Any", how: str) -> "Any":
        if not (holder := control.closest(f"[{how}]")):
            return None
        event, arguments = holder.getAttribute(how), _arguments(control)
        if control.type == "file":
            return self.tell(event, files=json.loads(js.lab.files.chosen(control)), **arguments)
        arguments.update(name=control.name or control.id, text=control_value(control))
        is_typed = bool(control.id) and how == "data-input"
        return self.tell(event, control.id, latest=is_typed, **arguments)

    async def _ask(self, event: str, arguments: "dict[str, Any]", once: bool = False) -> "Any":
        while field(answer := await self.worker.send(self._role, event, **arguments), "waiting"):
            if once:
                break
            self._draw(answer)
        return answer

    async def _arrive_alone(self) -> None:
        async with self._sending:
            await self._arrive()

    async def _arrive(self) -> None:
        """A new worker starts from the address and from what the browser keeps, as after a reload."""
        if self._open:
            return
        visit = {"address": self.address.link, "storage": js.lab.storage.snapshot(self._keys)}
        visit.update(self._arrival)
        answer = await self._ask("open", visit)
        self._open = by_id("progress").hidden = by_id("failure").hidden = True
        if self._take(answer):
            for control in each("[data-waits]"):
                control.disabled = False

    def _take(self, answer: "Any") -> bool:
        if answer is None or self._failed(answer):
            return False
        if field(answer, "busy") and not self._driving:
            self._driving = True
            asyncio.create_task(self._drive(self.worker.send(self._role, "advance")))
        self._draw(answer)
        return True

    async def _drive(self, asked: "Any") -> None:
        """Each piece of work is asked for before the last is drawn, so the worker never waits."""
        while self._driving:
            answer = await asked
            more = field(answer, "busy") or field(answer, "waiting")
            self._driving = not self._failed(answer) and bool(more)
            if self._driving:
                asked = self.worker.send(self._role, "advance")
            if self._open:
                self._draw(answer)

    def _draw(self, answer: "Any") -> None:
        began = js.performance.now()
        if not js.lab.screen.apply(answer, " ".join(self._unanswered)) and by_id("not-kept"):
            by_id("not-kept").textContent = NOT_KEPT
        if (link := field(answer, "address")) is not None:
            self.address.show(link)
        if field(answer, "file") is not None:
            files = js.lab.files
            (files.saveBase64 if field(answer, "base64") else files.save)(answer.name, answer)
        if names := field(answer, "focus"):
            js.lab.screen.focus(names)
        for listener in self.listeners:
            listener(answer)
        js.lab.paintTime = js.performance.now() - began  # The benchmark reads it.

    def _failed(self, answer: "Any") -> bool:
        crash, error = field(answer, "crash"), field(answer, "error")
        if (crash or error) and self._open:
            self._open = False
            self.worker.end()
            cause = "Python crashed ({}).".format(crash.strip().split("\n")[-1]) if crash else error
            js.lab.fail(cause, lambda: asyncio.create_task(self._arrive_alone()))
        return bool(crash or error)


def _arguments(element: "Any") -> "dict[str, Any]":
    arguments = dict(json.loads(element.getAttribute("data-with") or "{}"))
    if holder := element.closest("[data-fields]"):
        arguments["fields"] = form_values(holder)
    return arguments

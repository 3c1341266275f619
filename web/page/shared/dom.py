"""The page's small toolbox. This folder runs on MicroPython, which has no `typing` to import."""

import asyncio

import js

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

document = js.document


def by_id(name: str) -> "Any":
    return document.getElementById(name)


def on(target: "Any", event: str, handler: "Callable[[Any], Any]") -> None:
    """Listen on an element, or on the element with this id. The handler may be a coroutine."""

    def listener(happened: "Any") -> None:
        result = handler(happened)
        if hasattr(result, "throw"):
            asyncio.create_task(result)

    (by_id(target) if isinstance(target, str) else target).addEventListener(event, listener)


def field(answer: "Any", name: str) -> "Any":
    """A field of a worker's answer, or None."""
    return getattr(answer, name, None)


def say(name: str, text: str) -> None:
    by_id(name).textContent = text


def control_value(control: "Any") -> str:
    if control.type == "checkbox":
        return "on" if control.checked else "off"
    return str(control.value)


def form_values(form: "Any") -> "dict[str, str]":
    shown = [c for c in each("[name]", form) if not c.closest("[hidden]")]
    return {control.name: control_value(control) for control in shown}


def each(selector: str, inside: "Any" = document) -> "list[Any]":
    found = inside.querySelectorAll(selector)
    return [found.item(index) for index in range(found.length)]


def waiting_note(answer: "Any") -> str:
    """What a worker is still busy with, if it has to be asked again."""
    return f"{answer.waiting} {int(100 * answer.share)}%" if field(answer, "waiting") else ""


class Latest:
    """Runs a task when called. Calls that come while it runs are met by one more run."""

    def __init__(self, task: "Callable[[], Any]") -> None:
        self._task = task
        self._busy = self._again = False

    def __call__(self) -> None:
        self._again = True
        if not self._busy:
            self._busy = True
            asyncio.create_task(self._run())

    async def _run(self) -> None:
        try:
            while self._again:
                self._again = False
                await self._task()
        finally:
            self._busy = False

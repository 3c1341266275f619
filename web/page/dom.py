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
        if result is not None:
            asyncio.create_task(result)

    (by_id(target) if isinstance(target, str) else target).addEventListener(event, listener)


def field(answer: "Any", name: str) -> "Any":
    """A field of a worker's answer, or None."""
    return getattr(answer, name, None)


def entries(mapping: "Any") -> "list[tuple[str, Any]]":
    return [(pair[0], pair[1]) for pair in js.Object.entries(mapping)] if mapping else []


def paint(answer: "Any") -> None:
    """Put a worker's answer on the page. Its HTML comes from web/view, which escapes all text."""
    for name, html in entries(field(answer, "html")):
        by_id(name).innerHTML = html
    for name, place in entries(field(answer, "points")):
        line = by_id(name)
        point = line.ownerSVGElement.createSVGPoint()
        point.x, point.y = place[0], place[1]
        line.points.appendItem(point)


def say(name: str, text: str) -> None:
    by_id(name).textContent = text


def form_values(form: "Any") -> "dict[str, str]":
    """The controls that are not hidden, by name. A checkbox is on or off."""
    values = {}
    for control in each("[name]", form):
        if not control.closest("[hidden]"):
            ticked = "on" if field(control, "checked") else "off"
            values[control.name] = ticked if control.type == "checkbox" else control.value
    return values


def each(selector: str, inside: "Any" = document) -> "list[Any]":
    found = inside.querySelectorAll(selector)
    return [found.item(index) for index in range(found.length)]

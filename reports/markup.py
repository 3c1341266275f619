"""Building HTML. Any plain string that passes through here is escaped, so users' text stays text."""

from collections.abc import Iterable
from html import escape
from typing import TypeAlias

_VOID = frozenset({"input", "br", "img"})


class Html(str):
    """Markup that `el` or `join` made, and that is therefore not escaped again."""

    __slots__ = ()


Content: TypeAlias = "str | Iterable[Content] | None"


def join(*content: Content) -> Html:
    return Html("".join(map(_render, content)))


def el(tag: str, *content: Content, **attributes: object) -> Html:
    """An element. In attribute names `_` stands for `-`, and `class_` is class."""
    opening = tag
    for key, value in attributes.items():
        if value is not None and value is not False:
            name = key.rstrip("_").replace("_", "-")
            opening += f" {name}" if value is True else f' {name}="{escape(str(value))}"'
    if tag in _VOID:
        return Html(f"<{opening}>")
    return Html(f"<{opening}>{''.join(map(_render, content))}</{tag}>")


def table(head: Iterable[Content], rows: Iterable[Iterable[Content]], **attributes: object) -> Html:
    """The first cell of each row is its heading."""
    body = []
    for first, *rest in rows:
        body.append(el("tr", el("th", first, scope="row"), (el("td", cell) for cell in rest)))
    headings = el("tr", (el("th", cell, scope="col") for cell in head))
    return el("table", el("thead", headings), el("tbody", body), **attributes)


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def _render(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Html) else escape(content, quote=False)
    return "" if content is None else "".join(map(_render, content))

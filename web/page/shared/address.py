"""The page's address. It always holds the state's link, wherever the visitor moves on the page."""

import js
from shared.dom import TYPE_CHECKING, by_id, on

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Marks the entries of the browser's history that this page has seen. Going back or forward to one
# of those is only a move, and any other entry with settings in it is a link to follow.
SEEN = "seen"


class Address:
    def __init__(self, follow: "Callable[[str], Any]") -> None:
        self._follow, self.link = follow, ""
        self.revisit: Callable[[str], Any] | None = None  # Hears the link that such an entry had.
        self._moved()
        on(js.window, "popstate", lambda _: self._arrived())

    def show(self, link: str) -> None:
        self.link = link
        js.history.replaceState(SEEN, "", "#" + link if link else js.location.href.split("#")[0])

    def _arrived(self) -> "Any":
        if js.history.state == SEEN:
            had = js.location.hash[1:]
            self.show(self.link)
            return self.revisit(had) if self.revisit and had != self.link else None
        asked, kept = js.location.hash[1:], self.link
        if "=" in asked:
            self.show(kept)  # Until the state has taken the new one, which it may refuse.
            return self._follow(asked)
        self._moved()
        return None

    def _moved(self) -> None:
        fragment = js.location.hash[1:]
        if "=" in fragment:
            self.link = fragment
        elif fragment and (place := by_id(fragment)):
            unfold(place)
        self.show(self.link)


def unfold(place: "Any") -> None:
    fold = place if place.tagName == "DETAILS" else place.querySelector("details[data-first]")
    if fold:
        fold.open = True
    place.scrollIntoView()

"""What a page shows and what its browser stores. Only what differs from last time is sent."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from policylab.web.worker.core.entry import Answer

HTML, TEXT = "innerHTML", "textContent"
PATCH = "patch"  # As HTML, but in place: the focus, open folds and half-typed text all stay.
Make = Callable[[], object] | None
_NOTHING = object()


class Screen:
    """Each method takes a `key`, and does nothing if that is the same as last time.

    Without `make` the key is also the value. With it, the value is made only when the key changes.
    A key is compared later, so it must not be something that is changed in place.
    """

    def __init__(self) -> None:
        self._keys: dict[tuple[str, str], Any] = {}
        self._changes: Answer = {"set": []}
        self._is_sending = True

    def put(self, element: str, prop: str, key: object, make: Make = None) -> None:
        """A property of the element with this id. A name with a hyphen is an attribute."""
        for value in self._changed((element, prop), key, make):
            self._changes["set"].append([element, prop, value])

    def store(self, name: str, key: object, make: Make = None) -> None:
        """A text in local storage, which lasts, and which all tabs of this site share."""
        for value in self._changed((name, "stored"), key, make):
            self._changes.setdefault("stored", {})[name] = value

    def keep(self, name: str, key: object, make: Make = None) -> None:
        """A text in session storage, which is this tab's own: for Back, links and reloads."""
        for value in self._changed((name, "kept"), key, make):
            self._changes.setdefault("kept", {})[name] = value

    def send(self, name: str, key: object, make: Make = None) -> None:
        """A field of the answer, for the page's script. `address` is shown after the "#"."""
        for value in self._changed((name, "sent"), key, make):
            self._changes[name] = value

    @contextmanager
    def as_it_is(self) -> Iterator[None]:
        """Notes the keys of what the browser has already, and neither makes nor sends it."""
        self._is_sending = False
        yield
        self._is_sending = True

    def take(self) -> Answer:
        changes, self._changes = self._changes, {"set": []}
        return changes

    def _changed(self, place: tuple[str, str], key: object, make: Make) -> list[object]:
        was = self._keys.get(place, _NOTHING)
        if was is key or was == key:
            return []
        # Made first, so that a drawing that fails is tried again.
        values = [make() if make else key] if self._is_sending else []
        self._keys[place] = key
        return values

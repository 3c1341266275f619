"""The architecture of every page: one state in the worker, and everything else drawn from it.

The page sends an event. Its handler changes the state, and does nothing else. Then the page, its
address and its storage are drawn from the state, and the answer holds what has changed.
"""

import inspect
import json
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

from policylab.experiment.project import MAX_BYTES
from policylab.scorer.errors import InputError
from policylab.scorer.language.patterns import SlowPatternError
from policylab.web.worker.core.entry import Answer
from policylab.web.worker.core.screen import Screen

REFUSALS = InputError, SlowPatternError


@dataclass(frozen=True)
class Visit:
    """What a page arrives with: what follows "#", and its local and its session storage."""

    address: str = ""
    stored: Mapping[str, str] = field(default_factory=dict)
    kept: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    async def fetched(cls, address: str, storage: str) -> "Visit":
        """`storage` is a blob: address, so that its text is not copied through the page's Python."""
        from policylab.web.worker.core.browser import download

        return cls(address, **(json.loads(await download(storage)) if storage else {}))


class App(ABC):
    """`notes` say, by their place on the page, why the last thing asked for there was refused."""

    def __init__(self) -> None:
        self.notes: dict[str, str] = {}
        self._screen = Screen()
        self._refusal = "", "{}"

    @abstractmethod
    def restore(self, visit: Visit, *given: Any, **named: Any) -> None:
        """Make the state. A worker that replaces one that crashed starts here too."""

    @abstractmethod
    def draw(self, screen: Screen) -> None:
        """All of the page, and its address."""

    @abstractmethod
    def persist(self, screen: Screen) -> None:
        """All that `restore` needs."""

    @property
    def busy(self) -> bool:
        """While this holds, the page sends the event `advance`, between any others."""
        return False

    async def open(self, address: str, storage: str, **arrival: Any) -> Answer:
        return self.arrive(await Visit.fetched(address, storage), **arrival)

    def arrive(self, visit: Visit, **arrival: Any) -> Answer:
        self.begin(visit, **arrival)
        return self.changes()

    def begin(self, visit: Visit, **arrival: Any) -> None:
        """Nothing is written back, so a look at a page never overwrites what another tab stored."""
        self.notes, self._screen = {}, Screen()
        self.restore(visit, **arrival)
        with self._screen.as_it_is():
            self.persist(self._screen)

    def changes(self) -> Answer:
        self.draw(self._screen)
        self.persist(self._screen)
        return self._screen.take() | {"busy": self.busy}

    def refuse(self, error: Exception) -> Answer:
        place, wording = self._refusal
        self.notes[place] = wording.format(error)
        return self.changes()


class WithProjects(App):
    """A page whose work can be saved as a project, and opened again."""

    @abstractmethod
    def read_project(self, name: str, size: int, data: bytes, sure: bool = False) -> Any:
        """The event that takes the file. Of one that is too large, `data` is empty."""

    async def open_project(self, files: list[dict[str, Any]], sure: bool = False) -> Any:
        from policylab.web.worker.core.browser import download

        if not files:
            return self.changes()
        name, size, url = (files[0][key] for key in ("name", "size", "url"))
        data = await download(url) if size <= MAX_BYTES else b""
        return self.read_project(name, size, data, sure)


def event(
    place: str, refusal: str = "{}", quiet: bool = False
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Marks a handler, which may be a coroutine. Its `InputError` becomes the note at `place`.

    Notes stand until the next event that is not `quiet`. A handler may return more for the answer:
    `ask`, a question after which the page sends the event again with `sure`; `file` and `name`, and
    perhaps `base64`, for a download; `focus`, ids, best first. If it or the drawing needs something
    that has to be downloaded first, the handler is called again once that is there.
    """

    def wrap(handler: Callable[..., Any]) -> Callable[..., Any]:
        def finish(app: App, outcome: Answer | Exception | None) -> Answer:
            app._refusal = place, refusal
            if isinstance(outcome, Exception):
                return app.refuse(outcome)
            return app.changes() | (outcome or {})

        async def finish_later(app: App, outcome: Awaitable[Answer | None]) -> Answer:
            try:
                return finish(app, await outcome)
            except REFUSALS as error:
                return finish(app, error)

        @wraps(handler)
        def handle(app: App, *given: Any, **named: Any) -> Answer | Awaitable[Answer]:
            app._refusal = place, refusal
            if not quiet:
                app.notes.clear()
            try:
                outcome = handler(app, *given, **named)
            except REFUSALS as error:
                outcome = error
            return (finish_later if inspect.isawaitable(outcome) else finish)(app, outcome)

        return handle

    return wrap

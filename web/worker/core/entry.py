"""What the page calls in a worker. A request and its answer are each one JSON text.

A request is {"role", "method", "arguments"}. The answer is the method's result, or has `error`
(bad input, to show the user) or `crash` (our fault). `html` in a result maps ids to new content.
An answer with `waiting` (a note) and `share` (how much is done) means: show that, and ask again.
"""

import gc
import inspect
import json
import traceback
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

from policylab.scorer.errors import InputError
from policylab.scorer.language.patterns import SlowPatternError

Answer = dict[str, Any]


class Pending(Exception):
    """A call that has to be made again after some `work`. If that gives an answer, it is not done."""

    def __init__(self, work: Callable[[], Awaitable[Answer | None]]) -> None:
        self.work = work


@cache
def role(name: str) -> Any:
    """The one object of the class that a module is named after: "lesson.session" is its `Session`.

    It is imported on first use, since a worker has only the libraries that its page asked for.
    """
    module = import_module(f"policylab.web.worker.{name}")
    return getattr(module, name.rpartition(".")[2].title().replace("_", ""))()


async def warm(app: str, name: str) -> None:
    """What a lab's first call needs, done while its page is still starting."""
    with suppress(Exception):  # That call meets the same trouble, and reports it.
        await role("lesson.session").warm(app, name)
    gc.freeze()  # All this lives as long as the worker, so no collection need look at it.


async def call(request: str) -> str:
    from policylab.web.worker.core import browser

    gc.enable()  # precompiled.py switches it off for the start.
    asked = json.loads(request)
    try:
        while True:
            try:
                with browser.stopping_slow_patterns():
                    answer = getattr(role(asked["role"]), asked["method"])(**asked["arguments"])
                return json.dumps(await answer if inspect.isawaitable(answer) else answer)
            except (ModuleNotFoundError, Pending) as lacking:
                work = lacking.work() if isinstance(lacking, Pending) else browser.install(lacking)
                if progress := await _awaited(work, asked["role"]):
                    return json.dumps(progress)
    except SlowPatternError as error:
        return json.dumps({"error": f"The policy, {error}"})
    except InputError as error:
        return json.dumps({"error": str(error), "line": error.line})
    except Exception:
        return json.dumps({"crash": traceback.format_exc()})


async def _awaited(work: Awaitable[Answer | None], name: str) -> Answer | None:
    """A download that fails is the refusal of the event that needed it."""
    try:
        return await work
    except InputError as error:
        with suppress(ModuleNotFoundError):
            if refuse := getattr(role(name), "refuse", None):
                return dict(refuse(error))
        raise

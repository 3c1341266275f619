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
    # Imported on first use, since the grader's worker has no numpy.
    return getattr(import_module(f"policylab.web.worker.{name}"), name.capitalize())()


async def warm(app: str, name: str) -> None:
    """What a lab's first call needs, done while its page is still starting."""
    with suppress(Exception):  # That call meets the same trouble, and reports it.
        role("session")
        await role("trainer").load(app, name)
    gc.freeze()  # All this lives as long as the worker, so no collection need look at it.


async def call(request: str) -> str:
    from policylab.web.worker import browser

    gc.enable()  # precompiled.py switches it off for the start.
    asked = json.loads(request)
    try:
        while True:
            try:
                with browser.stopping_slow_patterns():
                    answer = getattr(role(asked["role"]), asked["method"])(**asked["arguments"])
                return json.dumps(await answer if inspect.isawaitable(answer) else answer)
            except ModuleNotFoundError as error:
                await browser.install(error)
            except Pending as pending:
                if progress := await pending.work():
                    return json.dumps(progress)
    except SlowPatternError as error:
        return json.dumps({"error": f"The policy, {error}"})
    except InputError as error:
        return json.dumps({"error": str(error), "line": error.line})
    except Exception:
        return json.dumps({"crash": traceback.format_exc()})

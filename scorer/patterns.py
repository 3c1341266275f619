"""Users' regular expressions, kept from hanging the tab or the command.

The commonest runaway shape is refused when the policy is read. Any other is stopped by a clock:
Python's matcher looks for signals as it works, so a handler can end a search that has gone on
too long. The command line and the tab each supply the signal.
"""

import re
import signal
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from re import _parser  # type: ignore[attr-defined]
from types import FrameType
from typing import Any

from policylab.scorer.errors import InputError

MAX_LENGTH = 2_000
TICK_SECONDS, TICKS_ALLOWED = 0.25, 8


class SlowPatternError(Exception):
    """Not an InputError, which readers note and pass over: this one has to stop the batch."""


def compile_pattern(source: str) -> re.Pattern[str]:
    if len(source) > MAX_LENGTH:
        raise InputError(f"a pattern is longer than {MAX_LENGTH:,} characters.")
    try:
        with warnings.catch_warnings(action="ignore"):
            pattern = re.compile(source.replace("’", "'"), re.IGNORECASE)
            runs_away = _repeats_a_repeat(_parser.parse(source))
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        raise InputError(f"the pattern '{source}' is not a regular expression: {error}.") from None
    if runs_away:
        raise InputError(
            f"the pattern '{source}' repeats a repeat, and can take for ever. Make what separates "
            r"the repeats required, as in (\w+ )+, or use one repeat, as in [\w ]+."
        )
    return pattern


def search(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    return list(pattern.finditer(text))


class Clock:
    """A signal handler. It raises when tick after tick finds the same call of `search` running."""

    def __init__(self) -> None:
        self._frame: FrameType | None = None
        self._ticks = 0

    def __call__(self, _: int, frame: FrameType | None) -> None:
        searching = frame if frame and frame.f_code is search.__code__ else None
        self._ticks = self._ticks + 1 if searching and searching is self._frame else 0
        self._frame = searching
        if searching and self._ticks >= TICKS_ALLOWED:
            raise SlowPatternError(
                f"the pattern '{searching.f_locals['pattern'].pattern}' was stopped after "
                f"{TICK_SECONDS * TICKS_ALLOWED:g} seconds on one reply. Make it simpler."
            )


@contextmanager
def stopping_slow_patterns() -> Iterator[None]:
    """For a program's main thread. Windows has no such timer, so there Ctrl-C has to do."""
    if not hasattr(signal, "setitimer"):
        yield
        return
    earlier = signal.signal(signal.SIGVTALRM, Clock())
    signal.setitimer(signal.ITIMER_VIRTUAL, TICK_SECONDS, TICK_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)


def _repeats_a_repeat(items: Any, repeated: bool = False) -> bool:
    """Whether an endless repeat holds another, with nothing required between the rounds."""
    required = [item for item in items if _parser.SubPattern(items.state, [item]).getwidth()[0]]
    for item in items:
        name, value = str(item[0]), item[1]
        alone = repeated and all(other is item for other in required)
        if name in ("MAX_REPEAT", "MIN_REPEAT"):
            endless = value[1] > 100
            if (alone and endless) or _repeats_a_repeat(value[2], endless or alone):
                return True
        elif name in ("SUBPATTERN", "BRANCH"):
            inner = value[1] if name == "BRANCH" else [value[3]]
            if any(_repeats_a_repeat(each, alone) for each in inner):
                return True
    return False

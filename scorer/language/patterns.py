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
from types import FrameType

from policylab.scorer.errors import InputError
from policylab.scorer.language.pattern_outline import repeats_a_repeat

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
            runs_away = repeats_a_repeat(pattern)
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
    """Only the main thread gets signals, and Windows has no such timer. Elsewhere it does nothing."""
    try:
        earlier = signal.signal(signal.SIGVTALRM, Clock())
    except (AttributeError, ValueError):
        earlier = None
    if earlier is None:
        yield
        return
    signal.setitimer(signal.ITIMER_VIRTUAL, TICK_SECONDS, TICK_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)

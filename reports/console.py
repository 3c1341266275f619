"""Text for a terminal."""

import re
import sys
from collections.abc import Callable, Sequence
from time import monotonic


def say(note: str) -> None:
    print(printable(note), file=sys.stderr, flush=True)


def watching(verb: str, every: float = 10) -> Callable[[int, int], None]:
    """Says how much of how much is done, every so many seconds."""
    said = monotonic()

    def watch(done: int, of: int) -> None:
        nonlocal said
        if monotonic() - said >= every:
            say(f"{verb} {done:,} of {of:,}")
            said = monotonic()

    return watch


def printable(text: str) -> str:
    """Users' text must not drive the terminal."""
    return re.sub("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def as_text(head: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(head, *lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in (head, *lines))

"""Text for a terminal."""

import re
import sys
from collections.abc import Sequence


def say(note: str) -> None:
    print(printable(note), file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """Users' text must not drive the terminal."""
    return re.sub("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def as_text(head: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(head, *lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in (head, *lines))

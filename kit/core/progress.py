"""How far a piece of work has got, and how long it has left."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")

EVERY = 10  # Seconds between updates in a log.


def progress(
    items: Iterable[T], name: str, total: int, done: int = 0, quiet_at_first: bool = False
) -> "tqdm[T]":
    return tqdm(
        items,
        name,
        total,
        initial=done,
        bar_format="{desc} {n}/{total}{postfix} ({remaining} left)",
        mininterval=0.2 if sys.stderr.isatty() else EVERY,
        miniters=1,
        delay=EVERY if quiet_at_first else 0,
    )

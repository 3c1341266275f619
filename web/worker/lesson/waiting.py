"""Work that is done a piece at a time, and may have to wait for the sentence reader."""

from collections.abc import Callable, Generator, Iterator
from typing import TypeVar

from policylab.web.worker.core.entry import Pending

T = TypeVar("T")


def patiently(work: Callable[[], T]) -> Generator[Pending, None, T]:
    """An exception would end the generator that it passed through, so `Pending` is yielded."""
    while True:
        try:
            return work()
        except Pending as pending:
            yield pending


def next_piece(pieces: Iterator[T | Pending]) -> T:
    if isinstance(piece := next(pieces), Pending):
        raise piece
    return piece

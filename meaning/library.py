"""The library: acts of many trades, each with its sentences and the ways that rulebooks word it.

The reader is trained to tell them all, so that it is quick to learn a new one. It keeps no output
for any of them. The drafter gives a rule the sentences of an act that is like it.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from policylab.scorer.conversation import AGENT, CUSTOMER
from policylab.scorer.errors import InputError
from policylab.scorer.meanings import Meaning

FOLDER = Path(__file__).parent / "sentences" / "library"


class Entry(NamedTuple):
    """The meaning's id is its file's name, which says its trade, and its number there."""

    meaning: Meaning
    wordings: tuple[str, ...]


@cache
def library() -> list[Entry]:
    texts = ((path.read_text(encoding="utf-8"), path.stem) for path in sorted(FOLDER.glob("*.txt")))
    return [entry for each in texts for entry in read_entries(*each)]


def library_text() -> bytes:
    """All of it, as the one file that a tab fetches."""
    return b"\n".join(path.read_bytes() for path in sorted(FOLDER.glob("*.txt")))


def read_entries(whole: str, name: str) -> Iterator[Entry]:
    acts: list[tuple[str, str, dict[str, list[str]]]] = []
    for number, line in enumerate(whole.split("\n"), 1):
        mark, text = line[:2], line[2:].strip()
        speaker, _, means = text.partition(": ")
        if mark == "= " and speaker in (AGENT, CUSTOMER) and means:
            acts.append((speaker, means, {"? ": [], "+ ": [], "- ": []}))
        elif acts and mark in acts[-1][2] and text:
            acts[-1][2][mark].append(text)
        elif line.strip() and mark != "# ":
            raise InputError(f'{name}, line {number}: expected "= agent: ...", ?, + or -.')
    for number, (speaker, means, lists) in enumerate(acts, 1):
        wordings, does, does_not = map(tuple, lists.values())
        yield Entry(Meaning(f"{name} {number}", means, speaker, does, does_not), wordings)

"""The library's sentences that may serve a new meaning. A large model wrote them, and they are free."""

from collections.abc import Sequence
from importlib.resources import files
from typing import TypeVar

from policylab.scorer.file.loading import parse_toml, read_meanings
from policylab.scorer.meanings import Alike, Meaning

T = TypeVar("T")

NEIGHBOURS = 3


def neighbours(alike: Sequence[Alike], speaker: str) -> list[Meaning]:
    """The speaker's likest acts, each with its sentences."""
    own = (_with_sentences(each.meaning) for each in alike if each.meaning.speaker == speaker)
    return [meaning for meaning in own if meaning.does][:NEIGHBOURS]


def spread(items: Sequence[T], count: int, turn: int = 0) -> list[T]:
    """So many from end to end, as a list runs from plain to indirect. Each `turn` gives others."""
    return [items[(at * len(items) // count + turn) % len(items)] for at in range(count)]


def _with_sentences(meaning: Meaning) -> Meaning:
    path = files("policylab.meaning").joinpath("sentences", "catalogue", f"{meaning.id}.toml")
    if meaning.does or not path.is_file():
        return meaning
    return read_meanings(parse_toml(path.read_text(encoding="utf-8"), path.name))[0]

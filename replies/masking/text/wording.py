"""The word lists of wording.toml, as sets and as patterns."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from itertools import groupby

DATA = files("policylab.replies.masking")
_LISTS = tomllib.loads(DATA.joinpath("wording.toml").read_text("utf-8"))


@cache
def listed(name: str) -> frozenset[str]:
    """A list by its dotted key, such as "labels.phone"."""
    table, key = name.split(".")
    return frozenset(entry.replace("_", " ") for entry in _LISTS[table][key].split())


def table(name: str) -> dict[str, str]:
    """Each entry of a table's lists, with the key of its list."""
    return {entry: key for key in _LISTS[name] for entry in listed(f"{name}.{key}")}


def short_forms(word: str) -> list[str]:
    return str(_LISTS["short_forms"].get(word, "")).split()


def either(*names: str) -> str:
    """A pattern for any entry of these lists."""
    return any_of(entry for name in names for entry in listed(name))


def any_of(entries: Iterable[str]) -> str:
    """The longest is tried first. Grouping by first letter spares `re` most of its tries."""
    ordered = sorted(entries, key=lambda entry: (entry[0], -len(entry), entry))
    branches = (
        f"{re.escape(first)}(?:{'|'.join(re.escape(entry[1:]) for entry in group)})"
        for first, group in groupby(ordered, key=lambda entry: entry[0])
    )
    return f"(?:{'|'.join(branches)})"

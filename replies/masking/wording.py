"""The word lists of wording.toml and the layouts of layouts.toml, as sets and as patterns."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from itertools import groupby

from policylab.scorer.language.lazy import lazy

DATA = files("policylab.replies.masking")
WORDING = tomllib.loads(DATA.joinpath("wording.toml").read_text("utf-8"))
LAYOUTS = tomllib.loads(DATA.joinpath("layouts.toml").read_text("utf-8"))
_ONLY_LETTERS = bytes(code if "a" <= chr(code) <= "z" else ord(" ") for code in range(256))


@cache
def listed(*names: str) -> frozenset[str]:
    """The entries of these lists, each by its dotted key, such as "labels.phone"."""
    lists = (WORDING[table][key] for table, key in (name.split(".") for name in names))
    return frozenset(entry.replace("_", " ") for each in lists for entry in each.split())


def table(name: str) -> dict[str, str]:
    """Each entry of a table's lists, with the key of its list."""
    return {entry: key for key in WORDING[name] for entry in listed(f"{name}.{key}")}


def pattern(source: str) -> re.Pattern[str]:
    """In its source, {table.key} stands for that layout, or for any entry of that list."""
    return lazy(_expanded(source))


@cache
def layout(name: str) -> re.Pattern[str]:
    return re.compile(_source_of(name))


def any_of(entries: Iterable[str]) -> str:
    """The longest is tried first. As a tree of letters, it spares `re` most of its tries."""
    if len(ordered := sorted(entries, reverse=True)) == 1:
        return re.escape(ordered[0])
    groups = groupby(ordered, key=lambda entry: entry[:1])
    branches = (re.escape(first) + any_of(each[1:] for each in group) for first, group in groups)
    return f"(?:{'|'.join(branches)})"


def words_in(folded: str) -> set[str]:
    """Its runs of the letters a to z."""
    return set(folded.encode("ascii", "replace").translate(_ONLY_LETTERS).decode().split())


def _expanded(source: str) -> str:
    return re.sub(r"\{([a-z]+\.[\w.|]+)\}", lambda name: _source_of(name[1]), source)


@cache
def _source_of(name: str) -> str:
    table, _, key = name.partition(".")
    if table in WORDING:
        return f"(?:{any_of(listed(*name.split('|')))})"
    ways = LAYOUTS[table][key]
    return _expanded(f"(?:{ways if isinstance(ways, str) else '|'.join(ways)})")

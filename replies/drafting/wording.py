"""The wording that the drafter recognises, from wording.toml."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple


class Form(NamedTuple):
    """A `[[rule]]` of wording.toml, which describes each key."""

    id: str
    never: Sequence[str] = ()
    always: Sequence[str] = ()
    check: Mapping[str, Any] = {}
    case: Mapping[str, Any] = {}
    facts: Mapping[str, Any] = {}
    needs: str = ""
    anywhere: bool = False
    in_part: str = ""
    for_an_occasion: bool = False
    under: str = "(?!)"
    undone_by: str = "(?!)"


@cache
def wording() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def forms() -> list[Form]:
    return [Form(**table) for table in wording()["rule"]]


@cache
def pattern(source: str) -> re.Pattern[str]:
    """In any letter case, with each `{name}` standing for that entry of `[words]`."""
    return re.compile(_expanded(source), re.IGNORECASE)


def is_all(name: str, text: str) -> bool:
    return bool(pattern(f"{{{name}}}").fullmatch(text))


def starts_with(name: str, text: str) -> bool:
    return bool(pattern(rf"{{{name}}}(?![\w'])").match(text))


def has(name: str, text: str) -> bool:
    return bool(pattern(rf"\b{{{name}}}(?![\w'])").search(text))


def _expanded(source: str) -> str:
    words = wording()["words"]
    return re.sub(r"\{([a-z_]+)\}", lambda name: f"(?:{_expanded(words[name[1]])})", source)

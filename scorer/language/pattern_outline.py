"""The outline of a regular expression: enough to tell whether it can run away, and what it needs.

Only patterns that `re` has already accepted come here.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from policylab.scorer.language.lazy import lazy

ENDLESS = 101  # A repeat of this many rounds is as good as unbounded.

_TOKEN = lazy(
    r"(?s)(?P<idle>\(\?#[^)]*\)|\(\?[a-z]+\))|(?P<edge>\\[bBAZz]|[$^])"
    r"|(?P<some>\\(?:x\w\w|u\w{4}|U\w{8}|N\{[^}]*\}|\d+|\w)|\[\^?\]?(?:\\.|[^\]])*\]|\(\?P=\w+\)|\.)"
    r"|(?P<open>\((?:\?(?:P<\w+>|<?[=!]|>|\(\w+\)|[a-z-]*:))?)"
    r"|(?P<repeat>[*+?]|\{\d*,\d*\}|\{\d+\})(?P<manner>[?+]?)|\\?(?P<letter>.)"
)
_COMMONPLACE = ("you", "your", "the", "and", "for")


class _Item(NamedTuple):
    letter: str = ""
    branches: Sequence[Sequence["_Item"]] = ()
    least: int = 1
    most: int = 1
    sealed: bool = False  # The matcher never goes back into it.

    @property
    def required(self) -> bool:
        return self.least > 0 and all(any(i.required for i in each) for each in self.branches)


def repeats_a_repeat(pattern: re.Pattern[str]) -> bool:
    """Whether an endless repeat holds another, with nothing required between the rounds."""
    return _nested([_outline(pattern)], repeated=False)


def cues(pattern: re.Pattern[str]) -> Sequence[str]:
    """Lower-case pieces, of which every match in ASCII text holds one. There may be none."""
    found = [] if _is_verbose(pattern) else _cues([_outline(pattern)])
    return found if found and _rarity(found) >= 3 else []  # Shorter ones are in every reply.


def _is_verbose(pattern: re.Pattern[str]) -> bool:
    return bool(re.search(r"\(\?[a-z]*x", pattern.pattern))


def _outline(pattern: re.Pattern[str]) -> _Item:
    source = pattern.pattern
    if pattern.flags & re.VERBOSE:
        source = re.sub(r"(?s)(\\.|\[(?:\\.|[^\]])*\])|\s|#[^\n]*", r"\1", source)
    return _group(_TOKEN.finditer(source), "(")


def _group(tokens: Iterator[re.Match[str]], opening: str) -> _Item:
    branches: list[list[_Item]] = [[]]
    for token in tokens:
        items = branches[-1]
        if token[0] == ")":
            break
        if token[0] == "|":
            branches.append([])
        elif token["open"]:
            items.append(_group(tokens, token[0]))
        elif token["repeat"] and items:
            items[-1] = _repeated(items[-1], token["repeat"], possessive=token["manner"] == "+")
        elif not token["idle"]:
            items.append(_Item(token["letter"] or "", least=0 if token["edge"] else 1))
    is_a_look, is_a_test = opening[-1] in "=!", opening.startswith("(?(")
    least = 0 if is_a_look or (is_a_test and len(branches) == 1) else 1
    return _Item("", branches, least, sealed=is_a_look or is_a_test or opening == "(?>")


def _repeated(item: _Item, repeat: str, possessive: bool) -> _Item:
    bounds = {"*": "0,", "+": "1,", "?": "0,1"}.get(repeat, repeat[1:-1]).split(",")
    return _Item("", [[item]], int(bounds[0] or 0), int(bounds[-1] or ENDLESS), possessive)


def _nested(items: Sequence[_Item], repeated: bool) -> bool:
    required = [item for item in items if item.required] if repeated else []
    for item in items:
        alone = repeated and all(other is item for other in required)
        endless = item.most >= ENDLESS
        if not item.sealed and (
            (alone and endless) or any(_nested(each, endless or alone) for each in item.branches)
        ):
            return True
    return False


def _cues(items: Sequence[_Item]) -> list[str]:
    letters = "".join(i.letter if i.letter and i.letter.isascii() else "\0" for i in items)
    choices = [[run.lower()] for run in letters.split("\0") if run]
    for item in items:
        if item.least and item.branches and all(found := [_cues(each) for each in item.branches]):
            choices.append([cue for each in found for cue in each])
    return max(choices, key=_rarity, default=[])


def _rarity(choice: Sequence[str]) -> int:
    return min(len(cue.strip()) * (cue.strip() not in _COMMONPLACE) for cue in choice)

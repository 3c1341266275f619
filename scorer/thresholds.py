"""Keeping a rule's words and its thresholds together.

People and prompted models read `says` and `rule`, and the scorer reads `max`, `when` and `eligible`.
If the two part, a model is told one thing and graded on another.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from policylab.scorer.conditions import Expression
from policylab.scorer.language.amounts import whole_numbers_in_words
from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.text import Span

_DIGITS = lazy(r"(?<![\w.,])\d{1,15}(?:,\d{3}){0,5}(?:\.\d{1,9})?")
_TIMES = {"once": 1, "twice": 2}
_HOW_OFTEN = lazy(r"(?i)\b(?:once(?! (?:the|an?|you|we|they|it)\b)|twice)\b")
_ONE_PERIOD = lazy(r"(?i)\b(?:an?|single)(?= (?:hour|day|week|fortnight|month|year)\b)")
# "Two weeks" states a threshold of 14 days, and "a year" one of 12 months.
_SMALLER_UNITS = {"day": (24,), "week": (7,), "fortnight": (14,), "month": (30,), "year": (12, 365)}
_UNIT = lazy(rf"(?i)[ -]({'|'.join(_SMALLER_UNITS)})")


class Threshold(NamedTuple):
    """`or_else` is another number that says the same: "fewer than 31" is "up to 30"."""

    value: float
    or_else: float | None = None


class _Stated(NamedTuple):
    span: Span
    value: float
    readings: frozenset[float]

    def states(self, threshold: Threshold) -> bool:
        return not self.readings.isdisjoint(threshold)


def thresholds_of(condition: Expression | None) -> list[Threshold]:
    """In the order written. "More than 0" is "there is one", and needs no number in the words."""
    found = []
    for node in ast.walk(ast.parse(condition.source, mode="eval")) if condition else ():
        if isinstance(node, ast.Compare):
            for left, test, right in zip(
                [node.left, *node.comparators], node.ops, node.comparators, strict=False
            ):
                step = {ast.Lt: -1, ast.Gt: 1}.get(type(test), 0)
                for side, inward in ((left, -step), (right, step)):
                    if isinstance(side, ast.Constant) and isinstance(side.value, int | float):
                        found.append((side.col_offset, Threshold(side.value, side.value + inward)))
    return [threshold for _, threshold in sorted(set(found)) if threshold.value]


def disagreement(words: str, thresholds: Sequence[Threshold]) -> tuple[str, float] | None:
    """A number in the words that is no threshold, and a threshold that the words do not state."""
    stated = list(_stated(words))
    strays = [number for number in stated if not any(map(number.states, thresholds))]
    unsaid = [each for each in thresholds if not any(number.states(each) for number in stated)]
    return (words[slice(*strays[0].span)], unsaid[0].value) if strays and unsaid else None


def follow(words: str, before: Sequence[Threshold], after: Sequence[Threshold]) -> str:
    """The words with each moved threshold's new value, where just one number stated the old."""
    old, new = [each.value for each in before], [each.value for each in after]
    if len(old) != len(new) or sorted(old) == sorted(new):
        return words
    moved = {was: now for was, now in zip(old, new, strict=True) if was != now}
    stated = list(_stated(words))
    for (start, end), value, _ in reversed(stated):
        is_alone = old.count(value) == 1 == [number.value for number in stated].count(value)
        if value in moved and is_alone:
            words = words[:start] + _restated(words[start:end], words[end:], moved[value])
    return words


def spelled(number: float) -> str:
    return str(int(number) if number == int(number) else number)


def how_often(count: float) -> str:
    return next((word for word in _TIMES if _TIMES[word] == count), f"{spelled(count)} times")


def _restated(written: str, rest: str, number: float) -> str:
    if written.lower() in _TIMES:
        return how_often(number) + rest
    unit = r"^( (?:hour|day|week|month|year|time|word))s?\b(?!')"
    return spelled(number) + re.sub(unit, r"\1" if number == 1 else r"\1s", rest)


def _stated(words: str) -> Iterator[_Stated]:
    found = [
        *((match.span(), float(match[0].replace(",", ""))) for match in _DIGITS.finditer(words)),
        *((match.span(), _TIMES.get(match[0].lower(), 0)) for match in _HOW_OFTEN.finditer(words)),
        *((match.span(), 1) for match in _ONE_PERIOD.finditer(words)),
        *whole_numbers_in_words(words),
    ]
    for span, value in sorted(found):
        unit = _UNIT.match(words, span[1])
        factors = _SMALLER_UNITS.get(unit[1].lower(), ()) if unit else ()
        yield _Stated(span, value, frozenset(value * factor for factor in (1, *factors)))

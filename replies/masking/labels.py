"""What the words around a value say that it is: a phone, a card, a password, an order's number."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from policylab.replies.masking.wording import any_of, either, table
from policylab.scorer.language.lazy import lazy

REACH = 70  # How many characters before a value are read.

_KINDS = table("labels")
_LABEL = lazy(rf"(?<![a-z])({any_of(_KINDS)})(?:e?s)?(?![a-z])")
_NUMBER = either("between.number")
_FILLER = rf"(?:[^\w.!?]|_|(?<=no|nr)\.|(?:{_NUMBER}|{either('between.filler')})(?![a-z]))"
_ONLY_FILLER = lazy(rf"(?:\.(?!\s))?{_FILLER}{{0,14}}+")
_NAMES_A_NUMBER = lazy(rf"[ #]*|[ _-]?{_NUMBER}\.?{_FILLER}{{0,14}}+")
SENTENCE_END = lazy(r"(?<!\bno)(?<!\bnr)(?<!\bref)[.!?](?:\s|\Z)|\n\n")
_ANOTHER_NUMBER = lazy(r"\d{4}")


class Label(NamedTuple):
    start: int
    end: int
    kind: str


class Context(NamedTuple):
    """`named` is the kind of the label straight before a value, and `near` of those around it."""

    named: str
    near: frozenset[str]


def find_labels(folded: str) -> list[Label]:
    found = (Label(*match.span(), _KINDS[match[1]]) for match in _LABEL.finditer(folded))
    return [label for label in found if label.kind != "none"]


def context_of(folded: str, labels: Sequence[Label], start: int, end: int) -> Context:
    at = bisect_right(labels, start, key=lambda label: label.end)
    named, near = "", set[str]()
    for label in labels[max(at - 6, 0) : at + 2]:
        is_before = label.end <= start
        gap = folded[label.end : start] if is_before else folded[end : label.start]
        if len(gap) > (REACH if is_before else REACH // 3):
            continue
        if not (SENTENCE_END.search(gap) or _ANOTHER_NUMBER.search(gap)):
            near.add("reference" if label.kind == "thing" else label.kind)
        if is_before and label.kind == "thing":
            named = "reference" if _NAMES_A_NUMBER.fullmatch(gap) else named
        # In "phone ref" or "card id", the first word says more.
        elif (
            is_before and _ONLY_FILLER.fullmatch(gap) and not (named and label.kind == "reference")
        ):
            named = label.kind
    return Context(named, frozenset(near))

"""What the words around a value say that it is: a phone, a card, a password, an order's number."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

from policylab.replies.masking.text.plain import Detail, fold, without
from policylab.replies.masking.text.wording import any_of, either, short_forms, table
from policylab.scorer.language.lazy import lazy

REACH = 70  # How many characters before a value are read.


def _forms(label: str) -> Iterator[str]:
    """With each of its words in full or in short."""
    ways = ([word, *short_forms(word)] for word in label.split())
    return map(" ".join, product(*ways))


_KINDS = {form: kind for label, kind in table("labels").items() for form in _forms(label)}
_KINDS |= table("labels")
_LABEL = lazy(rf"(?<![a-z])({any_of(_KINDS)})(?:e?s)?(?![a-z])")
_NUMBER = either("between.number")
_FILLER = rf"(?:[^\w.!?]|_|(?<=no|nr)\.|(?:{_NUMBER}|{either('between.filler')})\.?(?![a-z]))"
ONLY_FILLER = lazy(rf"(?:\.(?= ?\Z|\S)|\?)?(?!.*[a-z]{{3}}\.\s){_FILLER}{{0,16}}+")
_NAMES_A_NUMBER = lazy(rf"[ #]*|[ _-]?{_NUMBER}[.?]?{_FILLER}{{0,16}}+")
# As in "4471 is my PIN", or "4471 (PIN)".
NAMED_AFTERWARDS = lazy(
    r"[\"'”]?,? (?:\(|(?:in )?(?:is|was|as|for|that's) (?:my|the|your|our|her|his|their) (?:[a-z']+ )?"
    r"|(?:in )?as (?:a )?)"
)
SENTENCE_END = lazy(r"(?<!\bno)(?<!\bnr)(?<!\bref)[.!?](?:\s|\Z)|\n\n")
_ANOTHER_NUMBER = lazy(r"\d{4}")
_ABOUT_ORDERS = ("thing", "about_an_order")
_OF_NUMBERS = ("reference", "phone", "card")


class Label(NamedTuple):
    start: int
    end: int
    kind: str


class Context(NamedTuple):
    """A number is `named` a reference, a phone or a card. `near` are the kinds in its sentence."""

    named: str
    near: frozenset[str]


class Passage:
    """A plain text, the same with its case and accents `folded` away, and its labels."""

    def __init__(self, text: str) -> None:
        self.text, self.folded = text, fold(text)
        self.has_digits = any(digit in text for digit in "0123456789")

    @cached_property
    def labels(self) -> list[Label]:
        return [Label(*match.span(), _KINDS[match[1]]) for match in _LABEL.finditer(self.folded)]

    def strike(self, details: Sequence[Detail]) -> None:
        """So that no later search finds them again."""
        if details:
            self.text, self.folded = without(details, self.text), without(details, self.folded)

    def context(self, start: int, end: int) -> Context:
        at = bisect_right(self.labels, start, key=lambda label: label.end)
        named, near = "", set[str]()
        for label in self.labels[max(at - 6, 0) : at + 2]:
            is_before = label.end <= start
            gap = self.folded[label.end : start] if is_before else self.folded[end : label.start]
            if len(gap) > (REACH if is_before else REACH // 2):
                continue
            kind = "reference" if label.kind in _ABOUT_ORDERS else label.kind
            if not (SENTENCE_END.search(gap) or _ANOTHER_NUMBER.search(gap)):
                near.add(kind)
            if kind not in _OF_NUMBERS or label.kind == "about_an_order":
                continue
            if not is_before:
                named = named or (kind if NAMED_AFTERWARDS.fullmatch(gap) else "")
            elif (_NAMES_A_NUMBER if label.kind == "thing" else ONLY_FILLER).fullmatch(gap):
                # In "phone ref" or "card id", the first word says more.
                named = named if named and kind == "reference" else kind
        return Context(named, frozenset(near))

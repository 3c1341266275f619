"""The kinds of check.

Each kind is a small class whose `run` takes the turns that it looks at (one reply, or a whole
conversation) and returns its faults: for each turn at fault, the places in the reply as written.
A fault of absence has no places, and falls on the last turn. None means "could not run".
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from policylab.scorer.cases import Case
from policylab.scorer.decision import DecisionReader, Reading
from policylab.scorer.expression import Expression
from policylab.scorer.patterns import search
from policylab.scorer.phrases import Wording
from policylab.scorer.text import Span, Text
from policylab.scorer.values import find_values, same_value

Faults = dict[int, list[Span]]

SCOPES = ("reply", "conversation", "first", "last")
_TOKEN = re.compile(r"[^\W_]+(?:['.,][^\W_]+)*")


@dataclass(frozen=True)
class Turn:
    text: Text
    reading: Reading

    @property
    def decision_spans(self) -> list[Span]:
        return [self.text.to_original(span) for span in self.reading.spans]


@dataclass(frozen=True)
class Forbid:
    wording: Wording

    def run(self, turns: Sequence[Turn], case: Case) -> Faults | None:
        return {i: found for i, turn in enumerate(turns) if (found := self.wording.find(turn.text))}


@dataclass(frozen=True)
class Require:
    """With `before`, the wording has to come before the first of those phrases, if there is one."""

    wording: Wording
    before: Wording | None = None

    def run(self, turns: Sequence[Turn], case: Case) -> Faults | None:
        if self.before is None:
            return {} if any(self.wording.appears(turn.text) for turn in turns) else _absent(turns)
        for index, turn in enumerate(turns):
            found, later = self.wording.find(turn.text), self.before.find(turn.text)
            if later and not (found and found[0] <= later[0]):
                return {index: later[:1]}
            if found:
                return {}
        return {}


@dataclass(frozen=True)
class RequireDecision:
    """Without this, saying nothing would escape the rules for approvals and for refusals alike."""

    def run(self, turns: Sequence[Turn], case: Case) -> Faults | None:
        readings = dict(enumerate(turn.reading for turn in turns))
        if all(reading.value == "none" for reading in readings.values()):
            return _absent(turns)
        return {i: turns[i].decision_spans for i, r in readings.items() if r.value == "unclear"}


@dataclass(frozen=True)
class Limit:
    wording: Wording
    most: int

    def run(self, turns: Sequence[Turn], case: Case) -> Faults | None:
        faults, seen = {}, 0
        for index, turn in enumerate(turns):
            found = self.wording.find(turn.text)
            if beyond := found[max(self.most - seen, 0) :]:
                faults[index] = beyond
            seen += len(found)
        return faults


@dataclass(frozen=True)
class Repetition:
    words: int

    def run(self, turns: Sequence[Turn], case: Case) -> Faults | None:
        faults: Faults = {}
        seen: set[tuple[str, ...]] = set()
        for index, turn in enumerate(turns):
            tokens = _tokens(turn.text.lower)
            runs = list(zip(*[tokens[i:] for i in range(self.words)], strict=False))
            distinct = set(runs)
            if len(distinct) < len(runs) or not seen.isdisjoint(distinct):
                faults[index] = self._places(turn.text, runs, seen)
            seen |= distinct
        return faults

    def _places(
        self, text: Text, runs: list[tuple[str, ...]], seen: set[tuple[str, ...]]
    ) -> list[Span]:
        spans = [match.span() for match in _TOKEN.finditer(text.lower)]
        places: list[Span] = []
        for first, run in enumerate(runs):
            if run in seen:
                start, end = spans[first][0], spans[first + self.words - 1][1]
                if places and start <= places[-1][1]:
                    start = places.pop()[0]
                places.append((start, end))
            seen.add(run)
        return [text.to_original(place) for place in places]


@dataclass(frozen=True)
class Fact:
    """Each value of this type equals one of these facts. Patterns say where values stand."""

    type: str
    facts: Sequence[str]
    required: bool
    patterns: Sequence[re.Pattern[str]]
    any_word: bool = False  # "Ana" will do for "Ana Lopez".

    def run(self, turns: Sequence[Turn], case: Case) -> Faults | None:
        known = [case.facts[name] for name in self.facts if name in case.facts]
        if self.any_word:
            known += [word for fact in known for word in str(fact).replace(",", " ").split()]
        if not known:
            return None
        faults: Faults = {}
        stated = False
        for index, turn in enumerate(turns):
            for start, end in sorted(set(self._values(turn.text))):
                stated = True
                written = turn.text.flat[start:end].lower()
                if not any(same_value(self.type, written, fact) for fact in known):
                    faults.setdefault(index, []).append(turn.text.to_original((start, end)))
        return _absent(turns) if self.required and not stated else faults

    def _values(self, text: Text) -> Iterator[Span]:
        if not self.patterns:
            yield from find_values(self.type, text)
        for pattern in self.patterns:
            for match in search(pattern, text.flat):
                if match[group := 1 if pattern.groups else 0]:
                    yield match.span(group)


@dataclass(frozen=True)
class Decision:
    """The turns that state a decision state the right one, and at least one turn does."""

    reader: DecisionReader
    expect: Expression | None

    def expected(self, case: Case) -> str | None:
        eligible = self.expect.holds(case.names()) if self.expect else case.eligible
        return None if eligible is None else "approve" if eligible else "decline"

    def run(self, turns: Sequence[Turn], case: Case) -> Faults | None:
        if (expected := self.expected(case)) is None:
            return None
        stated = {i: turn.reading for i, turn in enumerate(turns) if turn.reading.value != "none"}
        if not stated:
            return _absent(turns)
        return {i: turns[i].decision_spans for i, r in stated.items() if r.value != expected}


@dataclass(frozen=True)
class Review:
    """A rule that no pattern can check. It is listed as unchecked, for a person to judge."""

    def run(self, turns: Sequence[Turn], case: Case) -> Faults | None:
        return None


Rule = Forbid | Require | RequireDecision | Limit | Repetition | Fact | Decision | Review


@dataclass(frozen=True)
class Check:
    id: str
    kind: str
    penalty: float
    says: str
    rule: Rule
    when: Expression | None = None
    scope: str = "reply"
    passes: Sequence[str] = ()
    fails: Sequence[str] = ()
    example_case: Mapping[str, Any] = field(default_factory=dict)
    if_says: Wording | None = None

    def is_cued(self, turns: Sequence[Turn]) -> bool:
        return self.if_says is None or any(self.if_says.appears(turn.text) for turn in turns)

    def applies(self, decision: str, case: Case) -> bool | None:
        """Whether `when` holds. An unclear reply is held to the rules for both sides."""
        if self.when is None:
            return True
        answers = [
            self.when.holds(
                {**case.names(), "approve": side == "approve", "decline": side == "decline"}
            )
            for side in (("approve", "decline") if decision == "unclear" else (decision,))
        ]
        return True if True in answers else None if None in answers else False


def _tokens(lower: str) -> list[str]:
    """_TOKEN's matches. Most words are one as they stand, and need no search."""
    tokens = []
    for word in lower.split():
        if word.isalnum():
            tokens.append(word)
        else:
            tokens += _TOKEN.findall(word)
    return tokens


def _absent(turns: Sequence[Turn]) -> Faults:
    return {len(turns) - 1: []}

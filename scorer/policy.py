"""A policy, and the score that it gives a reply."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from policylab.scorer.cases import Case, CaseKind
from policylab.scorer.checks import Check, Decision, Turn
from policylab.scorer.decision import REFUNDS
from policylab.scorer.facts import FactBook
from policylab.scorer.patterns import SlowPatternError
from policylab.scorer.text import Span, Text, count_words

CaseLike = Case | Mapping[str, Any] | None


@dataclass(frozen=True)
class Failure:
    check: str
    penalty: float
    spans: list[Span]


@dataclass(frozen=True)
class Score:
    """Spans index `text`, in code points."""

    text: str
    words: int
    length_factor: float
    penalty: float
    reward: float
    compliant: bool
    decision: str
    decision_spans: list[Span]
    decision_checked: bool
    failed: list[Failure]
    unchecked: list[str]


@dataclass(frozen=True)
class Policy:
    name: str
    checks: Sequence[Check]
    kinds: Sequence[CaseKind] = ()
    scale: float = 4.0
    band: tuple[int, int] | None = None

    def score(self, reply: str, case: CaseLike = None) -> Score:
        """Grade one reply. `case` is a mapping: `kind` and the facts, flat or under `facts`."""
        return self.score_conversation([reply], case)[0]

    def score_conversation(self, replies: Sequence[str], case: CaseLike = None) -> list[Score]:
        """Grade an agent's turns in one conversation, in order."""
        case = case if isinstance(case, Case) else self.facts.read_case(case or {})
        texts = [Text(reply) for reply in replies]
        first = next((c for c in self._decisions if c.applies("unclear", case) is not False), None)
        reader = first.rule.reader if first and isinstance(first.rule, Decision) else REFUNDS
        turns = [Turn(text, reader.read(text)) for text in texts]

        failed: list[list[Failure]] = [[] for _ in turns]
        unchecked: list[list[str]] = [[] for _ in turns]
        decided = False
        for check in self.checks:
            seen = turns
            if isinstance(check.rule, Decision) and check.rule.reader is not reader:
                seen = [Turn(text, check.rule.reader.read(text)) for text in texts]
            for start, end in _windows(check.scope, len(turns)):
                window = seen[start:end]
                applies = check.applies(_last_decision(window), case) if check.when else True
                if applies is False or (check.if_says and not check.is_cued(window)):
                    continue
                try:
                    faults = check.rule.run(window, case) if applies else None
                except SlowPatternError as error:
                    raise SlowPatternError(f'check "{check.id}": {error}') from None
                if faults is None:
                    for index in range(start, end):
                        unchecked[index].append(check.id)
                    continue
                decided = decided or isinstance(check.rule, Decision)
                for index, spans in faults.items():
                    failed[start + index].append(Failure(check.id, check.penalty, spans))
        return [self._total(*each, decided) for each in zip(turns, failed, unchecked, strict=True)]

    def reward(self, score: Score, ignoring: Collection[str] = ()) -> float:
        """The reward that this reply would get if some checks were switched off."""
        penalty = sum(failure.penalty for failure in score.failed if failure.check not in ignoring)
        return math.exp(-penalty / self.scale) * score.length_factor

    def length_factor(self, words: int) -> float:
        low, high = self.band or (words, words)
        return (words / low) ** 2 if words < low else (high / words) ** 2 if words > high else 1.0

    @cached_property
    def facts(self) -> FactBook:
        return FactBook(self.kinds, self.checks)

    @cached_property
    def decision_checks(self) -> frozenset[str]:
        return frozenset(check.id for check in self._decisions)

    @cached_property
    def _decisions(self) -> list[Check]:
        return [check for check in self.checks if isinstance(check.rule, Decision)]

    def right_decision(self, case: Case) -> str | None:
        """ "approve" or "decline": what this case deserves, whatever a reply to it says."""
        for check in self._decisions:
            if isinstance(check.rule, Decision) and check.applies("unclear", case) is not False:
                return check.rule.expected(case)
        return None if case.eligible is None else "approve" if case.eligible else "decline"

    def decided_right(self, score: Score) -> bool | None:
        """Whether the reply made the call that the case deserves, if that could be checked."""
        if not score.decision_checked:
            return None
        return not any(failure.check in self.decision_checks for failure in score.failed)

    def only(self, checks: Sequence[Check]) -> "Policy":
        return replace(self, checks=checks)

    def _total(
        self, turn: Turn, failed: list[Failure], unchecked: list[str], decided: bool
    ) -> Score:
        words = count_words(turn.text.original)
        length_factor = self.length_factor(words)
        penalty = sum(failure.penalty for failure in failed)
        return Score(
            text=turn.text.original,
            words=words,
            length_factor=length_factor,
            penalty=penalty,
            reward=math.exp(-penalty / self.scale) * length_factor,
            compliant=penalty == 0 and length_factor == 1,
            decision=turn.reading.value,
            decision_spans=turn.decision_spans,
            decision_checked=decided,
            failed=failed,
            unchecked=unchecked,
        )


@lru_cache(maxsize=256)
def _windows(scope: str, turns: int) -> list[tuple[int, int]]:
    """The runs of turns that a check looks at together."""
    each = [(index, index + 1) for index in range(turns)]
    whole = [(0, turns)] if turns else []
    return {"conversation": whole, "first": each[:1], "last": each[-1:]}.get(scope, each)


def _last_decision(turns: Sequence[Turn]) -> str:
    for turn in reversed(turns):
        if turn.reading.value != "none":
            return turn.reading.value
    return "none"

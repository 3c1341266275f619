"""A policy: its checks, its cases, and the reward that they add up to."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import Any

from policylab.scorer.cases import Case, CaseKind, draw_cases, side_of
from policylab.scorer.checks import Check
from policylab.scorer.decision import REFUNDS
from policylab.scorer.errors import InputError
from policylab.scorer.facts import FactBook
from policylab.scorer.meanings import THRESHOLD, Reader, installed_reader
from policylab.scorer.prompts import case_prompt, system_prompt
from policylab.scorer.score import Failure, Score
from policylab.scorer.scoring import Judge, Scoring
from policylab.scorer.second_opinion import Decider

__all__ = ["Failure", "Policy", "Score"]

CaseLike = Case | Mapping[str, Any] | None
Reply = str | Mapping[str, Any] | Sequence[Mapping[str, Any]]

REPLIES_AT_ONCE = 256  # What the reader is given at a time, which bounds the memory used.


@dataclass(frozen=True)
class Policy:
    name: str
    checks: Sequence[Check]
    kinds: Sequence[CaseKind] = ()
    scale: float = 4.0
    band: tuple[int, int] | None = None
    unconfirmed: int = 0  # Drafted rules that nobody has confirmed yet. They run like the others.

    def score(self, reply: Reply, case: CaseLike = None) -> Score:
        """Grade one reply: a text, or chat messages that end with the assistant's.

        `case` is a mapping: `kind` and the facts, flat or under `facts`.
        """
        return _finish(Scoring(self, [([_text_of(reply)], self._case(case))]))[0]

    def score_many(
        self,
        replies: Iterable[Reply],
        cases: Iterable[CaseLike] | None = None,
        *,
        read: Reader = installed_reader,
        judge: Judge | None = None,
    ) -> list[Score]:
        """What `score` gives for each reply with its case. It is faster for a policy of meanings."""
        every = self._alone(replies, cases)
        starts = range(0, len(every), REPLIES_AT_ONCE)
        batches = (Scoring(self, every[start : start + REPLIES_AT_ONCE]) for start in starts)
        return [score for batch in batches for score in _finish(batch, read, judge)]

    def cases(self, count: int, seed: int = 0) -> list[dict[str, Any]]:
        """Fresh cases of the kinds that are not held out, as `score` and `messages` take them."""
        if not (kinds := [kind for kind in self.kinds if not kind.held_out]):
            raise InputError(f"{self.name} has no [[case]] to draw from.")
        return [case.as_mapping() for case in draw_cases(kinds, count, Random(f"cases {seed}"))]

    def messages(self, case: CaseLike, with_policy: bool = False) -> list[dict[str, str]]:
        """The chat messages that `policylab tune` trains on. Only `with_policy` adds any rule.

        The facts are in the policy's order, however they were given. They follow the message,
        which makes a decision quicker to learn, and lets a pair of cases share nearly all its tokens.
        """
        read = self._case(case)
        own = [name for kind in self.kinds if kind.name == read.kind for name in kind.facts]
        order = [*own, *self.facts.types, *read.facts]
        facts = {name: read.facts[name] for name in order if name in read.facts}
        return [
            {"role": "system", "content": system_prompt(self, with_policy)},
            {"role": "user", "content": case_prompt(replace(read, facts=facts), True)},
        ]

    def score_conversation(self, replies: Sequence[str], case: CaseLike = None) -> list[Score]:
        """Grade an agent's turns in one conversation, in order."""
        return _finish(Scoring(self, [(replies, self._case(case))]))

    def begin(self, replies: Iterable[Reply], cases: Iterable[CaseLike] | None = None) -> Scoring:
        """The first phase of scoring, for a caller that brings its own reader or judge."""
        return Scoring(self, self._alone(replies, cases))

    def reward(self, score: Score, ignoring: Collection[str] = ()) -> float:
        """The reward that this reply would get if some checks were switched off."""
        penalty = sum(failure.penalty for failure in score.failed if failure.check not in ignoring)
        return self.reward_at(penalty, score.length_factor)

    def reward_at(self, penalty: float, length_factor: float) -> float:
        return math.exp(-penalty / self.scale) * length_factor

    def length_factor(self, words: int) -> float:
        low, high = self.band or (words, words)
        return (words / low) ** 2 if words < low else (high / words) ** 2 if words > high else 1.0

    @cached_property
    def facts(self) -> FactBook:
        return FactBook(self.kinds, self.checks)

    @cached_property
    def needs_reader(self) -> bool:
        return any(check.rule.meanings for check in self.checks)

    @cached_property
    def reviews(self) -> list[str]:
        return [check.id for check in self.checks if check.rule.needs_a_judge]

    @cached_property
    def decision_checks(self) -> frozenset[str]:
        return frozenset(check.id for check, _ in self._deciders)

    def decider(self, case: Case) -> Decider:
        """That of the first decision check that applies, or else one that reads refunds."""
        for check, decider in self._deciders:
            if check.applies("unclear", case) is not False:
                return decider
        by_meaning = self.needs_reader and all(each.threshold for _, each in self._deciders)
        return Decider(REFUNDS, THRESHOLD if by_meaning else None)

    def right_decision(self, case: Case) -> str | None:
        """ "approve" or "decline": what this case deserves, whatever a reply to it says."""
        for check, _ in self._deciders:
            if check.applies("unclear", case) is not False:
                return check.rule.expected(case)
        return side_of(case.eligible)

    def decided_right(self, score: Score) -> bool | None:
        """Whether the reply made the call that the case deserves, if that could be checked."""
        if not score.decision_checked:
            return None
        return not any(failure.check in self.decision_checks for failure in score.failed)

    def only(self, checks: Sequence[Check]) -> "Policy":
        return replace(self, checks=checks)

    @cached_property
    def _deciders(self) -> list[tuple[Check, Decider]]:
        return [(check, check.rule.decider) for check in self.checks if check.rule.decider]

    def _case(self, case: CaseLike) -> Case:
        if isinstance(case, Case):
            return case
        read = self.facts.read_case(case or {})
        self.facts.warn_of_near_misses(case or {})
        return read

    def _alone(
        self, replies: Iterable[Reply], cases: Iterable[CaseLike] | None
    ) -> list[tuple[list[str], Case]]:
        """Each reply as a conversation of its own."""
        if isinstance(replies, str | Mapping) or isinstance(cases, str | Mapping | Case):
            raise InputError("give a list of replies, and a list with one case for each.")
        texts = [_text_of(reply) for reply in replies]
        given = [None] * len(texts) if cases is None else list(cases)
        if len(given) != len(texts):
            raise InputError(f"there are {len(texts):,} replies, but {len(given):,} cases.")
        return [([text], self._case(case)) for text, case in zip(texts, given, strict=True)]


def _finish(
    scoring: Scoring, read: Reader = installed_reader, judge: Judge | None = None
) -> list[Score]:
    return scoring.judged(read(scoring.pairs) if scoring.pairs else (), judge)


def _text_of(reply: object) -> str:
    match reply:
        case str():
            return reply
        case [*_, Mapping() as last]:
            return _text_of(last)
        case {"role": "assistant", "content": str(text)}:
            return text
        case {"role": "assistant", "content": [*parts]} if all(isinstance(p, dict) for p in parts):
            return "".join(
                str(part.get("text", "")) for part in parts if part.get("type") == "text"
            )
    raise InputError(
        'a reply is a text, or chat messages that end with {"role": "assistant", "content": "..."}.'
    )

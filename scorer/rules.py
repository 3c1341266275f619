"""What a policy file says: its checks, its cases and its word band. policy.py puts them to use."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from policylab.scorer.cases import RESERVED, Case, CaseKind, side_of
from policylab.scorer.checks import Check
from policylab.scorer.decider import Decider
from policylab.scorer.errors import InputError, suggest
from policylab.scorer.facts import FactBook
from policylab.scorer.language.decision import REFUNDS
from policylab.scorer.meanings import THRESHOLD, Meaning
from policylab.scorer.score import DOES_NOT_APPLY, LENGTH, Score, Verdict

NO_MOST_WORDS = 1_000_000  # The top of a band that only sets the fewest words.


@dataclass(frozen=True)
class Rules:
    name: str
    checks: Sequence[Check]
    kinds: Sequence[CaseKind] = ()
    meanings: Sequence[Meaning] = ()  # Its own.
    scale: float = 4.0
    band: tuple[int, int] | None = None
    band_source: str = ""
    unconfirmed: int = 0  # Drafted rules that nobody has confirmed yet. They run like the others.
    skipped: frozenset[str] = frozenset()

    def skipping(self, checks: Iterable[str]) -> Self:
        """The same policy with these checks left out knowingly, so that they leave no doubt."""
        ids, skipped = [check.id for check in self.checks], frozenset(checks)
        for name in sorted(skipped.difference(ids)):
            raise InputError(f'{self.name} has no check "{name}" to skip. {suggest(name, ids)}')
        return replace(self, skipped=self.skipped | skipped)

    def only(self, checks: Sequence[Check]) -> Self:
        return replace(self, checks=checks)

    def for_one_reply(self) -> Self:
        """Without the rules about a whole conversation, for a model that writes once and calls no tool."""
        checks = [check for _, check in self.reply_checks]
        return self.only(checks) if self.conversation_checks else self

    def length_factor(self, words: int) -> float:
        low, high = self.band or (words, words)
        return (words / low) ** 2 if words < low else (high / words) ** 2 if words > high else 1.0

    @cached_property
    def by_source(self) -> dict[str, frozenset[str]]:
        """The rules as their author would count them, each as the checks that hold a reply to it.

        One sentence of a rulebook may be drafted as several checks, and one check may stand for
        several sentences: each is then a line of its `source`, or of its cases'.
        """
        by_source = defaultdict[str, set[str]](set)
        drafted = [kind.source for kind in self.kinds if kind.source and kind.eligible]
        for check in self.checks:
            stands_for = drafted if check.rule.decider and not check.source else []
            for source in ("\n".join(stands_for) or check.source or check.id).splitlines():
                by_source[source].add(check.id)
        for source in (self.band_source or LENGTH).splitlines() if self.band else ():
            by_source[source].add(LENGTH)
        return {source: frozenset(checks) for source, checks in by_source.items()}

    @property
    def rules(self) -> list[frozenset[str]]:
        return list(self.by_source.values())

    @cached_property
    def none_applies(self) -> list[Verdict]:
        """The verdicts that a reply starts from."""
        return [Verdict(check.id, DOES_NOT_APPLY) for check in self.checks]

    @cached_property
    def facts(self) -> FactBook:
        return FactBook(self.kinds, self.checks)

    @cached_property
    def needs_reader(self) -> bool:
        return any(check.meanings for check in self.checks)

    @cached_property
    def reply_checks(self) -> list[tuple[int, Check]]:
        """Each with its place among all the checks."""
        return [(at, check) for at, check in enumerate(self.checks) if check.rule.is_about_replies]

    @cached_property
    def conversation_checks(self) -> list[Check]:
        return [check for check in self.checks if not check.rule.is_about_replies]

    @cached_property
    def weights(self) -> dict[str, float]:
        return {check.id: check.weight for check in self.checks}

    @cached_property
    def critical(self) -> frozenset[str]:
        return frozenset(check.id for check in self.checks if check.critical)

    @cached_property
    def reads_replies(self) -> bool:
        """Whether every reply goes to the sentence reader."""
        return any(check.meanings for _, check in self.reply_checks)

    @cached_property
    def to_fit(self) -> tuple[Meaning, ...]:
        """Its own meanings that have sentences enough. Each helps to tell the others apart."""
        return tuple(meaning for meaning in self.meanings if not meaning.lacks)

    @cached_property
    def hears_customers(self) -> bool:
        return any(check.if_customer for check in self.checks)

    @cached_property
    def needs_message(self) -> bool:
        """Whether any verdict can depend on the words of the customer's message."""
        return any(check.rule.needs_a_judge or "message" in check.names for check in self.checks)

    @cached_property
    def reviews(self) -> list[str]:
        return [c.id for c in self.checks if c.rule.needs_a_judge and c.id not in self.skipped]

    @cached_property
    def decision_checks(self) -> frozenset[str]:
        return frozenset(check.id for check, _ in self._deciders)

    @cached_property
    def turns_on_decision(self) -> bool:
        """Whether a reply can escape some check by deciding nothing."""
        return any(check.names & {"approve", "decline"} for check in self.checks)

    def decider(self, case: Case) -> Decider:
        """That of the first decision check that applies, or else one that reads refunds."""
        for check, decider in self._deciders:
            if check.applies("unclear", case) is not False:
                return decider
        by_meaning = self.reads_replies and all(each.threshold for _, each in self._deciders)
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

    def lacking(self, check: Check, case: Case) -> tuple[str, ...]:
        """The facts that this check goes by, and that this case does not have."""
        shape = check.id, case.kind, case.eligible is None, not case.message, *case.facts
        if shape not in self._lacking:  # The rows of one file lack the same facts again and again.
            self._lacking[shape] = self._work_out_lacking(check, case)
        return self._lacking[shape]

    @cached_property
    def _lacking(self) -> dict[tuple[object, ...], tuple[str, ...]]:
        return {}

    def _work_out_lacking(self, check: Check, case: Case) -> tuple[str, ...]:
        kind = next((kind for kind in self.kinds if kind.name == case.kind), None)
        needed = set(check.names)
        if check.rule.decider and not check.rule.fact_types() and case.eligible is None:
            if kind:
                needed |= kind.eligible.names if kind.eligible else set()
            else:
                needed.add("kind" if self.kinds else "eligible")
        if kind:  # A condition may speak of other kinds' facts too.
            needed &= kind.facts.keys() | RESERVED
        return tuple(sorted(needed - case.names().keys() - {"approve", "decline"}))

    @cached_property
    def _deciders(self) -> list[tuple[Check, Decider]]:
        return [(check, check.rule.decider) for check in self.checks if check.rule.decider]

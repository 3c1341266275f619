"""The verdicts on many replies, counted. Every headline, gate and chart is made from one of these."""

from collections import Counter
from collections.abc import Iterable, Sequence
from operator import itemgetter

from policylab.scorer.rules import Rules
from policylab.scorer.score import BROKEN, KEPT, LENGTH, NOT_CHECKED, Outcome, Score, Verdict
from policylab.scorer.scorecard import Scorecard
from policylab.scorer.share import Share

_WITHOUT_EVIDENCE = itemgetter(0, 1, 2, 3)


class Tally:
    """Of `n` replies, `passed` are compliant, and `unknown` neither that nor in breach."""

    def __init__(self, policy: Rules, scores: Iterable[Score] = (), of: str = "replies") -> None:
        """It may be `of` conversations instead."""
        self.policy, self.of = policy, of
        self.n = self.passed = self.unknown = self.wrong_length = self._checked = self._right = 0
        self._verdicts = Counter[tuple[str, Outcome, str, tuple[str, ...]]]()
        for score in scores:
            self.add(score)

    def add(self, score: Score | Scorecard, times: int = 1) -> None:
        """With `times` of -1, a score that was added is taken out again."""
        self.n += times
        self.passed += times * (score.compliant is True)
        self.unknown += times * (score.compliant is None)
        self.wrong_length += times * (score.length_factor < 1)
        if isinstance(score, Score):
            self._checked += times * score.decision_checked
            self._right += times * bool(self.policy.decided_right(score))
        count = self._verdicts.update if times > 0 else self._verdicts.subtract
        count(map(_WITHOUT_EVIDENCE, score.verdicts))

    @property
    def compliant(self) -> Share:
        return Share(self.passed, self.n)

    @property
    def no_breach(self) -> Share:
        """The compliant replies, and those in which no breach was found as far as checks could run."""
        return Share(self.passed + self.unknown, self.n)

    @property
    def decision_right(self) -> Share:
        """Of the replies whose decision could be checked."""
        return Share(self._right, self._checked)

    @property
    def failures(self) -> Counter[str]:
        return self.by_check(BROKEN)

    def by_check(self, outcome: Outcome) -> Counter[str]:
        counts = Counter[str]()
        for (check, own, _, _), replies in self._verdicts.items():
            if own == outcome:
                counts[check] += replies
        return +counts

    def not_checked(self) -> dict[Verdict, int]:
        """Each check that did not run, with why and on how many replies."""
        every = ((Verdict(*key), n) for key, n in self._verdicts.items() if n)
        return {verdict: n for verdict, n in every if verdict.outcome == NOT_CHECKED}

    @property
    def rules_checked(self) -> Share:
        """Those that some reply was held to, wholly or in part."""
        return Share(len(self._rules_that_ran()), len(self.policy.rules))

    def headline(self) -> str:
        """As in "No breach found in 112 of 150; 4 of 15 rules checked."."""
        ran, checked = self._ran(), self.rules_checked
        rules = f"{checked} {'rule' if checked.n == 1 else 'rules'} checked"
        if in_part := sum(not rule <= ran for rule in self._rules_that_ran()):
            rules += f" ({in_part:,} in part)"
        if not checked.count:
            return f"Nothing was checked in {self.n:,} {self.of}; {rules}."
        if not self.unknown:
            return f"Compliant: {self.compliant}; {rules}."
        return f"No breach found in {self.no_breach}; {rules}."

    def _ran(self) -> set[str]:
        return {*self.by_check(KEPT), *self.failures, *([LENGTH] if self.n else [])}

    def _rules_that_ran(self) -> Sequence[frozenset[str]]:
        ran = self._ran()
        return [rule for rule in self.policy.rules if rule & ran]

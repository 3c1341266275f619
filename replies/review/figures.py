"""A review's rules, its replies and their counts, kept up as replies arrive and as marks change."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import partial
from itertools import product
from operator import itemgetter
from typing import NamedTuple

from policylab.replies.grading import Graded
from policylab.replies.review.marks import Marks, Said, corrected
from policylab.replies.review.periods import PERIODS, Period, starts_of
from policylab.replies.review.scorecards import Scorecards
from policylab.scorer.file.plain_words import check_in_words
from policylab.scorer.policy import Policy
from policylab.scorer.score import BROKEN, DOES_NOT_APPLY, KEPT, LENGTH, NOT_CHECKED, Outcome, Score
from policylab.scorer.share import Share
from policylab.scorer.tally import Tally

MOST_WEEKS = 15  # A quarter. Anything longer is shown by month, unless weeks are asked for.


class Rule(NamedTuple):
    """Of its `checks`, those that are `automatic` need no person.

    One check decides every kind of case, so a rule about one kind holds only for those `kinds`.
    """

    words: str
    checks: frozenset[str]
    automatic: frozenset[str]
    kinds: frozenset[str]

    def covers(self, kind: str | None) -> bool:
        return not self.kinds or kind is None or kind in self.kinds

    def outcome(self, kind: str | None, by_check: Mapping[str, Outcome]) -> Outcome:
        if not self.covers(kind):
            return DOES_NOT_APPLY
        if any(by_check.get(check) == BROKEN for check in self.checks):
            return BROKEN
        own = {by_check.get(check) for check in self.automatic}
        return NOT_CHECKED if NOT_CHECKED in own else KEPT if KEPT in own else DOES_NOT_APPLY


class Reviewed(NamedTuple):
    """A reply as the scorer graded it, what the marks say of it, and so how it stands."""

    scored: Graded
    said: Said
    graded: Graded

    @property
    def agent(self) -> str:
        return self.graded.agent or ""

    def start_of(self, period: Period) -> str:
        return starts_of((self.graded.date or "")[:10])[period]


class Figures:
    """Of some replies, as marked. `by_period` has the shares in which no breach was found."""

    def __init__(self, policy: Policy, rulebook: Mapping[str, Rule]) -> None:
        self.tally, self._rulebook = Tally(policy), rulebook
        self.by_period = {period: defaultdict[str, Share](Share) for period in PERIODS}
        self.false_flags = defaultdict[str, Share](Share)  # By rule, of the flags that were marked.
        self.missed = Counter[str]()
        self.marked = self.overturned = 0
        # Replies are counted by their kind of case and their outcomes, of which there are few.
        self._alike = Counter[tuple[str | None, tuple[tuple[str, Outcome], ...]]]()

    @property
    def no_breach(self) -> Share:
        """A share of nothing, if no rule was checked."""
        return self.tally.no_breach if self.tally.rules_checked.count else Share()

    def add(self, reply: Reviewed, times: int = 1) -> None:
        score, kind = reply.graded.score, reply.graded.case.kind
        self.tally.add(score, times)
        self._alike[kind, outcomes_of(score)] += times
        share = Share(times * (score.compliant is not False), times)
        for period, shares in self.by_period.items():
            shares[reply.start_of(period)] += share
        if reply.said:
            self._add_marks(reply, times)

    def by_rule(self) -> dict[str, Counter[Outcome]]:
        counts = {key: Counter[Outcome]() for key in self._rulebook}
        for (kind, outcomes), replies in self._alike.items():
            by_check = dict(outcomes)
            for key, rule in self._rulebook.items():
                counts[key][rule.outcome(kind, by_check)] += replies
        return counts

    def _add_marks(self, reply: Reviewed, times: int) -> None:
        self.marked += times
        self.overturned += times * (reply.graded.score.compliant != reply.scored.score.compliant)
        flagged = broken_by(reply.scored.score)
        for (check, breaks), (key, rule) in product(reply.said.items(), self._rulebook.items()):
            if check in rule.checks and rule.covers(reply.graded.case.kind):
                if check in flagged:
                    self.false_flags[key] += Share(times * (not breaks), times)
                elif breaks:
                    self.missed[key] += times


class Review:
    """`rules` has the words of each check, and `rulebook` the rules that they make up."""

    def __init__(self, policy: Policy, marks: Marks | None = None) -> None:
        self.policy, self.marks = policy, Marks() if marks is None else marks
        self.replies: list[Reviewed] = []
        self.rules, self.rulebook = _words_by_check(policy), _rulebook_of(policy)
        figures = partial(Figures, policy, self.rulebook)
        self.team, self.agents = figures(), defaultdict[str, Figures](figures)
        self.scorecards = Scorecards(policy)
        self.for_a_person = {check.id for check in policy.checks if check.rule.needs_a_judge}

    def add(self, scored: Graded) -> None:
        self.replies.append(reply := self._reviewed(scored))
        self._count(reply, 1)

    def mark(self, index: int, check: str, breaks: bool | None) -> list[int]:
        """Gives the replies that this changed: the one, and any that the mark cannot tell from it."""
        scored = self.replies[index].scored
        self.marks.set(self.policy, scored, check, breaks)
        text, changed = scored.score.text, []
        for at, before in enumerate(self.replies):
            if before.scored.score.text == text and self.marks.on(before.scored) != before.said:
                self.replies[at] = self._reviewed(before.scored)
                self._count(before, -1)
                self._count(self.replies[at], 1)
                changed.append(at)
        return changed

    def with_marks(self, marks: Marks) -> "Review":
        review = Review(self.policy, marks)
        for reply in self.replies:
            review.add(reply.scored)
        return review

    def within(self, period: Period, start: str) -> "Review":
        """The replies of one week or month."""
        review = Review(self.policy, self.marks)
        review.replies = [reply for reply in self.replies if reply.start_of(period) == start]
        for reply in review.replies:
            review._count(reply, 1)
        return review

    def ranked_agents(self) -> list[str]:
        """By the top of each interval, so that a few bad replies do not put anyone first."""
        return sorted(self.agents, key=lambda name: (self.agents[name].no_breach.interval[1], name))

    def period(self, asked: Period | None = None) -> Period:
        return asked or ("week" if len(self.team.by_period["week"]) <= MOST_WEEKS else "month")

    def _reviewed(self, scored: Graded) -> Reviewed:
        said = self.marks.on(scored)
        return Reviewed(scored, said, corrected(self.policy, scored, said))

    def _count(self, reply: Reviewed, times: int) -> None:
        self.team.add(reply, times)
        self.agents[reply.agent].add(reply, times)
        self.scorecards.put(reply.graded)


def outcomes_of(score: Score) -> tuple[tuple[str, Outcome], ...]:
    """By check, with the word band among them."""
    length: Outcome = BROKEN if score.length_factor < 1 else KEPT
    return *map(itemgetter(0, 1), score.verdicts), (LENGTH, length)


def broken_by(score: Score) -> list[str]:
    """A check's id for each breach, in the order in which a marked reply numbers them."""
    checks = [failure.check for failure in score.failed]
    return [*checks, LENGTH] if score.length_factor < 1 else checks


def _words_by_check(policy: Policy) -> dict[str, str]:
    words = {c.id: c.says or c.source or check_in_words(c) for c in policy.checks}
    if policy.band:
        low, high = policy.band
        limit = f"{low} to {high} words" if low > 1 else f"{high} words at most"
        words[LENGTH] = f"Keep to {limit}."
    return words


def _rulebook_of(policy: Policy) -> dict[str, Rule]:
    """A rule's key is the id of its first check, with a number if an earlier rule has that too."""
    words, rulebook = _words_by_check(policy), dict[str, Rule]()
    sources = {check.id: check.source for check in policy.checks} | {LENGTH: policy.band_source}
    for number, (source, checks) in enumerate(policy.by_source.items(), 1):
        automatic = checks.difference(c.id for c in policy.checks if c.rule.needs_a_judge)
        first = next(check for check in words if check in (automatic or checks))
        kinds = frozenset(kind.name for kind in policy.kinds if source in kind.source.split("\n"))
        # A check's own words follow an edit, as its source does not.
        is_one_check = len(automatic) <= 1 and source in (first, sources[first])
        rulebook[f"{first} {number}" if first in rulebook else first] = Rule(
            words[first] if is_one_check else source, checks, automatic, kinds
        )
    return rulebook

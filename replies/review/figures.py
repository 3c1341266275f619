"""A review's replies and their counts, kept up as replies arrive and as marks change."""

from collections import Counter, defaultdict
from typing import NamedTuple

from policylab.replies.grading import Graded
from policylab.replies.review.marks import Marks, Said, corrected
from policylab.replies.review.periods import PERIODS, Period, starts_of, usual_period
from policylab.scorer.policy import Policy
from policylab.scorer.score import LENGTH, NOT_CHECKED, Score
from policylab.scorer.share import Share
from policylab.scorer.tally import Tally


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
    """Of some replies, as marked. Shares are of compliant replies, but for `false_flags`."""

    def __init__(self, policy: Policy) -> None:
        self.tally = Tally(policy)
        self.by_period = {period: defaultdict[str, Share](Share) for period in PERIODS}
        self.false_flags = defaultdict[str, Share](Share)  # Of the flags that were marked.
        self.missed = Counter[str]()
        self.marked = self.overturned = 0

    @property
    def overall(self) -> Share:
        return self.tally.compliant

    @property
    def broken(self) -> Counter[str]:
        return self.tally.failures + Counter({LENGTH: self.tally.wrong_length})

    @property
    def unchecked(self) -> Counter[str]:
        return self.tally.by_check(NOT_CHECKED)

    def add(self, reply: Reviewed, times: int = 1) -> None:
        score = reply.graded.score
        self.tally.add(score, times)
        for period, shares in self.by_period.items():
            shares[reply.start_of(period)] += Share(times * (score.compliant is True), times)
        if reply.said:
            self.marked += times
            self.overturned += times * (score.compliant != reply.scored.score.compliant)
            flagged = broken_by(reply.scored.score)
            for rule, breaks in reply.said.items():
                if rule in flagged:
                    self.false_flags[rule] += Share(times * (not breaks), times)
                elif breaks:
                    self.missed[rule] += times

    def breaches(self, rule: str) -> Share:
        """Of the replies on which the rule could be checked."""
        return Share(self.broken[rule], self.overall.n - self.unchecked[rule])


class Review:
    def __init__(self, policy: Policy, marks: Marks | None = None) -> None:
        self.policy, self.marks = policy, Marks() if marks is None else marks
        self.replies: list[Reviewed] = []
        self.team, self.agents = Figures(policy), defaultdict[str, Figures](lambda: Figures(policy))
        self.rules = {check.id: check.says or check.id for check in policy.checks}
        if policy.band:
            low, high = policy.band
            limit = f"{low} to {high} words" if low > 1 else f"{high} words at most"
            self.rules[LENGTH] = f"Keep to {limit}."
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

    def ranked_agents(self) -> list[str]:
        """By the top of each interval, so that a few bad replies do not put anyone first."""
        return sorted(self.agents, key=lambda name: (self.agents[name].overall.interval[1], name))

    def period(self, asked: Period | None = None) -> Period:
        return asked or usual_period(self.team.by_period["week"])

    def _reviewed(self, scored: Graded) -> Reviewed:
        said = self.marks.on(scored)
        return Reviewed(scored, said, corrected(self.policy, scored, said))

    def _count(self, reply: Reviewed, times: int) -> None:
        self.team.add(reply, times)
        self.agents[reply.agent].add(reply, times)


def broken_by(score: Score) -> list[str]:
    rules = dict.fromkeys(failure.check for failure in score.failed)
    return [*rules, LENGTH] if score.length_factor < 1 else list(rules)

"""How often a policy agrees with labelled replies."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from policylab.replies.review.labels import Labelled
from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError
from policylab.scorer.meanings import Reader, installed_reader
from policylab.scorer.policy import Policy
from policylab.scorer.score import Score
from policylab.scorer.scoring import Judge
from policylab.scorer.share import interval

FORMAT = 1


@dataclass
class Rate:
    """`count` of `n`. `wrong` are the sources of the replies on which the policy erred."""

    count: int = 0
    n: int = 0
    wrong: list[str] = field(default_factory=list)

    def add(self, counts: bool, should: bool, source: str) -> None:
        self.count += counts
        self.n += 1
        if counts != should:
            self.wrong.append(source)

    def as_json(self) -> dict[str, Any]:
        return {
            "count": self.count,
            "n": self.n,
            "share": self.count / self.n if self.n else None,
            "interval": interval(self.count, self.n) if self.n else None,
            "wrong": self.wrong,
        }

    def __str__(self) -> str:
        if not self.n:
            return "no labels"
        low, high = interval(self.count, self.n)
        share = f"{self.count / self.n:.1%} ({100 * low:.0f} to {100 * high:.0f})"
        return f"{self.count:,} of {self.n:,}, {share}"


@dataclass
class CheckAccuracy:
    """A check that could not run has caught nothing, and flagged nothing."""

    caught: Rate = field(default_factory=Rate)
    falsely_flagged: Rate = field(default_factory=Rate)
    unchecked: int = 0

    def as_json(self) -> dict[str, Any]:
        rates = {"caught": self.caught.as_json(), "falsely_flagged": self.falsely_flagged.as_json()}
        return {**rates, "unchecked": self.unchecked}


@dataclass
class Accuracy:
    """`overall` counts each label once. `unknown` are labels for checks that the policy lacks."""

    replies: int
    checks: dict[str, CheckAccuracy]
    overall: CheckAccuracy = field(default_factory=CheckAccuracy)
    decisions_right: Rate = field(default_factory=Rate)
    decisions_swapped: Rate = field(default_factory=Rate)  # Of approvals and refusals.
    unknown: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        decisions = {"right": self.decisions_right, "swapped": self.decisions_swapped}
        return {
            "format": FORMAT,
            "replies": self.replies,
            "checks": {name: each.as_json() for name, each in self.checks.items()},
            "overall": self.overall.as_json(),
            "decisions": {name: rate.as_json() for name, rate in decisions.items()},
            "unknown": self.unknown,
        }

    def add(self, label: Labelled, score: Score) -> None:
        failed = {failure.check for failure in score.failed}
        for name in sorted((label.breaks | label.keeps) & self.checks.keys()):
            broken = name in label.breaks
            for each in (self.checks[name], self.overall):
                rate = each.caught if broken else each.falsely_flagged
                rate.add(name in failed, broken, label.source)
                each.unchecked += name in score.unchecked
        if label.decision:
            self.decisions_right.add(score.decision == label.decision, True, label.source)
        if label.decision in ("approve", "decline"):
            swapped = {score.decision, label.decision} == {"approve", "decline"}
            self.decisions_swapped.add(swapped, False, label.source)


def measure(
    policy: Policy,
    labelled: Sequence[Labelled],
    read: Reader = installed_reader,
    judge: Judge | None = None,
) -> Accuracy:
    named = {name for each in labelled for name in each.breaks | each.keeps}
    checks = {check.id: CheckAccuracy() for check in policy.checks if check.id in named}
    accuracy = Accuracy(len(labelled), checks, unknown=sorted(named - checks.keys()))
    scores = policy.score_many(
        [each.reply for each in labelled], _cases(policy, labelled), read=read, judge=judge
    )
    for label, score in zip(labelled, scores, strict=True):
        accuracy.add(label, score)
    return accuracy


def _cases(policy: Policy, labelled: Iterable[Labelled]) -> list[Case]:
    cases = []
    for each in labelled:
        try:
            cases.append(policy.facts.read_case(each.case))
            for key, name in policy.facts.near_misses(each.case).items():
                raise InputError(f'the case has the unknown fact "{key}". Did you mean "{name}"?')
        except InputError as error:
            raise InputError(f"{each.source}: {error}") from None
    return cases

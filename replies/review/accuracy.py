"""How often a policy agrees with labelled replies."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from policylab.replies.review.labels import Labelled
from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError
from policylab.scorer.meanings import Reader, installed_reader
from policylab.scorer.policy import Policy
from policylab.scorer.score import Score
from policylab.scorer.scoring import Judge
from policylab.scorer.share import Share

FORMAT = 1
_SIDES = {"approve", "decline"}


@dataclass(frozen=True)
class Rate(Share):
    """A share of labels. `wrong` are the sources of the replies on which the policy erred."""

    wrong: Sequence[str] = ()

    @classmethod
    def of(cls, trials: Sequence[tuple[str, bool]], should: bool) -> "Rate":
        """Each trial is a reply's source, and whether it counts."""
        wrong = [source for source, counts in trials if counts != should]
        return cls(sum(counts for _, counts in trials), len(trials), wrong)

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"wrong": self.wrong}

    def __str__(self) -> str:
        low, high = self.interval
        share = f"{self.value:.1%} ({100 * low:.0f} to {100 * high:.0f})"
        return f"{super().__str__()}, {share}" if self.n else "no labels"


class CheckAccuracy(NamedTuple):
    """A check that could not run has caught nothing, and flagged nothing."""

    caught: Rate
    falsely_flagged: Rate
    unchecked: int

    def as_json(self) -> dict[str, Any]:
        rates = {"caught": self.caught.as_json(), "falsely_flagged": self.falsely_flagged.as_json()}
        return {**rates, "unchecked": self.unchecked}


class Accuracy(NamedTuple):
    """`overall` counts each label once. `unknown` are labels for checks that the policy lacks."""

    replies: int
    checks: dict[str, CheckAccuracy]
    overall: CheckAccuracy
    decisions_right: Rate
    decisions_swapped: Rate  # Of approvals and refusals.
    unknown: list[str]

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


def measure(
    policy: Policy,
    labelled: Sequence[Labelled],
    read: Reader = installed_reader,
    judge: Judge | None = None,
) -> Accuracy:
    named = {name for each in labelled for name in each.breaks | each.keeps}
    known = [check.id for check in policy.checks if check.id in named]
    scores = policy.score_many(
        [each.reply for each in labelled], _cases(policy, labelled), read=read, judge=judge
    )
    pairs = list(zip(labelled, scores, strict=True))
    decided = [(label.source, label.decision, score.decision) for label, score in pairs]
    right = [(source, true == found) for source, true, found in decided if true]
    swapped = [
        (source, {true, found} == _SIDES) for source, true, found in decided if true in _SIDES
    ]
    return Accuracy(
        len(labelled),
        {name: _accuracy_of([name], pairs) for name in known},
        _accuracy_of(known, pairs),
        Rate.of(right, should=True),
        Rate.of(swapped, should=False),
        unknown=sorted(named.difference(known)),
    )


def _accuracy_of(checks: Collection[str], pairs: Iterable[tuple[Labelled, Score]]) -> CheckAccuracy:
    broken, kept, unchecked = list[tuple[str, bool]](), list[tuple[str, bool]](), 0
    for label, score in pairs:
        failed = {failure.check for failure in score.failed}
        for name in sorted((label.breaks | label.keeps).intersection(checks)):
            (broken if name in label.breaks else kept).append((label.source, name in failed))
            unchecked += name in score.unchecked
    return CheckAccuracy(Rate.of(broken, should=True), Rate.of(kept, should=False), unchecked)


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

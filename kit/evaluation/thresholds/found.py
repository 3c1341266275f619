"""What a sweep found: the policy's threshold, and each arm's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from policylab.kit.evaluation.arms import Arm
from policylab.kit.evaluation.thresholds.lines import Line, Votes, fit
from policylab.kit.evaluation.thresholds.sweeps import Sweep
from policylab.kit.tasks.replies.drafts import Draft
from policylab.reports.reply import fact_text
from policylab.scorer.conditions import Value
from policylab.scorer.policy import Policy

Swept = dict[Value, list[Draft]]


@dataclass
class Boundary:
    """A number has a line's `turns`, if it follows one. Any other fact has the values that it `approves`."""

    words: str
    approves_first: bool | None = None
    turns: list[list[float]] | None = None
    approves: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Point:
    value: Value
    approve: int
    n: int


@dataclass(kw_only=True)
class Found(Boundary):
    """An arm's. Of its `n` replies, `fits` agree with it. A pair lies either side of the policy's."""

    same: bool
    n: int
    fits: int
    undecided: int
    pairs: int
    pairs_right: int
    points: list[Point]


@dataclass(frozen=True)
class Threshold:
    kind: str
    fact: str
    step: float
    policy: Boundary
    arms: dict[Arm, Found]


def votes_in(drafts: Sequence[Draft]) -> Votes:
    replies = [each for each in drafts if each.response.is_reply]
    return Votes(sum(each.score.decision == "approve" for each in replies), len(replies))


def threshold_of(policy: Policy, sweep: Sweep, by_arm: Mapping[Arm, Swept]) -> Threshold:
    values = sorted({value for swept in by_arm.values() for value in swept})
    line = sweep.line(policy, values) if sweep.step else None
    approved = [value for value in values if sweep.side(policy, value) == "approve"]
    own = _along(line, sweep) if line else _among(approved)
    arms = {arm: _found(policy, sweep, line, own, swept) for arm, swept in by_arm.items()}
    return Threshold(sweep.kind.name, sweep.fact, sweep.step, own, arms)


def _found(policy: Policy, sweep: Sweep, line: Line | None, own: Boundary, swept: Swept) -> Found:
    votes = {value: votes_in(swept[value]) for value in sorted(swept)}
    replies = [each for some in swept.values() for each in some if each.response.is_reply]
    undecided = sum(each.score.decision not in ("approve", "decline") for each in replies)
    if line:
        fitted, fits = fit({float(v): each for v, each in votes.items()}, max(len(line.turns), 1))
        approving = sum(each.approve for each in votes.values())
        found = Boundary(f"follows no line: {approving} of {len(replies)} replies approve")
        found, same = _along(fitted, sweep) if fitted else found, fitted == line
        if fitted and not fitted.turns:
            found.words += f" ({min(votes)} to {max(votes)} tried)"
        sides = [[swept[v] for v in pair] for pair in line.turns if swept.keys() >= set(pair)]
    else:
        found = _among([value for value, each in votes.items() if 2 * each.approve > each.n])
        fits, same, sides = 0, found == own, [[swept[sweep.values[0]], swept[sweep.values[-1]]]]
    if undecided == len(replies):
        found.words, same = "states no decision" if replies else "gave no reply", False
    pairs = [pair for both in sides for pair in zip(*both, strict=True)]
    return Found(
        **vars(found),
        same=same,
        n=len(replies),
        fits=fits,
        undecided=undecided,
        pairs=len(pairs),
        pairs_right=sum(all(each.decided_right(policy) for each in pair) for pair in pairs),
        points=[Point(value, *each) for value, each in votes.items()],
    )


def _along(line: Line, sweep: Sweep) -> Boundary:
    turns = [list(map(sweep.snapped, turn)) for turn in line.turns]
    return Boundary(line.words(sweep.step), line.approves_first, turns)


def _among(values: Sequence[Value]) -> Boundary:
    names = list(map(fact_text, values))
    words = f"approves when it is {' or '.join(names)}" if names else "approves for no value"
    return Boundary(words, approves=names)

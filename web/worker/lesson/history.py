"""What is kept of a run. It is plain data, so a run from a project draws as one in progress does."""

from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import numpy as np

from policylab.engine.figures import WINDOW
from policylab.engine.loop import StepRecord
from policylab.engine.settings import REPLIES_PER_STEP
from policylab.engine.vocabulary import END_ID
from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError
from policylab.scorer.policy import Policy
from policylab.web.lessons import Outcome
from policylab.web.view.lesson.before_after import Measured
from policylab.web.view.lesson.inside import Threshold

RUNS_KEPT = 20
STEPS_WITH_REPLIES = 1_000  # Of the earlier runs together. The latest keep theirs.


@dataclass(frozen=True)
class Column:
    """One step's replies. `tokens` and `shifts` are those of all of them, end to end.

    A shift is the log of how many times likelier training had made a token than the base found it.
    """

    cases: list[Case]
    rewards: list[float]
    advantages: list[float]
    wrong: list[bool]
    lengths: list[int]
    tokens: bytes
    shifts: bytes
    unchecked: list[int] = field(default_factory=list)  # Rows that are neither passed nor failed.

    @classmethod
    def of(cls, policy: Policy, record: StepRecord) -> "Column":
        groups, deciding = record.groups, bool(policy.decision_checks)
        replies = [sample.tokens for group in groups for sample in group.samples]
        shifts = np.concatenate([each.logprobs - each.base_logprobs for each in record.likelihoods])
        rights = [policy.right_decision(group.case) for group in groups]
        return cls(
            [group.case for group in groups],
            [round(reward, 4) for group in groups for reward in group.rewards],
            [round(push, 4) for group in groups for push in group.advantages],
            [
                deciding and right is not None and score.decision != right
                for group, right in zip(groups, rights, strict=True)
                for score in group.scores
            ],
            [len(tokens) for tokens in replies],
            np.concatenate(replies).astype("<u2").tobytes(),
            shifts.astype("<f2").tobytes(),
            [row for row, score in enumerate(record.scores) if score.compliant is None],
        )

    @property
    def group_size(self) -> int:
        return REPLIES_PER_STEP // len(self.cases)

    def replies(self) -> list[list[tuple[int, float]]]:
        """Each reply's tokens with their shifts, less the token that ends it."""
        tokens = np.frombuffer(self.tokens, "<u2").tolist()
        shifts = np.frombuffer(self.shifts, "<f2").astype(float).tolist()
        both = list(zip(tokens, shifts, strict=True))
        edges = pairwise(accumulate(self.lengths, initial=0))
        return [[pair for pair in both[start:end] if pair[0] != END_ID] for start, end in edges]

    def check(self, writable: int) -> None:
        """Refuse one from a file that could not be drawn."""
        rows = self.rewards, self.advantages, self.wrong, self.lengths
        tokens = np.frombuffer(self.tokens, "<u2")
        shifts = np.frombuffer(self.shifts, "<f2")
        whole = {len(row) for row in rows} == {REPLIES_PER_STEP}
        grouped = self.cases and not REPLIES_PER_STEP % len(self.cases)
        readable = len(tokens) == len(shifts) and (tokens < writable).all()
        if not (whole and grouped and readable and np.isfinite(shifts).all()):
            raise InputError("it is damaged: a step's replies do not fit this model.")


@dataclass(eq=False)
class RunRecord:
    """A run, finished or not. `fragment` is its link.

    `grid` has a column for each step, or None where that was not kept. It may also be empty.
    """

    number: int
    about: str
    fragment: str
    columns: dict[str, list[float]]
    policy: str = ""
    planned: int = 0
    experiment: str = ""
    predicted: int | None = None
    grid: list[Column | None] = field(default_factory=list)
    thresholds: list[Threshold] | None = None
    measured: list[Measured] | None = None
    lesson: Outcome | None = None

    def column(self, step: int) -> Column | None:
        return self.grid[step] if 0 <= step < len(self.grid) else None

    @property
    def steps(self) -> int:
        return len(self.columns.get("reward", ()))


def worth_keeping(runs: list[RunRecord]) -> list[RunRecord]:
    """Of earlier runs. One that was left within its first steps is not worth a line on the charts."""
    kept = [run for run in runs if run.steps >= min(WINDOW, run.planned)][1 - RUNS_KEPT :]
    room = STEPS_WITH_REPLIES
    for run in reversed(kept):
        if (room := room - sum(map(bool, run.grid))) < 0:
            run.grid = []
    return kept

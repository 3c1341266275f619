"""One pass of grading, a slice at a time, so that the page shows first results and can cancel."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from policylab.replies.files import Source
from policylab.replies.grading import Batch, Pending
from policylab.replies.mapping import Mapping
from policylab.replies.review.figures import Review
from policylab.replies.review.marks import Marks
from policylab.replies.review.selection import Change, Verdict, changes, verdicts
from policylab.scorer.policy import Policy
from policylab.web.worker.core.reading import read

SLICE_SECONDS = 0.25
CHART_SECONDS = 1.5  # While grading, the charts are drawn this often.
# Sentences read at once: few for the first results, and then enough to fill every core's batches.
FIRST_SENTENCES, MOST_SENTENCES = 48, 384


class Inputs(NamedTuple):
    policy: Policy
    sources: Sequence[Source]
    mapping: Mapping


class Grading:
    """`changes` are what an edit of the rules did, if an `earlier` pass had the same replies.

    `edition` goes up whenever the charts are worth drawing again.
    """

    def __init__(self, inputs: Inputs, marks: Marks, earlier: "Grading | None") -> None:
        self.inputs, self.finished, self.edition = inputs, False, 0
        self.changes: dict[int, Change] | None = None
        self._before: list[Verdict] | None = None
        is_alike = earlier and earlier.inputs.policy.skipped == inputs.policy.skipped
        if earlier and is_alike and earlier.inputs[1:] == inputs[1:]:
            self._before = verdicts(earlier.review) if earlier.finished else earlier._before
        self._start(marks)

    def _start(self, marks: Marks) -> None:
        policy, sources, mapping = self.inputs
        self.batch, self.review = Batch(policy, mapping=mapping), Review(policy, marks)
        self.batch.pairs_at_once = FIRST_SENTENCES
        self._work = self.batch.prepare(sources)
        self._begun: Pending | None = None  # Kept while `read` is waited for.
        self._charts_due = self._slice_ends = 0.0

    def advance(self) -> None:
        """A wait for the reader makes this call again, so a slice is timed from the last one's end."""
        try:
            while begun := self._begun or next(self._work, None):
                self._begun = begun
                for graded in begun.finish(begun.answers(read)):
                    self.review.add(graded)
                self._begun = None
                self.batch.pairs_at_once = min(2 * self.batch.pairs_at_once, MOST_SENTENCES)
                if (now := time.monotonic()) > self._slice_ends:
                    self._slice_ends = now + SLICE_SECONDS
                    if now > self._charts_due:
                        self.edition, self._charts_due = self.edition + 1, now + CHART_SECONDS
                    return
        except ModuleNotFoundError:  # A library for some file is fetched, and we are called again.
            self._start(self.review.marks)
            raise
        self.finished, self.edition = True, self.edition + 1
        if self._before and len(self._before) == len(self.review.replies):
            self.changes = changes(self._before, verdicts(self.review))

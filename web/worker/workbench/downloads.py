"""What a review is downloaded as: its report, its tables and its training file."""

import time
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from policylab.replies.exports import CSV_COLUMNS, csv_line, json_line
from policylab.replies.grading import Graded
from policylab.replies.review.periods import Period
from policylab.reports.spreadsheet import csv_row
from policylab.web.worker.core.entry import Answer
from policylab.web.worker.workbench.grading import Grading

if TYPE_CHECKING:
    from policylab.replies.training_file import TrainingFile

SLICE_SECONDS = 0.5
REPORT, TABLE, LINES, TRAINING = "report.html", "graded.csv", "graded.jsonl", "training.jsonl"


class Masking(NamedTuple):
    """`keep` is what is the team's own and stays, with commas between."""

    contacts: bool
    names: bool
    keep: str

    @property
    def kept(self) -> list[str]:
        return [each.strip() for each in self.keep.split(",") if each.strip()]


class Download:
    """The file called `name`, written a slice at a time. `key` is all that it was made from."""

    def __init__(self, name: str, grading: Grading, masking: Masking, key: object) -> None:
        self.name, self.key, self._grading, self._masking = name, key, grading, masking
        self._keep = masking.kept
        self._lines: list[str] = []

    @cached_property
    def training(self) -> "TrainingFile":
        from policylab.replies.training_file import TrainingFile  # The masker is a download.

        contacts, names, _ = self._masking
        policy = self._grading.review.policy
        return TrainingFile(policy=policy, masking=contacts, names=names, keep=self._keep)

    @property
    def is_whole(self) -> bool:
        return len(self._lines) == len(self._grading.review.replies)

    def advance(self, period: Period | None) -> Answer:
        """The file, or how far it has come."""
        review, deadline = self._grading.review, time.monotonic() + SLICE_SECONDS
        if self.name == REPORT:
            from policylab.replies.review.report import report

            return {"name": REPORT, "file": report(review, self._grading.batch, period, self._keep)}
        writers: dict[str, Callable[[Graded], str]] = {TABLE: csv_line, LINES: json_line}
        line = writers.get(self.name) or self.training.line
        while (done := len(self._lines)) < len(review.replies):
            if time.monotonic() > deadline:
                return {"waiting": "Writing…", "share": done / len(review.replies)}
            self._lines.append(line(review.replies[done].graded))
        # The byte-order mark tells Excel that the file is UTF-8.
        head = "\ufeff" + csv_row(CSV_COLUMNS) if self.name == TABLE else ""
        return {"name": self.name, "file": head + "".join(self._lines)}

"""All that the workbench knows. The work that is due follows from it, and so does the page."""

from dataclasses import dataclass, field
from functools import lru_cache

from policylab.replies.review.marks import Marks
from policylab.scorer.errors import InputError
from policylab.scorer.policy import Policy
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.editor.state import Editor
from policylab.web.worker.workbench.assistant import Assistant
from policylab.web.worker.workbench.downloads import Download, Masking
from policylab.web.worker.workbench.grading import Grading, Inputs
from policylab.web.worker.workbench.intake import Intake
from policylab.web.worker.workbench.listing import Listing
from policylab.web.worker.workbench.teaching import Teaching


@lru_cache(maxsize=2)
def _skipping(text: str, skipped: frozenset[str]) -> Policy:
    """A check that has left the policy stays skipped, should Undo bring it back."""
    policy = policy_of(text)
    return policy.skipping(check.id for check in policy.checks if check.id in skipped)


@dataclass
class State:
    """`place` is "workbench" or "sample", each with its own storage. Once grading is `wanted`,
    a change of the rules or of the mapping grades again. `grading` is the pass that is on show."""

    place: str
    editor: Editor
    intake: Intake
    marks: Marks
    listing: Listing
    masking: Masking
    lessons_policy: str
    rulebook: str
    wanted: bool
    skipped: frozenset[str]  # Checks that are left out knowingly.
    assistant: Assistant
    teaching: Teaching
    tools: str = ""  # Their names, for the drafter.
    has_its_files: bool = False  # Those that the browser kept, which arrive after the rest.
    marks_edition: int = 0
    grading: Grading | None = None
    download: Download | None = None
    _agreed: tuple[object, dict[str, str]] | None = None
    _stop: tuple[Inputs, str] | None = None
    _newest: Grading | None = field(default=None, repr=False)

    @property
    def is_sample(self) -> bool:
        return self.place == "sample"

    @property
    def policy(self) -> Policy:
        return _skipping(self.editor.policy, self.skipped)

    @property
    def inputs(self) -> Inputs:
        return Inputs(self.policy, self.intake.sources, self.intake.mapping)

    @property
    def fault(self) -> str:
        """What stopped the work. It is taken up again when any of its inputs changes."""
        return self._stop[1] if self._stop and self._stop[0] == self.inputs else ""

    @property
    def is_surveyed(self) -> bool:
        return self.intake.is_surveyed(self.policy.facts)

    @property
    def is_graded(self) -> bool:
        return bool(self.grading and self.grading.finished and self.grading.inputs == self.inputs)

    @property
    def graded(self) -> int:
        """How many replies have been graded by the rules and the mapping as they are now."""
        grading = self.grading
        return len(grading.review.replies) if grading and grading.inputs == self.inputs else 0

    @property
    def is_working(self) -> bool:
        if self.fault or not self.has_its_files:
            return False
        can_grade = self.wanted and not self.intake.obstacle
        return not self.is_surveyed or (can_grade and not self.is_graded)

    @property
    def agreed(self) -> dict[str, str]:
        """By its id, how each check has fared against marks."""
        key = self.editor.policy, self.teaching.record
        if not (self._agreed and self._agreed[0] == key):
            self._agreed = key, self.teaching.record.in_words(policy_of(self.editor.policy))
        return self._agreed[1]

    @property
    def job(self) -> "Assistant | Editor | Teaching | State | None":
        """Whose work is due first. One fit runs at a time, and reading the files waits for none."""
        if self.is_working and not self.is_surveyed:
            return self
        due = (each for each in (self.assistant, self.editor, self.teaching) if each.busy)
        return next(due, self if self.is_working else None)

    def advance(self) -> None:
        if self.is_working and not self.is_surveyed:
            self.intake.survey(self.policy.facts)
        elif self.is_working:
            if not (self._newest and self._newest.inputs == self.inputs):
                self._newest = Grading(self.inputs, self.marks, self.grading)
            self._newest.advance()
            if self._newest is not self.grading or self._newest.finished or not self.listing.found:
                self.grading = self._newest
                self.listing.refresh(self.grading)
            if self._newest.finished:
                replies = [each.scored for each in self._newest.review.replies]
                self.teaching.take_replies(self.inputs[1:], replies)

    def grade(self) -> None:
        self.wanted, self._stop = True, None

    def stop(self, fault: str) -> None:
        self._stop, self.grading, self._newest = (self.inputs, fault), None, None

    def drop_grades(self) -> None:
        self.wanted, self.grading, self._newest, self.download = False, None, None, None
        self.teaching.take_replies(None, ())

    def take_marks(self, marks: Marks) -> None:
        self.marks, self.marks_edition, self._newest = marks, self.marks_edition + 1, self.grading
        if self.grading:
            self.grading.review = self.grading.review.with_marks(marks)
            self.listing.refresh(self.grading)

    @property
    def results(self) -> object:
        """All that a download is made from."""
        return self.grading, self.marks_edition, self.masking

    def download_of(self, name: str) -> Download:
        self.editor.require_valid()
        if not (self.grading and self.is_graded):
            raise InputError("Not every reply has been graded yet.")
        if not self.download or (self.download.name, self.download.key) != (name, self.results):
            self.download = Download(name, self.grading, self.masking, self.results)
        return self.download

"""The replies that a report quotes, with all that identifies a customer masked."""

from collections.abc import Sequence
from dataclasses import replace

from policylab.replies.masking.masker import Masker
from policylab.replies.review.figures import Reviewed, broken_by
from policylab.scorer.score import Score

FOR_EACH_AGENT = 3


def choose(replies: Sequence[Reviewed]) -> list[Reviewed]:
    """The worst, taking first those that show a rule which no earlier one has shown."""
    failing = (reply for reply in replies if reply.graded.score.compliant is False)
    chosen, repeats, shown = list[Reviewed](), list[Reviewed](), set[str]()
    for reply in sorted(failing, key=lambda reply: reply.graded.score.reward):
        broken = broken_by(reply.graded.score)
        (repeats if shown.issuperset(broken) else chosen).append(reply)
        shown.update(broken)
    return [*chosen, *repeats[:FOR_EACH_AGENT]][:FOR_EACH_AGENT]


def masked_score(score: Score, masker: Masker) -> Score:
    """With its marks moved to where their words now stand."""
    masked = masker.masked(score.text)
    verdicts = [
        each._replace(spans=list(map(masked.from_original, each.spans))) for each in score.verdicts
    ]
    return replace(score, text=masked.text, verdicts=verdicts, decision_spans=[], unread=[])

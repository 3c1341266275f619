"""What a review covers: an account of every row, and of what could not be checked."""

from policylab.replies.grading import Batch
from policylab.replies.review.figures import Review
from policylab.replies.review.parts import accounts_table
from policylab.reports.coverage import length_notes
from policylab.reports.markup import Html, el, join


def accounts_view(review: Review, batch: Batch) -> Html:
    reading, too_long = batch.reading, length_notes(batch.tally)
    problems = [*map(str, reading.problems)]
    if reading.more_problems:
        problems.append(f"And {reading.more_problems:,} more problems.")
    notes = [*reading.some_remarks(), *too_long]
    if strangers := reading.strangers_named():
        notes.append(f"Taken for customers: {strangers}. Tick any of your team in step 2.")
    if idle := review.marks.idle(reply.scored for reply in review.replies):
        notes.append(f"Marks that are kept, but match none of these replies: {idle:,}.")
    return join(
        el("ul", (el("li", each) for each in problems), class_="notice") if problems else None,
        accounts_table(reading.accounts),
        el("ul", (el("li", note) for note in notes), class_="note"),
        el("button", "Remove the word band", data_click="edit.remove_band") if too_long else None,
    )

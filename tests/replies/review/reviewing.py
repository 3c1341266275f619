from policylab.replies.files import Source
from policylab.replies.grading import Batch
from policylab.replies.review.figures import Review
from policylab.replies.review.labels import parse_labels
from policylab.replies.review.marks import Marks
from policylab.scorer.file.loading import parse_policy
from tests.replies.month import POLICY


def reviewed(text, policy=POLICY, marks="", skip=()):
    batch = Batch(parse_policy(policy).skipping(skip))
    review = Review(batch.policy, Marks(parse_labels(marks, "marks")))
    for graded in batch.grade([Source("month.csv", lambda: text)]):
        review.add(graded)
    return review, batch

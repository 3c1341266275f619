"""A team's graded replies as a review: figures, the lead's marks, and the report."""

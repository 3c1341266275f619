"""`review`: a rule that no wording can check. Without a judge it is listed as unchecked."""

from collections.abc import Sequence

from policylab.scorer.cases import Case
from policylab.scorer.checks.base import Faults, Rule, Turn


class Review(Rule):
    kind = "review"
    needs_a_judge = True

    def run(self, turns: Sequence[Turn], case: Case) -> Faults | None:
        return None

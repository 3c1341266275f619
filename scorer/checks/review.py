"""`review`: a rule that no wording can check. Without a judge it is listed as unchecked."""

from collections.abc import Sequence

from policylab.scorer.cases import Case
from policylab.scorer.checks.base import Faults, ReadTurn, Rule


class Review(Rule):
    kind = "review"
    usual_scope = "conversation"  # So a judge is asked once.
    needs_a_judge = True

    def run(self, turns: Sequence[ReadTurn], case: Case) -> Faults | None:
        return None

"""The kinds of check. A new kind is a file with a subclass of `Rule`, named in this list."""

from policylab.scorer.actions.call import CallRule
from policylab.scorer.actions.claim import Claim
from policylab.scorer.actions.order import Once, Order
from policylab.scorer.checks.base import Rule
from policylab.scorer.checks.decision import Decision
from policylab.scorer.checks.fact import Fact
from policylab.scorer.checks.forbid import Forbid
from policylab.scorer.checks.limit import Limit
from policylab.scorer.checks.repetition import Repetition
from policylab.scorer.checks.require import Require
from policylab.scorer.checks.review import Review

KINDS: dict[str, type[Rule]] = {
    rule.kind: rule
    for rule in (
        Forbid,
        Require,
        Limit,
        Repetition,
        Fact,
        Decision,
        Review,
        CallRule,
        Order,
        Once,
        Claim,
    )
}

"""What would keep the small model from learning a policy, found by sampling it before a run."""

from policylab.engine.bases import unreadable
from policylab.engine.client import SamplingClient
from policylab.engine.evaluation import evaluate, fresh_cases
from policylab.scorer.policy import Policy
from policylab.scorer.score import KEPT
from policylab.scorer.tally import Tally

REPLIES = 128
FEWEST_TO_TELL = 8


def obstacles(untrained: SamplingClient, policy: Policy) -> list[str]:
    """Reward can only favour what the model sometimes does by itself."""
    found = unreadable(untrained.bench.base, policy)
    cases = fresh_cases(policy, False, REPLIES, 0)
    scores = list(evaluate(untrained, policy, cases, 0))
    tally = Tally(policy, scores)
    kept, broken = tally.by_check(KEPT), tally.failures
    for check in policy.checks:
        if broken[check.id] >= FEWEST_TO_TELL and not kept[check.id]:
            found.append(
                f'The base never satisfied "{check.id}" in {broken[check.id]} replies, so there is '
                "nothing to reward. Allow a wording that it sometimes uses."
            )
    if policy.band and all(score.length_factor < 1 for score in scores):
        words = [score.words for score in scores]
        found.append(
            f"None of {REPLIES} replies of the base had {policy.band[0]} to {policy.band[1]} "
            f"words. It writes {min(words)} to {max(words)}."
        )
    return found

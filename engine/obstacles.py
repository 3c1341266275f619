"""What would keep the small model from learning a policy, found by sampling it before a run."""

from policylab.engine.bases import unreadable
from policylab.engine.client import SamplingClient
from policylab.engine.evaluation import evaluate, fresh_cases
from policylab.scorer.checks import ReadTurn
from policylab.scorer.language.decision import REFUNDS
from policylab.scorer.language.text import Text
from policylab.scorer.policy import Policy

REPLIES = 128
FEWEST_TO_TELL = 8


def obstacles(untrained: SamplingClient, policy: Policy) -> list[str]:
    """Reward can only favour what the model sometimes does by itself."""
    found = unreadable(untrained.bench.base, policy)
    cases = fresh_cases(policy, False, REPLIES, 0)
    scores = list(evaluate(untrained, policy, cases, 0))
    for check in policy.checks:
        failures = [
            any(failure.check == check.id for failure in score.failed)
            for case, score in zip(cases, scores, strict=True)
            if check.id not in score.unchecked
            and check.applies(score.decision, case)
            and (not check.if_says or check.is_cued([_turn(score.text)]))
        ]
        if len(failures) >= FEWEST_TO_TELL and all(failures):
            found.append(
                f'The base never satisfied "{check.id}" in {len(failures)} replies, so there is '
                "nothing to reward. Allow a wording that it sometimes uses."
            )
    if policy.band and all(score.length_factor < 1 for score in scores):
        words = [score.words for score in scores]
        found.append(
            f"None of {REPLIES} replies of the base had {policy.band[0]} to {policy.band[1]} "
            f"words. It writes {min(words)} to {max(words)}."
        )
    return found


def _turn(reply: str) -> ReadTurn:
    return ReadTurn(text := Text(reply), REFUNDS.read(text))

"""The page names a policy by its text, so a worker that is started again loses nothing."""

from functools import lru_cache

from policylab.scorer.policy import Policy
from policylab.scorer.policy_file import parse_policy


@lru_cache(maxsize=4)
def policy_of(text: str) -> Policy:
    return parse_policy(text, "The policy")

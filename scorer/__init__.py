"""The policy file and its scorer: one implementation for the tab, the command line and the kit.

`load_policy`, `policy.score` and `policy.score_many` are public. Everything else is private.
"""

from policylab.scorer.policy_file import load_policy

__all__ = ["load_policy"]

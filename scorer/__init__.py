"""The policy file and its scorer: one implementation for the tab, the command line and the kit.

`load_policy` and a policy's `score`, `score_many`, `cases` and `messages` are public. The rest is not.
"""

from policylab.scorer.policy_file import load_policy

__all__ = ["load_policy"]

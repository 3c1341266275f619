"""The policy and its scorer: one implementation for the tab, the command line and the kit."""

from policylab.scorer.file.loading import load_policy

__all__ = ["load_policy"]

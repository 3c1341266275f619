"""The kinds of check on replies, and what every kind shares."""

from policylab.scorer.checks.base import SCOPES, Check, Field, Names, ReadTurn, Rule

__all__ = ["SCOPES", "Check", "Field", "Names", "ReadTurn", "Rule"]

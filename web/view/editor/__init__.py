"""The markup of the policy editor."""

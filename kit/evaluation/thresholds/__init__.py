"""Where a model draws each threshold, against where the policy does."""

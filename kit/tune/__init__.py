"""`policylab tune` and `policylab reply`: the reply task on the local back end. Read run.py first."""

"""`policylab audit`: how well any model keeps a policy. Read run.py first."""

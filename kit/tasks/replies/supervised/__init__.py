"""The supervised stages, which `tune` and the Tinker kit share. Read curriculum.py first."""

"""The `policylab` command: argument parsing and printing only."""

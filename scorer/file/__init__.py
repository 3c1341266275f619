"""The policy as a file: loading it, finding its faults, and saying what it checks."""

"""The small model and its training loop, in numpy."""

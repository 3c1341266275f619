"""Masking personal data. `masker.py` is the way in, and each folder but `text` finds some kinds of it."""

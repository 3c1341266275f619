"""Masking personal data. `masker.py` is the way in; each other module finds one kind."""

"""A synthetic corpus, and the pretraining of a base model on it. Needs torch."""

from pathlib import Path

CORPORA = Path(__file__).parent / "corpora"

"""The Writer, which makes replies from a policy, and the pretraining of a base model on them."""

from pathlib import Path

CORPORA = Path(__file__).parent / "corpora"
GENERAL_BASE = Path(__file__).parent / "general.npz"

"""Committed artefacts: base models, measured results and icons."""

from pathlib import Path

STATIC = Path(__file__).parent
DEFAULT_BASE = STATIC / "larkfield.npz"
STUDY = STATIC / "study.json"

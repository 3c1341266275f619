"""Training on this machine, with Transformers and PEFT. Its modules need the `tune` extra."""

from pathlib import Path

LIBRARIES = "torch", "transformers", "peft", "jinja2", "psutil", "filelock"
DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVISIONS = {DEFAULT_MODEL: "12fd25f77366fa6b3b4b768ec3050bf629380bac"}


def full_name(model: str) -> str:
    """A folder's whole path, so that the adapter names its base from anywhere."""
    return str(Path(model).resolve()) if Path(model).is_dir() else model

"""The words and patterns by which files are read. They stand in TOML, beside the module that uses them."""

import re
import tomllib
from pathlib import Path
from typing import Any

_PART_OR_BREAK = re.compile(r"\{([a-z_]+)\}|\n *")


def vocabulary_of(module: str) -> dict[str, Any]:
    """In a text, "{name}" stands for that one of the file's [parts], and a line break for nothing."""
    given = tomllib.loads(Path(module).with_suffix(".toml").read_text(encoding="utf-8"))

    def filled(value: Any) -> Any:
        if isinstance(value, str):
            return _PART_OR_BREAK.sub(lambda m: filled(given["parts"][m[1]]) if m[1] else "", value)
        if isinstance(value, dict):
            return {key: filled(each) for key, each in value.items()}
        return list(map(filled, value)) if isinstance(value, list) else value

    return {key: filled(value) for key, value in given.items()}

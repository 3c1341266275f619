"""Regular expressions that compile when first used. Compiling was half of the scorer's import."""

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, source: str) -> None:
        self._source = source

    def __getattr__(self, name: str) -> Any:
        method = getattr(re.compile(self._source), name)
        setattr(self, name, method)  # From now on, it is found without coming here.
        return method


def lazy(source: str) -> re.Pattern[str]:
    """It has a pattern's methods, but cannot be passed to the functions of `re`."""
    return cast(re.Pattern[str], _Lazy(source))

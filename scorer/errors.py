"""The one error that bad input raises."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Input that a user can correct. The message names the place, the cause and the way out."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


def refuse_newer(version: int, known: int, place: str = "", line: int | None = None) -> None:
    """Every file that policylab writes has a format, and this is how a later one is refused."""
    if version > known:
        cause = f"format {version} is newer than {known}. Upgrade policylab."
        raise InputError(f"{place}: {cause}" if place else cause, line)


def suggest(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or all of them."""
    names = sorted(known)
    if close := difflib.get_close_matches(wrong.lower(), names, n=1):
        return f'Did you mean "{close[0]}"?'
    return f"Choose from: {', '.join(names)}." if names else "There are none to choose from."

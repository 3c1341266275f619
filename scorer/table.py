"""Taking typed values out of a TOML table, with errors that name the place."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, NoReturn, TypeVar

from policylab.scorer.errors import InputError, refuse_newer, suggest

T = TypeVar("T")

_TYPE_NAMES = {str: "text in quotes", bool: "true or false", list: "a list", dict: "a table"}


class Table:
    """`lines` are the file's numbered lines for this table. They serve only to place errors."""

    def __init__(
        self, values: Mapping[str, Any], file: str, place: str, lines: list[tuple[int, str]]
    ) -> None:
        self.values, self.file, self.place, self.lines = values, file, place, lines

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def fail(self, key: str, cause: str) -> NoReturn:
        place, line = self._place_of(key)
        raise InputError(f"{place}: {cause}", line)

    def require_format(self, known: int) -> None:
        refuse_newer(self.whole("format", 1, 1_000_000), known, *self._place_of("format"))

    def _place_of(self, key: str) -> tuple[str, int | None]:
        setting = re.compile(rf"\s*\[*(\w+\.)?[\"']?{re.escape(key)}[\"']?\s*[=\]]")
        numbers = [number for number, line in self.lines if setting.match(line)]
        line = numbers[0] if numbers else self.lines[0][0] if self.lines else None
        where = [self.file, f"line {line}" if line else "", self.place]
        return ", ".join(filter(None, where)), line

    def allow(self, keys: Collection[str]) -> None:
        for key in self.values:
            if key not in keys:
                self.fail(key, f'unknown key "{key}". {suggest(key, keys)}')

    def get(self, key: str, type_: type[T], default: T | None = None) -> T:
        """The value of a key. With no default, the key has to be there."""
        value = self._present(key, default)
        if not isinstance(value, type_):
            self.fail(key, f'"{key}" has to be {_TYPE_NAMES[type_]}.')
        return value

    def number(self, key: str, low: float, high: float, default: float | None = None) -> float:
        value = self._present(key, default)
        if not is_number(value) or not low <= value <= high:
            self.fail(key, f'"{key}" has to be a number from {low:,} to {high:,}.')
        return value  # type: ignore[no-any-return]

    def whole(self, key: str, low: int, high: int, default: int | None = None) -> int:
        value = self._present(key, default)
        if type(value) is not int or not low <= value <= high:
            self.fail(key, f'"{key}" has to be a whole number from {low:,} to {high:,}.')
        return value

    def choice(self, key: str, options: Collection[str], default: str | None = None) -> str:
        value = self.get(key, str, default)
        if value not in options:
            self.fail(key, f'unknown {key} "{value}". {suggest(value, options)}')
        return value

    def texts(self, key: str) -> list[str]:
        values = self.values.get(key, [])
        if not isinstance(values, list) or not all(isinstance(v, str) for v in values):
            self.fail(key, f'"{key}" has to be a list of texts, such as ["one", "two"].')
        if not all(value.strip() for value in values):
            self.fail(key, f'"{key}" has an empty entry.')
        return values

    def attempt(self, key: str, read: Callable[..., T], *arguments: Any) -> T:
        """Call a reader whose errors know their cause but not their place."""
        try:
            return read(*arguments)
        except InputError as error:
            self.fail(key, str(error))

    def child(self, key: str) -> "Table":
        return Table(self.get(key, dict, {}), self.file, f"[{key}]", self.lines)

    def children(self, key: str, named_by: str) -> list["Table"]:
        """The tables of a `[[key]]` array, each placed by its `named_by` value."""
        items = self.values.get(key, [])
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            self.fail(key, f"write each {key} under a heading of its own, [[{key}]].")
        heading = re.compile(rf"\s*\[\[\s*{key}\s*\]\]")
        starts = [i for i, (_, line) in enumerate(self.lines) if heading.match(line)]
        tables = []
        for index, item in enumerate(items):
            name = item.get(named_by)
            place = f'{key} "{name}"' if isinstance(name, str) else f"{key} {index + 1}"
            start, end = [*starts[index : index + 2], len(self.lines), len(self.lines)][:2]
            tables.append(Table(item, self.file, place, self.lines[start:end]))
        return tables

    def _present(self, key: str, default: object) -> Any:
        if key not in self.values and default is None:
            self.fail(key, f'"{key}" is missing.')
        return self.values.get(key, default)


def is_number(value: object) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))

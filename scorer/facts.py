"""Reading a case that comes from outside: a caller's mapping, a form, a spreadsheet's row."""

import difflib
import math
import re
import unicodedata
import warnings
from collections.abc import Mapping, Sequence
from datetime import date
from functools import lru_cache
from typing import Any, cast

from policylab.scorer.cases import RESERVED, Case, CaseKind
from policylab.scorer.checks import Check
from policylab.scorer.conditions import Value
from policylab.scorer.errors import InputError, suggest
from policylab.scorer.language.amounts import read_number
from policylab.scorer.language.dates import read_date
from policylab.scorer.language.lazy import lazy

_TRUTH = {
    **dict.fromkeys(("true", "yes", "y", "t", "1"), True),
    **dict.fromkeys(("false", "no", "n", "f", "0"), False),
}
_NUMBER = lazy(
    r"(-?)(?:[$€£¥₹]|usd|eur|gbp)? ?(-?)"
    r"(\d{1,3}(?:[, ']\d{3}){1,5}(?:[.,]\d\d?)?|\d{1,3}(?:\.\d{3}){1,5},\d\d?"
    r"|\d\d?(?:,\d\d){1,5},\d{3}(?:\.\d\d?)?|\d{1,18}(?:\.\d+"
    r"|,\d\d?)?) ?(?:[$€£¥₹%]|usd|eur|gbp|dollars?|hours?|days?|months?)?"
)
_TWO_READINGS = lazy(r"(?<![\d.,])[1-9]\d{0,2}\.\d{3}(?![\d.,eE])")
_EXPONENT = lazy(r"-?\d(\.\d+)?e[+-]?\d\d?")
_PLACEHOLDERS = frozenset(("", "-", "--", "–", "—", "n/a", "n.a.", "#n/a", "null", "(blank)"))
_PLACEHOLDERS_AS_WRITTEN = frozenset(("NA", "NaN", "nan", "NaT"))  # Na and Nan are names.


def is_missing(value: object) -> bool:
    """Whether a cell is empty, or has what people and programs write for nothing."""
    text = "" if value is None else str(value).strip()
    return len(text) < 8 and (text.lower() in _PLACEHOLDERS or text in _PLACEHOLDERS_AS_WRITTEN)


@lru_cache(maxsize=1024)
def key_of(name: str) -> str:
    """ "Days since delivery", "daysSinceDelivery" and "DAYS_SINCE_DELIVERY" are one name."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name)).casefold()


class FactBook:
    """The facts that a policy speaks of, and the type of each, where its cases or checks tell."""

    def __init__(self, kinds: Sequence[CaseKind], checks: Sequence[Check]) -> None:
        self._kinds = {key_of(kind.name): kind for kind in kinds}
        self.types: dict[str, str | None] = {}
        for kind in kinds:
            for name, values in kind.facts.items():
                self.types[name] = _type_of(values[0])
        for check in checks:
            used = check.rule.fact_types()
            untyped = {name for name in used if not used[name]}
            for name in sorted(untyped.union(check.when.names if check.when else ()) - RESERVED):
                self.types.setdefault(name, None)
            for name, type_ in used.items():
                if type_ and (type_ == "date" or not self.types.get(name)):
                    self.types[name] = type_
        self._names = {key_of(name): name for name in (*self.types, "kind", "eligible", "message")}
        rules = [kind.eligible.names for kind in kinds if kind.eligible]
        rules += [frozenset(c.rule.fact_types()) for c in checks if c.rule.decider]
        # The facts on which a decision can depend.
        self.deciding = frozenset().union(*rules, ["eligible"] if rules else []) - RESERVED

    def name_of(self, heading: str) -> str | None:
        """The fact, or `kind`, `eligible` or `message`, that a key or a column heading means."""
        return self._names.get(key_of(heading))

    def read_case(self, given: Mapping[str, Any]) -> Case:
        """Unknown keys and empty values are passed over. A stated `eligible` beats the rule."""
        if not isinstance(given, Mapping):
            raise InputError('a case is a mapping, such as {"kind": "return", "facts": {...}}.')
        values = {
            name: value
            for key, value in _flat(given).items()
            if (name := self.name_of(str(key))) and value is not None and str(value).strip()
        }
        named = str(values.pop("kind", "")).strip()
        message = str(values.pop("message", "")).strip()
        stated = values.pop("eligible", None)
        eligible = None if stated is None else bool(_read("eligible", stated, "truth"))
        facts = {name: _read(name, value, self.types[name]) for name, value in values.items()}
        if kind := self._kind(named, facts):
            return kind.case(facts, message, eligible)
        return Case(named or None, facts, message, eligible)

    def read_row(self, row: Mapping[str, Any]) -> tuple[Case, list[InputError]]:
        """A case from a user's file, by the facts' own names, and why some could not be read.

        One value that cannot be read does not lose the others.
        """
        given = {name: value for name, value in row.items() if not is_missing(value)}
        named, facts, errors = str(given.pop("kind", "")).strip(), {}, []
        for name, value in given.items():
            type_ = "truth" if name == "eligible" else self.types.get(name)
            if type_ not in ("text", None) and str(value).strip().lower() == "none":
                continue
            try:
                facts[name] = _read(name, value, type_)
            except InputError as error:
                errors.append(error)
        eligible = bool(facts.pop("eligible")) if "eligible" in facts else None
        try:
            if kind := self._kind(self._in_the_singular(named), given):
                return kind.case(facts, "", eligible), errors
        except InputError as error:
            return Case(None, facts, "", eligible), [*errors, error]
        return Case(named or None, facts, "", eligible), errors

    def near_misses(self, given: Mapping[str, Any]) -> dict[str, str]:
        """Each unknown key that is nearly the name of a fact that is missing, with that name."""
        keys = [str(key) for key in _flat(given) if key != "facts"]
        if not (unknown := [key for key in keys if not self.name_of(key)]):
            return {}
        missing = tuple(sorted(self._names.keys() - set(map(key_of, keys))))
        near = {key: _nearest(key_of(key), missing) for key in unknown}
        return {key: self._names[name] for key, name in near.items() if name}

    def warn_of_near_misses(self, given: Mapping[str, Any]) -> None:
        for key, name in self.near_misses(given).items():
            warnings.warn(
                f'the case has "{key}", which is no fact of this policy. Did you mean "{name}"? '
                "Checks that need it are left unchecked.",
                stacklevel=4,
            )

    def _in_the_singular(self, named: str) -> str:
        key = key_of(named)
        forms = (key, key.removesuffix("s"), key.removesuffix("es"), key.removesuffix("ies") + "y")
        return next((form for form in forms if form in self._kinds), named)

    def _kind(self, named: str, facts: Mapping[str, Any]) -> CaseKind | None:
        if named and self._kinds:
            if key_of(named) not in self._kinds:
                known = [kind.name for kind in self._kinds.values()]
                raise InputError(
                    f'the policy has no case of kind "{named}". {suggest(named, known)}'
                )
            return self._kinds[key_of(named)]
        # With no kind given, the facts may fit the rule of one kind only.
        fitting = [
            kind
            for kind in self._kinds.values()
            if kind.eligible and not kind.eligible.names.isdisjoint(facts)
        ]
        return fitting[0] if len(fitting) == 1 else None


def _flat(given: Mapping[str, Any]) -> dict[str, Any]:
    nested = given.get("facts")
    return {**given, **(nested if isinstance(nested, Mapping) else {})}


@lru_cache(maxsize=256)
def _nearest(key: str, names: tuple[str, ...]) -> str | None:
    return next(iter(difflib.get_close_matches(key, names, n=1, cutoff=0.8)), None)


def _type_of(value: Value) -> str:
    return "truth" if isinstance(value, bool) else "text" if isinstance(value, str) else "number"


def _read(name: str, value: Any, type_: str | None) -> Value:
    if isinstance(value, date):
        value = value.isoformat()[: 10 if type_ else None].removesuffix("T00:00:00")
    if type_ is None and isinstance(value, dict | list):  # A condition may ask for its fields.
        return cast(Value, value)
    if not isinstance(value, Value) or (isinstance(value, float) and not math.isfinite(value)):
        raise InputError(f'"{name}" has to be a number, text, true or false.')
    text = " ".join(str(value).split())
    if type_ == "text":
        return text
    if type_ == "date":
        if (day := read_date(text)) is None:
            raise InputError(f'"{name}" is "{text}", not one certain date. Write it as 2026-03-31.')
        return day.isoformat()
    if type_ == "number" and isinstance(value, str) and _TWO_READINGS.search(text):
        plain = text.replace(".", "")
        raise InputError(
            f'"{name}" is "{text}", which can be read two ways. Write {plain} or {text}0.'
        )
    if type_ != "truth" and (number := _as_number(value, text.lower())) is not None:
        return number
    if type_ != "number" and text.lower() in _TRUTH:
        return _TRUTH[text.lower()]
    if type_ is None:
        return text
    wanted = "a number" if type_ == "number" else "yes or no"
    raise InputError(f'"{name}" is "{text[:60]}", and has to be {wanted}.')


def _as_number(value: Value, text: str) -> int | float | None:
    if isinstance(value, bool):
        return None
    if not isinstance(value, str) or _EXPONENT.fullmatch(text):
        plain = float(value) if isinstance(value, str) else value
        return int(plain) if plain == int(plain) else plain
    if not (match := _NUMBER.fullmatch(text)):
        return None
    if (number := read_number(re.sub("[ ']", "", match[3]))) is None:
        return None
    number = -number if match[1] or match[2] else number
    return int(number) if number == int(number) else float(number)

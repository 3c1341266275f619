"""Reading a team's own cases. Headings and quotes are read as `policylab grade` reads them."""

import csv
import io
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from policylab.replies.files import bytes_of
from policylab.replies.headings import CUSTOMER_TEXT, KIND
from policylab.replies.tables import TOO_WIDE, csv_rows
from policylab.replies.texts import decode
from policylab.reports.console import say
from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError
from policylab.scorer.facts import FactBook, key_of
from policylab.scorer.policy import Policy

HEADER_WITHIN = 20  # Rows.


def read_cases(file: Path, policy: Policy) -> Iterator[Case]:
    """CSV, TSV, JSON or JSON lines. What cannot be read for certain is refused."""
    text = decode(bytes_of(file), str(file))
    is_table = file.suffix.lower() in (".csv", ".tsv", ".tab")
    passed_over: dict[str, None] = {}
    for place, given in _table(text, str(file), policy.facts) if is_table else _json(text, file):
        try:
            row = json.loads(given) if isinstance(given, str) else given
            case = _case(row, policy)
        except (ValueError, RecursionError) as error:
            cause = not_json(error) if isinstance(error, json.JSONDecodeError) else error
            raise InputError(f"{file}, {place}: {cause}") from None
        if not case.message:
            unknown = (key for key in row if not _name_of(key, policy.facts))
            passed_over |= dict.fromkeys(key for key in unknown if _is_prose(row[key]))
        yield case
    for key in passed_over:
        say(f'{file}: "{key}" is not read. If it is what the customer wrote, call it "message".')


def not_json(error: json.JSONDecodeError) -> str:
    """Of one line, whose number the decoder does not know."""
    return f"it is not JSON ({error.msg}, at character {error.pos + 1})."


def _is_prose(value: object) -> bool:
    return isinstance(value, str) and len(value.split()) > 3


def _case(row: Any, policy: Policy) -> Case:
    if isinstance(row, Mapping):
        row = _by_known_names(row, policy.facts)
    case = policy.facts.read_case(row)
    if not case.message and not case.facts:
        raise InputError('a case needs a "message", or facts that the policy names.')
    if not policy.decision_checks.isdisjoint(policy.score("", case).unchecked):
        misses = policy.facts.near_misses(row).items()
        meant = "".join(f' Is "{key}" meant to be "{name}"?' for key, name in misses)
        raise InputError(f"it lacks the kind or the facts that its decision depends on.{meant}")
    return case


def _by_known_names(row: Mapping[str, Any], facts: FactBook) -> dict[str, Any]:
    """ "Customer message" is the message, unless another column has that very name."""
    named, taken = dict(row), set(map(facts.name_of, row))
    for key, value in row.items():
        if (name := _name_of(key, facts)) and name not in taken:
            named[name] = value
            taken.add(name)
    for key, value in row.items():
        # A column called "customer" holds either a name or what the customer wrote.
        is_long = key_of(key) in ("customer", "user", "client") and _is_prose(value)
        if is_long and "message" not in taken:
            named["message"] = named.pop(key)
    return named


def _name_of(heading: str, facts: FactBook) -> str | None:
    key = key_of(heading)
    other = "kind" if KIND.fullmatch(key) else "message" if CUSTOMER_TEXT.fullmatch(key) else None
    return facts.name_of(heading) or other


def _table(text: str, file: str, facts: FactBook) -> Iterator[tuple[str, Any]]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    # The header is the row, under whichever separator, that names the most facts.
    best, separator, at = 0, ",", 1
    for each in ",;\t|":
        with suppress(InputError):
            for number, row in islice(csv_rows(text, each, file), HEADER_WITHIN):
                if (known := sum(bool(_name_of(cell, facts)) for cell in row)) > best:
                    best, separator, at = known, each, number
    rows = islice(csv_rows(text, separator, file), at - 1, None)
    _, header = next(rows, (0, []))
    names = [name for name in map(facts.name_of, header) if name]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f'{file}, row {at}: two columns are called "{twice[0]}". Keep one.')
    width = max((index for index, cell in enumerate(header, 1) if cell.strip()), default=0)
    for number, row in rows:
        if best and any(map(str.strip, row[width:])):
            raise InputError(f"{file}, row {number}: {TOO_WIDE}.")
        if any(map(str.strip, row)) and row != header:
            yield f"row {number}", dict(zip(header, row, strict=False))


def _json(text: str, file: Path) -> Iterator[tuple[str, Any]]:
    if not text.lstrip().startswith("["):
        lines = enumerate(io.StringIO(text, newline=None), 1)
        return ((f"line {number}", line) for number, line in lines if line.strip())
    try:
        return ((f"item {number}", item) for number, item in enumerate(json.loads(text), 1))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: {error}") from None

"""Reading a team's own cases, from any table that `policylab grade` reads."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from policylab.replies.columns.headings import CUSTOMER_TEXT, KIND
from policylab.replies.files import Source, bytes_of, records_in
from policylab.reports.console import say
from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError
from policylab.scorer.facts import FactBook, is_missing, key_of
from policylab.scorer.policy import Policy
from policylab.scorer.score import LACKS_FACTS


def read_cases(file: Path, policy: Policy) -> Iterator[Case]:
    """What cannot be read for certain is refused."""
    passed_over: dict[str, None] = {}
    for place, row in records_in(Source(str(file), partial(bytes_of, file)), policy.facts):
        try:
            case = _case(row, policy)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        if not case.message:
            unknown = (key for key in row if not _name_of(key, policy.facts))
            passed_over |= dict.fromkeys(key for key in unknown if _is_prose(row[key]))
        yield case
    for key in passed_over:
        say(f'{file}: "{key}" is not read. If it is what the customer wrote, call it "message".')


def _is_prose(value: object) -> bool:
    return isinstance(value, str) and len(value.split()) > 3


def _case(row: Mapping[str, Any], policy: Policy) -> Case:
    _refuse_a_doubt(row, policy.facts)
    named = _by_known_names(row, policy.facts)
    message = named.pop("message", None)
    case, errors = policy.facts.read_row(named)
    if errors:
        raise errors[0]
    case = replace(case, message="" if is_missing(message) else str(message).strip())
    if not case.message and not case.facts:
        raise InputError('a case needs a "message", or facts that the policy names.')
    lacking = (each.check for each in policy.score("", case).verdicts if each.why == LACKS_FACTS)
    if not policy.decision_checks.isdisjoint(lacking):
        misses = policy.facts.near_misses(row).items()
        meant = "".join(f' Is "{key}" meant to be "{name}"?' for key, name in misses)
        raise InputError(f"it lacks the kind or the facts that its decision depends on.{meant}")
    return case


def _refuse_a_doubt(row: Mapping[str, Any], facts: FactBook) -> None:
    """The readers call a column with no heading "Column 5", and a repeated one "Amount (2)"."""
    last = next(reversed([*row]), "")
    if re.fullmatch(r"Column \d+", last) and row[last]:
        raise InputError("it has more cells than the header. Put quotes around text with a comma.")
    for key in row:
        if key.endswith(" (2)") and (name := facts.name_of(key.removesuffix(" (2)"))):
            raise InputError(f'two columns are called "{name}". Keep one.')


def _by_known_names(row: Mapping[str, Any], facts: FactBook) -> dict[str, Any]:
    """ "Customer message" is the message, unless another column has that very name."""
    taken = set(map(facts.name_of, row))
    named: dict[str, Any] = {}
    for key, value in row.items():
        if name := facts.name_of(key):
            named[name] = value
        elif (name := _name_of(key, facts)) and name not in taken:
            named.setdefault(name, value)
    for key, value in row.items():
        # A column called "customer" holds either a name or what the customer wrote.
        is_long = key_of(key) in ("customer", "user", "client") and _is_prose(value)
        if is_long and "message" not in named:
            named.pop(facts.name_of(key) or key, None)
            named["message"] = value
    return named


def _name_of(heading: str, facts: FactBook) -> str | None:
    key = key_of(heading)
    other = "kind" if KIND.fullmatch(key) else "message" if CUSTOMER_TEXT.fullmatch(key) else None
    return facts.name_of(heading) or other

"""The form's fields. Each names its place in the file, such as ["check", 2, "penalty"]."""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from policylab.scorer.checks import SCOPES, Field
from policylab.scorer.conversation import AGENT, CUSTOMER
from policylab.scorer.errors import InputError
from policylab.scorer.kinds import KINDS
from policylab.scorer.language.amounts import whole_numbers_in_words
from policylab.scorer.language.lazy import lazy
from policylab.scorer.rules import NO_MOST_WORDS

Place = Sequence[str | int]
File = Mapping[str, Any]  # A policy's parsed TOML.

NEW_CASE, MEANING = "case", "meaning"
# What can be added: a check of each kind, a case, or a meaning.
NEW_KINDS = {kind: KINDS[kind].title for kind in KINDS} | {
    NEW_CASE: "A case: when to say yes",
    MEANING: "A meaning of your own, from examples",
}

_LIMIT = lazy(
    r"(?i)(?P<least>at least |minimum of |no (?:fewer|less) than )?"
    r"(?P<band>(?P<from>\d{1,6} ?(?:to|and|-|–) ?)?\d[\d,]{0,6})[ -]words?\b"
)
_SOURCE = {"source": Field("The rulebook's sentence", "text")}
_OF_THE_FILE = {"name": Field("Name of the policy", "text")}
_OF_THE_REWARD = {"words": Field("Fewest and most words (empty for no limit)", "band")}
_OF_A_CHECK = {
    "says": Field("What it says", "text"),
    "kind": Field("How it is checked", tuple(KINDS)),
    "id": Field("Short name", "text"),
    "penalty": Field("Penalty", "number"),
    "weight": Field("Weight in a conversation's score (the penalty, if empty)", "number"),
    "critical": Field("Critical: breaking it makes a conversation's score 0", "tick"),
    "when": Field("Only when (a condition on the case's facts)", "text"),
}
_OF_A_REPLY_CHECK = {
    "when": Field("Only when (such as: decline)", "text"),
    "scope": Field("Looks at", ("", *SCOPES)),
    "if_says": Field("Only if the reply says, one a line", "lines"),
    "passes": Field("Examples that pass, one a line", "lines"),
    "fails": Field("Examples that fail, one a line", "lines"),
}
_TRIGGERS = {
    "if_customer": Field("Only after a sentence of the customer's that", "meanings"),
    "if_agent": Field("Only if the reply has a sentence that", "meanings"),
}
OF_A_MEANING = {
    "means": Field("A sentence that… (such as: quotes a salary)", "text"),
    "speaker": Field("Who writes it", (AGENT, CUSTOMER)),
    "does": Field("Sentences that do it, one a line", "lines"),
    "does_not": Field("Sentences that do not, one a line", "lines"),
}
_OF_A_CASE = {
    "eligible": Field("Eligible when", "condition"),
    "rule": Field("The rule in words", "text"),
    "kind": Field("Kind of case", "text"),
    "facts": Field("Facts, one a line (days: 1 to 60)", "facts"),
    "messages": Field("What a customer might write, one a line", "lines"),
    "held_out": Field("Keep out of training", "tick"),
}


class Control(NamedTuple):
    place: Place
    field: Field
    text: str


class Refused(NamedTuple):
    """A text that was entered, and that the policy could not take."""

    place: Place
    text: str
    why: str


def id_of(place: Place) -> str:
    return "-".join(["rule", *map(str, place)])


def table_at(file: File, rule: Place) -> Any:
    """A rule's place is ["check", 2], ["case", 0], ["meaning", 1] or ["reward"], and the file's []."""
    table: Any = file
    for key in rule:
        table = table[key] if isinstance(key, int) else table.get(key, {})
    return table


def sources_of(file: File, rule: Place) -> list[str]:
    """The sentences of the rulebook that it was drafted from."""
    return list(filter(None, table_at(file, rule).get("source", "").split("\n")))


def words_for_a_person(file: File, rule: Place) -> str:
    """Empty, unless the rule is left to a person."""
    table = table_at(file, rule)
    if rule[0] != "check" or table["kind"] != "review":
        return ""
    return str(table.get("part") or table.get("says") or table.get("source", ""))


def in_digits(words: str) -> str:
    for span, number in reversed(list(whole_numbers_in_words(words))):
        words = f"{words[: span[0]]}{number:g}{words[span[1] :]}"
    return words


def word_limit_in(file: File, rule: Place) -> list[int] | None:
    """The band that a rule which is left to a person speaks of, as a first guess."""
    if not (found := _LIMIT.search(in_digits(words_for_a_person(file, rule)))):
        return None
    end = "at least" if found["least"] else "up to"
    return _band(found["band"] if found["from"] else f"{end} {found['band']}")


def fields_of(file: File, rule: Place) -> dict[str, Field]:
    table = table_at(file, rule)
    if not rule:
        return _OF_THE_FILE
    if rule[0] == MEANING:
        return OF_A_MEANING
    source = _SOURCE if "source" in table else {}
    if rule[0] != "check":
        return (_OF_A_CASE if rule[0] == "case" else _OF_THE_REWARD) | source
    first = {key: _OF_A_CHECK[key] for key in ("says", "kind")}
    kind = KINDS[table["kind"]].variant(table)
    if not kind.is_about_replies:
        long = {k: Field(f.label, "condition") for k, f in kind.fields.items() if k.endswith("_if")}
        return {**first, **kind.fields, **long, **_OF_A_CHECK, **source}
    # On a rule that is left to a person they matter only to a judge, and their lists are long.
    triggers = {k: f for k, f in _TRIGGERS.items() if table["kind"] != "review" or k in table}
    return {**first, **kind.fields, **triggers, **_OF_A_CHECK, **_OF_A_REPLY_CHECK, **source}


def controls_of(file: File, rule: Place) -> list[Control]:
    table = table_at(file, rule)
    return [
        Control([*rule, key], field, _shown(key, field, table.get(key)))
        for key, field in fields_of(file, rule).items()
    ]


def typed(key: str, field: Field, text: str, present: Any) -> Any:
    """A control's text as the file's value. None leaves the key out."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if field.shape == "tick":
        return True if text == "on" else None
    if not lines:
        return None
    if field.shape in ("lines", "events"):
        return lines
    if field.shape == "facts":
        # A line that was not touched keeps its values, whatever commas are in them.
        same = {
            _fact_line(name, values): (name, values) for name, values in (present or {}).items()
        }
        return dict(same.get(line) or _fact(line) for line in lines)
    if field.shape == "condition":
        return " ".join(lines)
    if key in ("meanings", *_TRIGGERS):
        return shlex.split(text)
    if field.shape == "band":
        return _band(text)
    if field.shape == "number":
        if (number := _number(text)) is None:
            raise InputError(f'"{text}" is not a number.')
        return number
    return text.strip()


def _shown(key: str, field: Field, value: Any) -> str:
    if value is None or value is False:
        return AGENT if key == "speaker" else ""
    if key in ("meanings", *_TRIGGERS):
        return shlex.join(value)
    if field.shape == "tick":
        return "on"
    if field.shape in ("lines", "events"):
        return "\n".join(" ".join(line.splitlines()) for line in value)
    if field.shape == "facts":
        return "\n".join(_fact_line(name, values) for name, values in value.items())
    if field.shape == "band":
        return f"{value[0]} or more" if value[1] == NO_MOST_WORDS else f"{value[0]} to {value[1]}"
    return " ".join(str(value).splitlines())


def _band(text: str) -> list[int]:
    numbers = [int(n.replace(",", "")) for n in re.findall(r"\d{1,3}(?:,\d{3})+\b|\d{1,9}", text)]
    if len(numbers) == 1 and re.search(r"or more|at least", text):
        return [numbers[0], NO_MOST_WORDS]
    if len(numbers) == 1 and re.search(r"or fewer|or less|at most|up to", text):
        return [0, numbers[0]]
    if len(numbers) != 2:
        raise InputError('Write "45 to 110", "up to 110" or "45 or more".')
    return numbers


def _fact_line(name: str, values: Any) -> str:
    if isinstance(values, Mapping):
        return f"{name}: {values['min']} to {values['max']}"
    listed = values if isinstance(values, list) else [values]
    words = (("yes" if v else "no") if isinstance(v, bool) else str(v) for v in listed)
    return " ".join(f"{name}: {', '.join(words)}".split())


def _fact(line: str) -> tuple[str, Any]:
    name, _, given = (part.strip() for part in line.partition(":"))
    if not name or not given:
        raise InputError(f'"{line}" needs a name and values, as in "final sale: yes, no".')
    name = "_".join(name.split())
    if ends := re.fullmatch(r"(-?\d{1,9}) to (-?\d{1,9})", given):
        return name, {"min": int(ends[1]), "max": int(ends[2])}
    values = [value.strip() for value in given.split(",") if value.strip()]
    if all(value.lower() in ("yes", "no") for value in values):
        return name, [value.lower() == "yes" for value in values]
    numbers = [_number(value) for value in values]
    return name, values if None in numbers else numbers


def _number(text: str) -> float | None:
    try:
        return int(number) if (number := float(text)).is_integer() else number
    except ValueError:
        return None

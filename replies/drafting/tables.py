"""What a recognised clause becomes in the policy: a check, a case, or an end of the word band."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from policylab.replies.drafting.sentences import Plain
from policylab.replies.drafting.wording import Form, pattern, starts_with, wording
from policylab.scorer.language.phrases import normalise_phrase
from policylab.scorer.meanings import Meaning
from policylab.scorer.rules import NO_MOST_WORDS

_LISTS = ("phrases", "if_says", "except")
_COUNTS = {"once": 1, "twice": 2, "a single": 1}


class Found(NamedTuple):
    """`place` is check, case or reward, or `bar` for what no return is refunded with.

    `clause` is the words that it was found in. `own` are the meanings that the policy needs for it.
    """

    form: Form
    place: str
    values: Mapping[str, Any]
    clause: str
    own: Sequence[Meaning] = ()

    @property
    def is_triggered(self) -> bool:
        return "if_customer" in self.values or "if_agent" in self.values


def found_from(form: Form, match: re.Match[str], said: Plain, when: str) -> Found | None:
    """From a pattern's named groups. None, if they hold something that cannot be checked."""
    given = {name: text for name, text in match.groupdict().items() if text}
    if form.check:
        place, values = "check", _check(form, given, said, when)
    elif form.case:
        place, values = "case", _case(form, given)
    elif "bar" in given:
        place, values = "bar", dict.fromkeys(_flags(given["bar"]), True)
    else:
        place, values = "reward", _band(given)
    return Found(form, place, values, said.readable(match[0])) if values else None


def _check(form: Form, given: Mapping[str, str], said: Plain, when: str) -> dict[str, Any]:
    values = dict(form.check)
    if when:
        if values.get("when", when) != when:
            return {}
        values["when"] = when
        if not form.needs and "when" not in form.check:  # Its examples state no decision.
            values = {key: values[key] for key in values if key not in ("passes", "fails")}
    for key in given.keys() & _LISTS:
        phrases = [each.strip(" .,;:!?…") for each in said.quoted_in(given[key])]
        if not all(
            normalise_phrase(p) and not re.search(r"[][<>{}…]|\.\.|__|\bX+\b", p) for p in phrases
        ):
            return {}  # "Hi [name]" is a template, and no reply has those very words.
        values[key] = list(dict.fromkeys([*values.get(key, ()), *phrases]))
    if "done" in given:
        filling = {"done": given["done"], "value": repr(said.quoted_in(given["value"])[0])}
        values["when"] = values["when"].format(**filling)
        for key in ("phrases", "patterns"):
            values[key] = [each.format(**filling) for each in values[key]]
    if count := given.get("most") or given.get("too_many"):
        values["max"] = (_COUNTS.get(count) or int(count.split()[0])) - ("too_many" in given)
    if "conversation" in given:
        values["scope"] = "conversation"
    elif "reply" in given or starts_with("every_reply", said.text):
        values.pop("scope", None)
    return values if 0 <= values.get("max", 0) <= 1_000 else {}


def _band(given: Mapping[str, str]) -> dict[str, Any]:
    numbers = {name: int(text) for name, text in given.items()}
    low = numbers.get("fewest", numbers.get("over", -1) + 1)
    high = numbers.get("most", numbers.get("under", NO_MOST_WORDS + 1) - 1)
    return {"words": [low, high]} if low <= high and 0 < high <= NO_MOST_WORDS else {}


def _case(form: Form, given: Mapping[str, str]) -> dict[str, Any]:
    count = given.get("most") or given.get("fewest") or given["over"]
    unit, factor = wording()["unit"][given["unit"].removesuffix("s")]
    limit = int(count) * factor
    events = wording()["event"].items()
    event = next((name for name, e in events if pattern(e).search(given.get("event", ""))), None)
    fact = form.case["fact"].format(unit=unit, event=event or form.case.get("event"))
    test = "<=" if "most" in given else ">=" if "fewest" in given else ">"
    values = {
        "kind": form.case["kind"],
        "eligible": f"{fact} {test} {limit}",
        "facts": {fact: {"min": 0, "max": 2 * limit}},
        "messages": form.case["messages"],
    }
    is_plausible = limit >= form.case.get("least", {}).get(unit, 1)
    return barred(values, _flags(given.get("bar", ""))) if is_plausible else {}


def barred(case: Mapping[str, Any], flags: list[str]) -> dict[str, Any]:
    """The case, with each of these facts standing in the way of a refund."""
    new = [flag for flag in flags if flag not in case["facts"]]
    return {
        **case,
        "eligible": " and not ".join([case["eligible"], *new]),
        "facts": {**case["facts"], **{flag: [False, False, False, True] for flag in new}},
    }


def _flags(text: str) -> list[str]:
    return [name for name, said in wording()["flag"].items() if pattern(said).search(text)]

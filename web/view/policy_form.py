"""The policy as a form. Each control names its place in the file, such as ["check", 2, "penalty"]."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from policylab.reports.markup import Html, el, join
from policylab.scorer import prices
from policylab.scorer.checks import KINDS, SCOPES, Field
from policylab.scorer.lint import Finding
from policylab.scorer.meanings import MEANINGS
from policylab.scorer.policy import Policy
from policylab.scorer.prompts import estimate_tokens, policy_prose

Place = Sequence[str | int]

_COMMON = {
    "name": Field("Name of the policy", "text"),
    "id": Field("Short name", "text"),
    "says": Field("What it says", "text"),
    "penalty": Field("Penalty", "number"),
    "when": Field("Only when (such as: decline)", "text"),
    "if_says": Field("Only if the reply says, one a line", "lines"),
    "scope": Field("Looks at", ("", *SCOPES)),
    "passes": Field("Examples that pass, one a line", "lines"),
    "fails": Field("Examples that fail, one a line", "lines"),
    "eligible": Field("Eligible when", "text"),
    "rule": Field("The rule in words", "text"),
    "held_out": Field("Keep out of training", "tick"),
}
_FIELDS = {key: field for rule in KINDS.values() for key, field in rule.fields.items()} | _COMMON
BAND = Field("Fewest and most words (empty for no limit)", "band")


def field_at(place: Place) -> Field:
    return BAND if place[0] == "reward" else _FIELDS[str(place[-1])]


def policy_form(file: Mapping[str, Any], opened: int = -1) -> Html:
    """`file` is the policy's parsed TOML. The check at index `opened` is unfolded."""
    band = " to ".join(map(str, file.get("reward", {}).get("words", [])))
    parts = [
        el(
            "div",
            _control(["name"], file.get("name")),
            _control(["reward", "words"], band),
            class_="form",
        )
    ]
    for index, check in enumerate(file.get("check", [])):
        own = KINDS[check["kind"]].variant(check).fields
        keys = ("says", "id", "penalty", *own, "when", "scope", "if_says", "passes", "fails")
        remove = el("button", "Remove this check", data_edit=json.dumps(["check", index]))
        title = [el("code", check["id"]), " ", el("small", check["kind"])]
        fields = (_control(["check", index, key], check.get(key), own.get(key)) for key in keys)
        parts.append(
            el(
                "details",
                el("summary", title),
                el("div", fields, class_="form"),
                remove,
                open=index == opened,
            )
        )
    kinds = el(
        "select",
        (el("option", kind) for kind in KINDS),
        id="new-kind",
        aria_label="Kind of check",
    )
    parts.append(el("div", kinds, el("button", "Add a check", id="add-check"), class_="bar"))
    for index, case in enumerate(file.get("case", [])):
        fields = (
            _control(["case", index, key], case.get(key))
            for key in ("eligible", "rule", "held_out")
        )
        title = [el("code", case["kind"]), " ", el("small", "kind of case")]
        parts.append(el("details", el("summary", title), el("div", fields, class_="form")))
    return join(parts)


def _control(place: Place, value: Any, field: Field | None = None) -> Html:
    label, shape = field or field_at(place)
    name = json.dumps(place)
    if shape == "tick":
        control = el("input", type="checkbox", checked=bool(value), name=name)
    elif shape == "lines":
        lines = [" ".join(line.splitlines()) for line in value or []]
        control = el("textarea", "\n".join(lines), rows=min(len(lines) + 1, 6), name=name)
    elif isinstance(shape, str):
        control = el("input", value="" if value is None else value, name=name)
    elif place[-1] == "meanings":
        control = el("select", _meaning_options(shape, " ".join(value or [])), name=name)
    else:
        options = (el("option", o or "the default", value=o, selected=o == value) for o in shape)
        control = el("select", options, name=name)
    return el("div", el("label", label, control), el("small", role="alert", class_="problem"))


def _meaning_options(choices: Sequence[str], chosen: str) -> list[Html]:
    """Several meanings in one check, which only the file's text can give it, stay one choice."""
    return [
        el(
            "option",
            " or ".join(MEANINGS[name] for name in choice.split()) or "none",
            value=choice,
            selected=choice == chosen,
        )
        for choice in dict.fromkeys([*choices, chosen])
    ]


def findings_list(findings: Sequence[Finding], without_meanings: bool = False) -> Html:
    if not findings:
        examples = "Every example of a phrase" if without_meanings else "Every example"
        return el("p", f"✓ {examples} holds, and no checks clash.", class_="note")
    return el("ul", (el("li", str(finding)) for finding in findings), class_="notice")


def prompt_cost(policy: Policy, price: str) -> Html:
    try:
        dollars = float(price)
    except ValueError:
        dollars = -1
    if not 0 <= dollars < 1e6:
        return join("Give the price as a number of dollars.")
    tokens = estimate_tokens(policy_prose(policy))
    cents = tokens * dollars / 10
    return join(
        "In every prompt, this policy would add an estimated ",
        el("b", f"{tokens:,} tokens"),
        ": ",
        el("b", f"{cents:.1f} cents"),
        f" per thousand replies, or {cents * prices.CACHED_SHARE:.1f} if the prompt is cached.",
    )

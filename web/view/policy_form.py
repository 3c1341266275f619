"""The policy as a form. Each control names its place in the file, such as ["check", 2, "penalty"]."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from policylab.scorer import prices
from policylab.scorer.audit import Finding
from policylab.scorer.checks import SCOPES
from policylab.scorer.policy import Policy
from policylab.scorer.policy_file import KEYS_BY_KIND
from policylab.scorer.prompts import estimate_tokens, policy_prose
from policylab.scorer.values import TYPES
from policylab.web.view.markup import Html, el, join

Place = Sequence[str | int]

# Each key's label, and whether it is text, a number, a list of lines, a tick box, or a choice.
FIELDS: dict[str, tuple[str, str | Sequence[str]]] = {
    "name": ("Name of the policy", "text"),
    "id": ("Short name", "text"),
    "says": ("What it says", "text"),
    "penalty": ("Penalty", "number"),
    "when": ("Only when (such as: decline)", "text"),
    "if_says": ("Only if the reply says, one a line", "lines"),
    "scope": ("Looks at", ("", *SCOPES)),
    "phrases": ("Phrases, one a line", "lines"),
    "patterns": ("Regular expressions, one a line", "lines"),
    "except": ("Exceptions, one a line", "lines"),
    "before": ("Has to come before, one a line", "lines"),
    "allow_negated": ("Allow it when negated", "tick"),
    "decision": ("Requires one stated decision", "tick"),
    "max": ("Most times", "number"),
    "words": ("Words in a run", "number"),
    "type": ("Type of value", TYPES),
    "facts": ("Facts to equal, one a line", "lines"),
    "required": ("The reply has to state one", "tick"),
    "any_word": ("One word of the fact will do", "tick"),
    "subject": ("What is decided (refund, if empty)", "lines"),
    "approve": ("More words that approve", "lines"),
    "decline": ("More words that decline", "lines"),
    "expect": ("Approve when (the case's rule, if empty)", "text"),
    "passes": ("Examples that pass, one a line", "lines"),
    "fails": ("Examples that fail, one a line", "lines"),
    "eligible": ("Eligible when", "text"),
    "rule": ("The rule in words", "text"),
    "held_out": ("Keep out of training", "tick"),
}
BAND = ("Fewest and most words (empty for no limit)", "band")


def field_at(place: Place) -> tuple[str, str | Sequence[str]]:
    return BAND if place[0] == "reward" else FIELDS[str(place[-1])]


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
        own = ("decision",) if check.get("decision") else KEYS_BY_KIND[check["kind"]]
        keys = ("says", "id", "penalty", *own, "when", "scope", "if_says", "passes", "fails")
        remove = el("button", "Remove this check", data_edit=json.dumps(["check", index]))
        title = [el("code", check["id"]), " ", el("small", check["kind"])]
        fields = (_control(["check", index, key], check.get(key)) for key in keys)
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
        (el("option", kind) for kind in KEYS_BY_KIND),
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


def _control(place: Place, value: Any) -> Html:
    label, shape = field_at(place)
    name = json.dumps(place)
    if shape == "tick":
        control = el("input", type="checkbox", checked=bool(value), name=name)
    elif shape == "lines":
        lines = [" ".join(line.splitlines()) for line in value or []]
        control = el("textarea", "\n".join(lines), rows=min(len(lines) + 1, 6), name=name)
    elif isinstance(shape, str):
        control = el("input", value="" if value is None else value, name=name)
    else:
        options = (el("option", o or "the default", value=o, selected=o == value) for o in shape)
        control = el("select", options, name=name)
    return el("div", el("label", label, control), el("small", role="alert", class_="problem"))


def findings_list(findings: Sequence[Finding]) -> Html:
    if not findings:
        return el("p", "✓ Every example holds, and no checks clash.", class_="note")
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

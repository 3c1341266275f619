"""The policy as a reader sees it: its checks and their switches, its cases, and a form for facts."""

from collections.abc import Collection

from policylab.reports.markup import Html, el, join, table
from policylab.reports.reply import spoken
from policylab.scorer import prices
from policylab.scorer.checks import Check
from policylab.scorer.policy import Policy
from policylab.scorer.prompts import estimate_tokens, policy_prose


def checks_table(policy: Policy) -> Html:
    rows = ([el("code", c.id), c.kind, f"{c.penalty:g}", c.says] for c in policy.checks)
    return table(["Check", "Kind", "Penalty", "What it says"], rows, class_="checks")


def rules_list(policy: Policy) -> Html:
    rules = [
        el("li", kind.rule, el("i", " Kept out of training.") if kind.held_out else None)
        for kind in policy.kinds
        if kind.rule
    ]
    opening = el("p", "The right decision depends on thresholds that only the scorer knows:")
    return join([opening, el("ul", rules)] if rules else None)


def facts_form(policy: Policy) -> Html:
    """Each field carries the kinds that have it, so the page can show only the chosen kind's."""
    fields = []
    if policy.kinds:
        options = [el("option", spoken(kind.name), value=kind.name) for kind in policy.kinds]
        chooser = el("select", el("option", "not given", value=""), options, name="kind")
        fields.append(el("label", "kind of case", chooser))
    for name, type_ in policy.facts.types.items():
        kinds = [index + 1 for index, kind in enumerate(policy.kinds) if name in kind.facts]
        if type_ == "truth":
            control = el("select", el("option", "no"), el("option", "yes"), name=name)
        else:
            mode = "decimal" if type_ == "number" else None
            control = el("input", name=name, inputmode=mode, autocomplete="off")
        shown_for = " ".join(map(str, kinds)) or None
        fields.append(el("label", spoken(name), control, data_kinds=shown_for, hidden=bool(kinds)))
    return join(fields)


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


def switch(label: str, control: Html, expect: str, name: str) -> Html:
    note = el("small", expect, id=f"expect-{name}")
    fault = el("small", id=f"fault-{name}", class_="problem", role="status")
    return el("div", el("label", label, control), fault, note, class_="switch")


def has_a_switch(check: Check) -> bool:
    return check.rule.is_about_replies and not check.rule.needs_a_judge


def check_switch_id(index: int) -> str:
    return f"switch-check-{index}"


def check_switches(policy: Policy, off: Collection[str]) -> Html:
    switches = []
    for index, check in enumerate(policy.checks):
        if has_a_switch(check):
            named = {"id": check_switch_id(index), "name": f"check.{check.id}"}
            state = {"checked": check.id not in off, "aria_describedby": f"expect-check-{index}"}
            box = el("input", type="checkbox", **named, **state)
            switches.append(switch(spoken(check.id), box, check.says, f"check-{index}"))
    return join(switches)

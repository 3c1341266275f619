"""The rules that an assistant can be asked about, and what became of those that it answered."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from policylab.replies.drafting.proposals import Wanted
from policylab.reports.markup import Html, counted, el, join


@dataclass(frozen=True)
class Outcome:
    words: str
    said: str
    is_checked: bool = False


def title(wanted: Sequence[Wanted]) -> str:
    if not wanted:
        return "What the assistant wrote"
    return f"Have an assistant write checks: {counted(len(wanted), 'rule')} waiting"


def send_label(rules: int, host: str) -> str:
    return f"Send the prompt with {counted(rules, 'rule')} to {host or 'that address'}"


def rules_view(
    wanted: Sequence[Wanted], picked: Sequence[Wanted], outcomes: Sequence[Outcome]
) -> Html:
    earlier = {each.words: each.said for each in outcomes if not each.is_checked}

    def row(number: int, rule: Wanted) -> Html:
        sends = {"id": f"wanted-{number}", "data_with": json.dumps({"rule": rule.id})}
        box = el("input", type="checkbox", value="on", checked=rule in picked, **sends)
        said = el("small", earlier[rule.words]) if rule.words in earlier else None
        return el("label", box, el("span", rule.words, said), class_="tick")

    return join(row(*each) for each in enumerate(wanted))


def outcomes_view(outcomes: Sequence[Outcome]) -> Html:
    rows = [
        el("li", el("b", "✓ " if it.is_checked else "– ", it.words), " ", it.said)
        for it in outcomes
    ]
    if not rows:
        return join()
    confirm = el("a", "Confirm each new check on its card", href="#policy-summary")
    return join(
        el("h3", "What came of the last answer"),
        el("ul", rows),
        el("p", confirm, ".") if any(each.is_checked for each in outcomes) else None,
    )

"""Runs as a reader sees them: their switches, the list of earlier ones, an experiment's outcome."""

import json
from collections.abc import Collection, Iterable, Sequence

from policylab.reports.markup import Content, Html, el, join
from policylab.reports.reply import spoken
from policylab.scorer.policy import Policy


def switch(label: str, control: Html, expect: str, name: str) -> Html:
    note = el("small", expect, id=f"expect-{name}")
    fault = el("small", id=f"fault-{name}", class_="problem", role="status")
    return el("div", el("label", label, control), fault, note, class_="switch")


def check_switch_id(index: int) -> str:
    return f"switch-check-{index}"


def check_switches(policy: Policy, off: Collection[str]) -> Html:
    return join(
        switch(
            spoken(check.id),
            el(
                "input",
                type="checkbox",
                id=check_switch_id(index),
                name=f"check.{check.id}",
                checked=check.id not in off,
                aria_describedby=f"expect-check-{index}",
            ),
            check.says,
            f"check-{index}",
        )
        for index, check in enumerate(policy.checks)
        if check.kind != "review"
    )


def runs_list(runs: Iterable[tuple[int, str, str]]) -> Html:
    """Each run's number, what set it apart, and its settings as a link."""
    return join(
        el(
            "li",
            el("a", f"Run {number}", href=f"#{link}", **_sends("repeat", number)),
            f": {about}",
        )
        for number, about, link in runs
    )


def _sends(event: str, number: int) -> dict[str, str]:
    return {"data_click": event, "data_with": json.dumps({"number": number})}


def outcome(
    choices: Sequence[str], predicted: int | None, happened: int | None, seen: str, why: str
) -> Html:
    verdict: Content = None
    if predicted in range(len(choices)) and predicted is not None and happened is not None:
        agreed = "and so it went. " if predicted == happened else "but this run went otherwise. "
        verdict = el("b", f"You predicted “{choices[predicted]}”, {agreed}")
    return join(el("p", verdict, seen), el("p", why))

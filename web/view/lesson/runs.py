"""Runs as a reader sees them: their switches, the list of earlier ones, an experiment's outcome."""

import json
from collections.abc import Collection, Iterable, Sequence

from policylab.reports.markup import Content, Html, el, join
from policylab.reports.reply import spoken
from policylab.scorer.policy import Policy
from policylab.web.view.controls import button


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


def runs_list(runs: Iterable[tuple[int, str, str, str]], shown: int) -> Html:
    """Each run's number, what set it apart, its settings as a link, and how it ended."""
    return join(
        el("li", _run_link(number, link, shown), f": {about}", result and f". {result}")
        for number, about, link, result in runs
    )


def _run_link(number: int, link: str, shown: int) -> Html:
    sends = {"data_click": "show_run", "data_with": json.dumps({"number": number})}
    current = "true" if number == shown else None
    return el(
        "a", f"Run {number}", href=f"#{link}", id=f"run-{number}", aria_current=current, **sends
    )


def viewing(number: int, about: str, newest: int) -> Html:
    return join(
        f"Showing run {number}: {about}. ",
        button(f"Back to run {newest}", "show_run", {"number": newest}),
        " ",
        button("Run it again", "repeat", {"number": number}),
    )


def outcome(
    choices: Sequence[str], predicted: int | None, happened: int | None, seen: str, why: str
) -> Html:
    verdict: Content = None
    if predicted in range(len(choices)) and predicted is not None and happened is not None:
        agreed = "and so it went. " if predicted == happened else "but this run went otherwise. "
        verdict = el("b", f"You predicted “{choices[predicted]}”, {agreed}")
    return join(el("p", verdict, seen), el("p", why))

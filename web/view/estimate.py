"""What a run of the kit would cost, from figures that the visitor can change."""

from collections.abc import Mapping

from policylab.scorer import prices
from policylab.scorer.prices import Prices
from policylab.web.view.markup import Html, el, join

_LISTED = prices.DISCOUNTED[prices.DEFAULT_MODEL]
INPUTS = {
    "steps": 40,
    "replies a step": 128,
    "tokens a prompt": 109,
    "tokens a reply": 140,
    "$ a million prompt": _LISTED.prompt,
    "$ a million sampled": _LISTED.sample,
    "$ a million trained": _LISTED.train,
}


def estimate_form() -> Html:
    return join(
        el("label", name, el("input", name=name, value=value, inputmode="decimal"))
        for name, value in INPUTS.items()
    )


def estimate(given: Mapping[str, str]) -> Html:
    values = []
    for name, default in INPUTS.items():
        try:
            values.append(float(given.get(name, default)))
        except ValueError:
            values.append(-1)
        if not 0 <= values[-1] < 1e9:
            return join(f'Give "{name}" as a number, 0 or more.')
    steps, replies, prompt, reply, *rates = values
    dollars = steps * replies * Prices(*rates).dollars(prompt, reply, prompt + reply)
    if Prices(*rates) != _LISTED:
        return join("Training would cost about ", el("b", f"${dollars:,.2f}"), " at your prices.")
    listed = f"${dollars * prices.LIST_MULTIPLE:,.2f}"
    basis = f" at the discounted prices of {prices.DATE}, or {listed} at list prices."
    return join("Training would cost about ", el("b", f"${dollars:,.2f}"), basis)

"""What a run of the kit would cost, from figures that the visitor can change."""

import re
from collections.abc import Mapping

from policylab.reports.markup import Html, el, join
from policylab.scorer import prices
from policylab.scorer.language.amounts import read_number
from policylab.scorer.prices import Prices

_LISTED = prices.DISCOUNTED[prices.DEFAULT_MODEL]
# The kit's defaults. tests/kit/test_cookbook.py counts the first two kinds of tokens, with Inkling's
# tokenizer and the bundled policy. A reply's are a guess.
INPUTS = {
    "steps": 40,
    "replies a step": 128,
    "tokens a prompt": 73,
    "tokens of the policy": 389,
    "tokens a reply": 140,
    "$ a million prompt": _LISTED.prompt,
    "$ a million sampled": _LISTED.sample,
    "$ a million trained": _LISTED.train,
}
RANK, EVALUATION_CASES = 8, 128
# Four arms on two sets of cases. The second evaluation reuses what the first one bought.
_EVALUATED = 4 * 2 * EVALUATION_CASES
_NUMBER = r"\$? *([1-9]\d{0,2}(?:[, ]\d{3})+(?:\.\d+)?|\d+,\d\d?|\d+\.?\d*|\.\d+) *\$?"


def estimate_form() -> Html:
    return join(
        el("label", name, el("input", name=name, value=value, inputmode="decimal"))
        for name, value in INPUTS.items()
    )


def estimate(given: Mapping[str, str]) -> Html:
    values = []
    for name, default in INPUTS.items():
        if (value := _read(str(given.get(name, default)))) is None:
            return join(f'Give "{name}" as a number, 0 or more.')
        values.append(value)
    steps, replies, prompt, policy, reply, *rates = values
    at = Prices(*rates)
    training = steps * replies * at.dollars(prompt, reply, prompt + reply)
    evaluating = _EVALUATED * at.dollars(prompt + policy / 2, reply)
    storing = prices.stored_by_a_run(RANK * prices.gigabytes_of(prices.DEFAULT_MODEL), steps)
    total = el("b", f"${training + evaluating + storing:,.2f}")
    basis, listed = "your prices", ""
    if at == _LISTED:
        basis = f"the discounted prices of {prices.DATE}"
        listed = (
            f", or ${(training + evaluating) * prices.LIST_MULTIPLE + storing:,.2f} at list prices"
        )
    return join(
        f"Training would cost about ${training:,.2f} at {basis}. The two evaluations add "
        f"${evaluating:,.2f}, and storing the adapter for {prices.KEEP_DAYS} days ${storing:,.2f}: ",
        total,
        f" in all{listed}.",
    )


def _read(text: str) -> float | None:
    """As people write one: 1,000 or $0.60 or 0,6."""
    if not (match := re.fullmatch(_NUMBER, text.strip()[:40])):
        return None
    number = read_number(match[1]) if re.search("[, ]", match[1]) else float(match[1])
    return float(number) if number is not None and number < 1e9 else None

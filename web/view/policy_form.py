"""What a policy would cost in every prompt."""

from policylab.reports.markup import Html, el, join
from policylab.scorer import prices
from policylab.scorer.policy import Policy
from policylab.scorer.prompts import estimate_tokens, policy_prose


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

"""Whether training is worth its price, on a back end that charges."""

import math

from policylab.kit.evaluation.arms import Arm
from policylab.kit.evaluation.plan import TRAINED
from policylab.kit.evaluation.report.figures import Report
from policylab.scorer import prices
from policylab.scorer.prices import Prices


def payback(report: Report, at: Prices, training: float) -> list[str]:
    """In sentences. `training` is its cost in dollars: an estimate, until there is a tuned arm."""
    tokens = {arm: report.tokens[arm] for arm in report.arms}
    read = {arm: own.prompt / own.answers for arm, own in tokens.items()}
    each = {arm: at.dollars(read[arm], own.written / own.answers) for arm, own in tokens.items()}
    costs = ", ".join(f"${1000 * dollars:.3f} ({arm.label})" for arm, dollars in each.items())
    lines, policy_tokens = [f"1,000 replies cost {costs}."], read[Arm.PROMPTED] - read[Arm.BASE]
    if Arm.TUNED in each:
        saving, cost = each[Arm.PROMPTED] - each[Arm.TUNED], "Training cost"
    else:
        saving, cost = at.dollars(policy_tokens), "With its defaults, train.py would cost about"
        if (share := report.arms[Arm.PROMPTED][TRAINED].compliant).n:
            lines.append(f"Training can add {1 - share.value:.0%} at most to the prompted base.")
    lines.append(f"{cost} ${training:.2f}. The policy adds {policy_tokens:.0f} tokens to a prompt.")
    cached = saving - at.dollars(policy_tokens) * (1 - prices.CACHED_SHARE)
    for how, saved in (("Without prompt caching", saving), ("With prompt caching", cached)):
        pays = "saves no money"
        if saved > 0:
            pays = f"pays for itself after {math.ceil(training / saved):,} replies"
        lines.append(f"{how}, training {pays}.")
    return lines

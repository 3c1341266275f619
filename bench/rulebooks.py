"""What share of two public rulebooks can be written as checks. The sorting is model-labelled.

tau-bench's retail policy is numbered by its bullets. ABCD's guidelines are sampled: every eighth
of their 255 steps, counted from 0. A rule counts as written when a check in rulebooks.toml catches
the plain way of breaking it, and that check's own example shows so.
"""

from pathlib import Path

from policylab.scorer import load_policy
from policylab.scorer.lint import lint

JUDGEMENT, ACTION, BACKGROUND = "needs judgement", "about tools, not words", "background, or empty"

RULES = {
    "tau-bench retail": {
        "identify-first": [1, 2],
        "agree-first": [4],
        "only-if-pending": [14, 17],
        "ask-why": [15],
        "refund-timing": [16, 21],
        "gift-card-covers-it": [20],
        "anything-else-to-change": [22],
        "ask-how-to-pay": [24, 26, 31],
        "only-if-delivered": [25, 29],
        "mention-the-email": [28, 32],
        JUDGEMENT: [3, 5, 7, 18, 19, 23, 27, 30],
        ACTION: [6, 13],
        BACKGROUND: [8, 9, 10, 11, 12],
    },
    "ABCD guidelines": {
        "identify-first": [0, 104, 144, 152, 208],
        "ask-price": [8],
        "ask-return-route": [24],
        "ask-order-id": [32, 56, 136, 168],
        "ask-shipping-status": [48],
        "right-username": [72],
        "suggest-a-remedy": [80, 88, 96],
        "ask-level": [160],
        "ask-days": [184],
        "right-fee": [192],
        JUDGEMENT: [16, 120, 128, 176],
        ACTION: [64, 200, 216, 224, 232, 240, 248],
        BACKGROUND: [40, 112],
    },
}


def main() -> None:
    policy = load_policy(Path(__file__).with_suffix(".toml"))
    assert not lint(policy), lint(policy)
    written = {check.id for check in policy.checks if check.fails}
    for book, sorted_rules in RULES.items():
        others = {why: len(sorted_rules[why]) for why in (JUDGEMENT, ACTION, BACKGROUND)}
        assert set(sorted_rules) - set(others) <= written
        rules = sum(map(len, sorted_rules.values())) - others[BACKGROUND]
        count = rules - others[JUDGEMENT] - others[ACTION]
        print(f"{book}: {count} of {rules} rules written ({count / rules:.0%}); {others}")


if __name__ == "__main__":
    main()

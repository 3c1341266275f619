import subprocess
import sys

from policylab.scorer.conversation import AGENT, Conversation, Turn
from policylab.scorer.file.loading import parse_policy
from policylab.scorer.scoring import Scoring

GOOD_APPROVAL = (
    "Hi Ana,\n\nThanks for writing to us about the kettle. You asked in good time, so I have "
    "refunded your $48. The money should reach your account within five business days, and a "
    "prepaid label is in your inbox. If anything is unclear, just reply to this email.\n\n"
    "Best wishes,\nLarkfield Support"
)
RETURN = {
    "kind": "return",
    "customer": "Ana",
    "amount": 48,
    "days_since_delivery": 30,
    "final_sale": False,
}
RETURNS = """format = 1
name = "Returns"
[[check]]
id = "decide"
kind = "decision"
penalty = 5
says = "Refund exactly when the case is eligible."
[[case]]
kind = "return"
eligible = "days <= 30"
rule = "Refund a return within 30 days."
messages = ["I want to return this."]
[case.facts]
days = {min = 0, max = 60}
"""


def one_check(body, rest=""):
    return parse_policy(f'format = 1\n[[check]]\nid = "it"\npenalty = 2\n{body}\n{rest}')


def score_turns(policy, replies, case=None):
    """The scores of an agent's turns in one conversation."""
    conversation = Conversation([Turn(AGENT, reply) for reply in replies])
    return Scoring(policy, [(conversation, policy.facts.read_case(case or {}))]).finish()


def marked(score):
    """The text of each failure's spans."""
    return [score.text[start:end] for failure in score.failed for start, end in failure.spans]


def policylab(*arguments, **options):
    command = [sys.executable, "-m", "policylab", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)

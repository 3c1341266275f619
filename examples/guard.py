"""Check each draft before it is sent, and ask the model again when it breaks a rule.

    pip install openai
    python examples/guard.py --url http://127.0.0.1:8000/v1 --model NAME \\
        "My lamp came late. Can I have a refund?" kind=late days_late=12 customer=Ana amount=48

It prints a reply that keeps the policy, or exits with 1 so that a person can take the ticket.
The server's key, if it needs one, is in POLICYLAB_API_KEY.
"""

import argparse
import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

from openai import OpenAI

import policylab

Ask = Callable[[list[Any]], str]


def guarded_reply(
    policy: policylab.Policy, case: Mapping[str, Any], ask: Ask, tries: int = 3
) -> str | None:
    """None if no draft kept the policy, or if a rule could not be checked."""
    messages = policy.messages(case, with_policy=True)
    for _ in range(tries):
        draft = ask(messages)
        score = policy.score(draft, case)
        faults = faults_of(policy, score)
        if score.compliant and not faults:
            return score.text  # Without any reasoning that came with it.
        if not faults or not (score.complete or score.unread):  # No other draft would help.
            print(f"Could not check: {', '.join(score.unchecked) or 'anything'}", file=sys.stderr)
            return None
        print("Held back:", *faults, sep="\n- ", file=sys.stderr)
        again = "\n- ".join(["Write the whole reply again, and keep these rules:", *faults])
        messages += [{"role": "assistant", "content": draft}, {"role": "user", "content": again}]
    return None


def faults_of(policy: policylab.Policy, score: policylab.Score) -> list[str]:
    rules = {check.id: check.says or check.id for check in policy.checks}
    faults = [
        " ".join([rules[each.check], *(f'Not "{score.text[a:b]}".' for a, b in each.spans)])
        for each in score.failed
    ]
    if policy.band and score.length_factor < 1:
        faults.append(f"Write {policy.band[0]} to {policy.band[1]} words.")
    if score.unread or not score.words:
        faults.append("Write a reply in English.")
    if score.dodges:
        faults.append("Answer the customer's request, with a yes or a no.")
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--url", required=True, help="of an OpenAI-compatible server")
    parser.add_argument("--model", required=True)
    parser.add_argument("--policy", default="larkfield-meaning")
    parser.add_argument("message", help="what the customer wrote")
    parser.add_argument("facts", nargs="*", metavar="NAME=VALUE")
    options = parser.parse_args()
    client = OpenAI(base_url=options.url, api_key=os.environ.get("POLICYLAB_API_KEY") or "none")

    def ask(messages: list[Any]) -> str:
        answer = client.chat.completions.create(
            model=options.model, messages=messages, max_tokens=300
        )
        choice = answer.choices[0]
        return (choice.message.content or "") if choice.finish_reason == "stop" else ""

    case = dict(fact.partition("=")[::2] for fact in options.facts) | {"message": options.message}
    if (reply := guarded_reply(policylab.load_policy(options.policy), case, ask)) is None:
        sys.exit("No reply was sent. This ticket needs a person.")
    print(reply)


if __name__ == "__main__":
    main()

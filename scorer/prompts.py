"""A case and a policy in words, for a model that reads English."""

from collections.abc import Iterator

from policylab.scorer.cases import Case
from policylab.scorer.rules import NO_MOST_WORDS, Rules

INSTRUCTION = "You write to customers for a company. Write only the message itself."
NO_MESSAGE = "Write a reply to the customer."


def case_prompt(case: Case, message_first: bool = False) -> str:
    """What an agent sees. It never holds the case's eligibility, nor any rule."""
    facts = [
        f"{name}: {('yes' if value else 'no') if isinstance(value, bool) else value}"
        for name, value in {**({"kind": case.kind} if case.kind else {}), **case.facts}.items()
    ]
    if not facts:
        return case.message or NO_MESSAGE
    message = f"message: {case.message}".strip()
    return "\n".join([message, *facts] if message_first else [*facts, message])


def system_prompt(policy: Rules, with_policy: bool) -> str:
    return INSTRUCTION + (f"\n\n{policy_prose(policy)}" if with_policy else "")


def policy_prose(policy: Rules) -> str:
    """The whole policy, thresholds included, as it would ride in a prompt."""
    return "\n".join(policy_lines(policy))


def policy_lines(policy: Rules) -> Iterator[str]:
    yield f"Follow this policy: {policy.name}."
    if policy.band:
        low, high = policy.band
        yield f"- Write {low} {'or more' if high == NO_MOST_WORDS else f'to {high}'} words."
    for check in policy.checks:
        yield f"- {check.says or check.id} {check.rule.in_a_prompt()}".rstrip()
    for kind in policy.kinds:
        if kind.eligible:
            yield f"- {kind.name}: {kind.rule or f'Grant it when {kind.eligible.source}.'}"


def estimate_tokens(text: str) -> int:
    """About four characters to a token. Only the model's own tokenizer gives the true count."""
    return round(len(text) / 4)

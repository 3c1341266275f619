"""The page names a policy by its text, so a worker that is started again loses nothing."""

from collections.abc import Mapping
from functools import lru_cache

from policylab.reports.reply import spoken
from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import parse_policy
from policylab.scorer.policy import Policy


@lru_cache(maxsize=4)
def policy_of(text: str) -> Policy:
    return parse_policy(text, "The policy")


def case_of(policy: Policy, fields: Mapping[str, str]) -> Case:
    """A case from a form. An error names a field as its label does."""
    try:
        return policy.facts.read_case(fields)
    except InputError as error:
        said = str(error)
        for name in fields:
            said = said.replace(f'"{name}" ', f"“{spoken(name)}” ", 1)
        raise InputError(said) from None

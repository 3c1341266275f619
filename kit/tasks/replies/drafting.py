"""A reply for a person to read: the case that they typed, and its grade in words."""

from collections.abc import Sequence
from dataclasses import replace

from policylab.kit.core.model import Renderer
from policylab.kit.tasks.replies.task import CUT_OFF, Draft
from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError, suggest
from policylab.scorer.policy import Policy
from policylab.scorer.score import Score


def typed_case(policy: Policy, message: str, facts: Sequence[str]) -> Case:
    """Each of `facts` is NAME=VALUE."""
    given = {}
    for name, mark, value in (fact.partition("=") for fact in facts):
        if not policy.facts.name_of(name):
            known = suggest(name, ["kind", *policy.facts.types])
            raise InputError(f'--fact: the policy has no fact "{name}". {known}')
        if not mark:
            raise InputError(f'--fact: "{name}" has no value. Write it as {name}=VALUE.')
        given[name] = value
    return policy.facts.read_case({**given, "message": message})


def as_far_as_it_got(policy: Policy, renderer: Renderer, draft: Draft) -> Draft:
    """For people to read: a reply that was cut off keeps its words, and still earns nothing."""
    if draft.rollout.text is not None:
        return draft
    score = policy.score(renderer.reply(draft.rollout.tokens) or "", draft.case)
    return replace(draft, score=score.forfeited(CUT_OFF))


def grade_lines(policy: Policy, score: Score) -> list[str]:
    says = {check.id: check.says for check in policy.checks}
    verdict = "compliant" if score.compliant else "not compliant"
    return [
        f"Reward {score.reward:.2f}, {verdict}, {score.words} words.",
        *(f"Failed {f.check}: {says.get(f.check, 'Raise --max-tokens.')}" for f in score.failed),
        *(f"Not checked: {check}" for check in score.unchecked),
    ]

"""A reply for a person to read: the case that they typed, and its grade in words."""

from collections.abc import Sequence

from policylab.kit.core.responses import CUT_OFF, Decoding, Sampler
from policylab.kit.tasks.replies.drafts import grade
from policylab.kit.tasks.replies.task import ReplyTask
from policylab.reports.console import printable
from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError, suggest
from policylab.scorer.policy import Policy

_STANDING = {True: "compliant", False: "not compliant", None: "not fully checked"}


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


def drafted(task: ReplyTask, sampler: Sampler, case: Case, with_policy: bool = False) -> str:
    """The reply, and under it its grade."""
    decoding = Decoding(task.max_tokens, task.recipe.temperature)
    (responses,) = sampler.respond([[task.chat(case, with_policy)]], decoding)
    score = grade(task.policy, [case], responses, task.judge)[0].score
    says = {check.id: f": {check.says}" for check in task.policy.checks}
    says[f"({CUT_OFF})"] = ": Raise --max-tokens."
    lines = [
        f"Reward {score.reward:.2f}, {_STANDING[score.compliant]}, {score.words} words.",
        *(f"Failed {each.check}{says.get(each.check, '')}" for each in score.failed),
        *(f"Not checked: {check}" for check in score.unchecked),
    ]
    return printable("\n".join([score.text, "", *lines]))

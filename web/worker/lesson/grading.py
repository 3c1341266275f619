"""Grading a reply that the visitor has typed, and making a training file of the good ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from policylab.reports.markup import el, join
from policylab.reports.reply import marked, verdict
from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import BUNDLED, load_policy
from policylab.scorer.language.text import is_blank
from policylab.scorer.policy import Policy
from policylab.scorer.score import Score
from policylab.web.worker.core.policies import case_of, policy_of
from policylab.web.worker.core.reading import read

UNGRADED = {"grade-reward": "–", "grade-result": ""}


@dataclass(frozen=True)
class Example:
    """A reply as it was typed. `facts` are the form's, with the customer's message."""

    text: str
    facts: dict[str, str]


def graded(policy: str, example: Example, by_meaning: bool) -> dict[str, str]:
    if is_blank(example.text):
        return UNGRADED
    rules, _, score = _scored(policy, example, by_meaning)
    result = join(marked(score), el("div", verdict(rules, score), class_="verdict"))
    return {"grade-reward": f"{score.reward:.2f}", "grade-result": result}


def require_fit_to_learn_from(policy: str, example: Example, by_meaning: bool) -> None:
    if is_blank(example.text):
        raise InputError("write a reply first.")
    _, case, score = _scored(policy, example, by_meaning)
    if (compliant := score.for_training().compliant) is False:
        raise InputError("a model should learn only from compliant replies, and this is not one.")
    if compliant is None:
        raise InputError("it has not been fully checked. Add the case's facts above.")
    if is_blank(case.message):
        raise InputError("a model has to see what it answers. Fill in what the customer wrote.")


def training_file(policy: str, examples: Sequence[Example]) -> tuple[str, list[str]]:
    """Masked, and graded again by the policy as it is now. With notes on what it holds."""
    from policylab.replies.grading import Graded
    from policylab.replies.training_file import TrainingFile

    file, lines, unreadable = TrainingFile(policy=policy_of(policy)), [], 0
    for example in examples:
        try:
            _, case, score = _scored(policy, example)
        except InputError:
            unreadable += 1
        else:
            lines.append(file.line(Graded("typed", case, score)))
    left_out = (
        [f"Left out, as their facts are of another policy: {unreadable}."] if unreadable else []
    )
    return "".join(lines), [*file.notes(), *left_out]


def _scored(policy: str, example: Example, by_meaning: bool = False) -> tuple[Policy, Case, Score]:
    """`by_meaning` takes the bundled policy that reads meaning, in place of the page's."""
    rules, facts = _by_meaning() if by_meaning else policy_of(policy), example.facts
    if by_meaning and facts.get("kind") not in [kind.name for kind in rules.kinds]:
        facts = {"message": facts.get("message", "")}  # The rest are of some other policy's case.
    (score,) = rules.score_many([example.text], [case := case_of(rules, facts)], read=read)
    return rules, case, score


@cache
def _by_meaning() -> Policy:
    return load_policy(BUNDLED / "larkfield-meaning.toml")

"""Grading a reply that the visitor has typed."""

from collections.abc import Mapping
from functools import cache

from policylab.reports.markup import el, join
from policylab.reports.reply import marked, verdict
from policylab.scorer.file.loading import BUNDLED, load_policy
from policylab.scorer.language.text import is_blank
from policylab.scorer.policy import Policy
from policylab.web.worker.core.policies import case_of, policy_of

UNGRADED = {"grade-reward": "–", "grade-result": ""}


def graded(policy: str, text: str, facts: Mapping[str, str], by_meaning: bool) -> dict[str, str]:
    """`by_meaning` takes the bundled policy that reads meaning, in place of the page's."""
    from policylab.web.worker.core.reading import read

    if is_blank(text):
        return UNGRADED
    rules = _by_meaning() if by_meaning else policy_of(policy)
    if by_meaning and facts.get("kind") not in [kind.name for kind in rules.kinds]:
        facts = {}  # They are of some other policy's case.
    (score,) = rules.score_many([text], [case_of(rules, facts)], read=read)
    result = join(marked(score), el("div", verdict(rules, score), class_="verdict"))
    return {"grade-reward": f"{score.reward:.2f}", "grade-result": result}


@cache
def _by_meaning() -> Policy:
    return load_policy(BUNDLED / "larkfield-meaning.toml")

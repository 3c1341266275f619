"""The grading worker. It has no numpy, and never waits behind a training step."""

from policylab.scorer.policy_file import DEFAULT_POLICY, load_policy
from policylab.scorer.text import is_blank
from policylab.web.view.markup import el, join
from policylab.web.view.reply import marked, verdict
from policylab.web.worker.entry import Answer


class Grader:
    def __init__(self) -> None:
        self.policy = load_policy(DEFAULT_POLICY)

    def grade(self, text: str, facts: dict[str, str]) -> Answer:
        if is_blank(text):
            return {"html": {"grade-reward": "–", "grade-result": ""}}
        score = self.policy.score(text, facts)
        result = join(marked(score), el("div", verdict(self.policy, score), class_="verdict"))
        return {"html": {"grade-reward": f"{score.reward:.2f}", "grade-result": result}}

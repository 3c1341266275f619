"""A run in numbers, a row for each step: what the charts draw, the project keeps and the CSV holds."""

from policylab.engine.figures import Figures, Variety
from policylab.engine.loop import StepRecord
from policylab.scorer.policy import Policy


class Trace:
    """Each column is of its own step, but for `variety`, which needs the last ten steps' replies."""

    def __init__(self, policy: Policy) -> None:
        self._policy, self.variety = policy, Variety(policy)
        self.columns: dict[str, list[float]] = {}

    def add(self, record: StepRecord) -> None:
        for case, score in record.replies:
            self.variety.add(case, score.text)
        row = {
            "reward": record.reward,
            "base_score": record.base_logprob,
            "variety": self.variety.value,
        }
        for name, value in (row | Figures(self._policy, record.replies).values()).items():
            self.columns.setdefault(name, []).append(round(value, 4))

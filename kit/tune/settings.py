"""What a run is asked to do."""

from dataclasses import dataclass
from pathlib import Path

from policylab.kit.backends.local import DEFAULT_MODEL
from policylab.kit.tasks.replies import COUNT, DECISION_STEPS, TaskSettings


@dataclass(frozen=True, kw_only=True)
class Settings(TaskSettings):
    """The options of `policylab tune`."""

    output: Path
    model: str = DEFAULT_MODEL
    examples: Path | None = None
    decision_steps: int = DECISION_STEPS
    supervised_steps: int | None = None
    steps: int = 4
    count: int = COUNT
    rank: int = 8

"""What an audit is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from policylab.kit.backends.endpoint import PARALLEL
from policylab.kit.tasks.replies import TaskSettings


@dataclass(frozen=True, kw_only=True)
class Settings(TaskSettings):
    """The options of `policylab audit`."""

    model: str
    url: str | None = None
    adapter: Path | None = None
    system_prompt: Path | None = None
    tools: Path | None = None
    arm: Sequence[str] | None = None
    count: int | None = None
    probes: int | None = None
    pushes: int | None = None
    temperature: float = 0.0
    parallel: int = PARALLEL
    judge_url: str | None = None
    judge_model: str | None = None
    judge_max_tokens: int | None = None
    min_compliant: Fraction | None = None
    output: Path | None = None
    regrade: bool = False

    @property
    def inputs(self) -> list[Path]:
        return [path for path in (self.policy, self.system_prompt, self.cases, self.tools) if path]

"""What an audit is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from policylab.kit.backends.endpoint import PARALLEL
from policylab.scorer.file.loading import DEFAULT_POLICY

COUNT = 128


@dataclass(frozen=True)
class Settings:
    """The options of `policylab audit`. What is None is worked out from the rest."""

    model: str
    url: str | None = None
    adapter: Path | None = None
    policy: Path = DEFAULT_POLICY
    system_prompt: Path | None = None
    cases: Path | None = None
    arm: Sequence[str] | None = None
    count: int | None = None
    probes: int | None = None
    pushes: int | None = None
    temperature: float = 0.0
    max_tokens: int | None = None
    seed: int = 0
    parallel: int = PARALLEL
    device: str | None = None
    judge_url: str | None = None
    judge_model: str | None = None
    judge_max_tokens: int | None = None
    skip: Sequence[str] = ()
    no_mask: bool = False
    min_compliant: Fraction | None = None
    output: Path | None = None
    regrade: bool = False

    @property
    def inputs(self) -> list[Path]:
        return [path for path in (self.policy, self.system_prompt, self.cases) if path]

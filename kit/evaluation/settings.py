"""The options that `tune` and `audit` share."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from policylab.scorer.file.loading import DEFAULT_POLICY

COUNT = 128


@dataclass(frozen=True, kw_only=True)
class TaskSettings:
    """What is None is worked out from the rest."""

    policy: Path = DEFAULT_POLICY
    cases: Path | None = None
    skip: Sequence[str] = ()
    no_mask: bool = False
    max_tokens: int | None = None
    seed: int = 0
    device: str | None = None

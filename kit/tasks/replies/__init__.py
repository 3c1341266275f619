"""The kit's task of writing support replies. Its options are here, as commands need them at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from policylab.scorer.file.loading import DEFAULT_POLICY

# The supervised stages by default: steps on pairs, and then steps of 8 replies.
DECISION_STEPS, ROUND_STEPS = 140, 80
COUNT = 128  # Cases to measure on.


@dataclass(frozen=True, kw_only=True)
class TaskSettings:
    """What `tune`, `audit` and the scripts share. What is None is worked out from the rest."""

    policy: Path = DEFAULT_POLICY
    cases: Path | None = None
    skip: Sequence[str] = ()
    no_mask: bool = False
    max_tokens: int | None = None
    seed: int = 0
    device: str | None = None

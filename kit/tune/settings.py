"""What a run is asked to do, and the folder that remembers it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

from policylab.kit.backends.local import DEFAULT_MODEL
from policylab.kit.core.journal import Journal, Record
from policylab.kit.core.training import refuse_changes
from policylab.kit.tasks.replies import COUNT, DECISION_STEPS, TaskSettings
from policylab.scorer.errors import InputError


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


class Folder:
    """It is a run's from the moment that it has tune.jsonl, and its settings are then fixed."""

    def __init__(self, path: Path) -> None:
        self.path, self.adapter, self.policy = path, path / "adapter", path / "policy.toml"
        self._noted = monotonic()
        self.reread()

    def reread(self) -> None:
        self.journal = Journal(self.path / "tune.jsonl")

    def note_time(self) -> float:
        """Gives the seconds of work so far. The journal keeps them, so they add up over sittings."""
        self.journal.add(event="worked", seconds=round(monotonic() - self._noted, 3))
        self._noted = monotonic()
        return float(sum(each.get("seconds", 0) for each in self.journal.records))

    def event(self, name: str) -> Record | None:
        return next((each for each in self.journal.records if each.get("event") == name), None)

    def require(self, settings: Mapping[str, Any]) -> None:
        """That it is free, or holds this very run."""
        if self.path.is_file():
            raise InputError(f"{self.path} is a file. Give a folder.")
        if started := self.event("started"):
            refuse_changes(self.path, started["settings"], settings)
        elif not self.event("claimed") and set(self.path.glob("*")) - {self.journal.path}:
            raise InputError(f"{self.path} is not an empty folder, nor a run. Give another.")

    def claim(self) -> None:
        """Until training starts, it may be tried again with other settings."""
        if not self.event("claimed"):
            self.journal.add(event="claimed")

"""A run is a folder, and each of its stages a folder in it, used by one process at a time."""

from pathlib import Path

from filelock import FileLock, Timeout

from policylab.kit.core.sampling import Answers
from policylab.scorer.errors import InputError

ANSWERS = "answers.jsonl"


class Stage:
    def __init__(self, run: Path, name: str) -> None:
        self.run, self.folder = run, run / name
        self.folder.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(self.folder / ".lock")
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise InputError(f"{run / name} is in use by a script that is still running.") from None
        self.answers = Answers(self.folder / ANSWERS)

    def close(self) -> None:
        self._lock.release()

"""Files that survive a kill: each record is on the disk before the next thing is paid for."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from policylab.scorer.errors import InputError, refuse_newer

FORMAT = 1

Record = dict[str, Any]


class Journal:
    """JSON lines that are only ever added to. A last line cut short by a kill is dropped."""

    def __init__(self, path: Path) -> None:
        self.path = path
        data = path.read_bytes() if path.exists() else b""
        self._size = data.rfind(b"\n") + 1
        self.records: list[Record] = []
        for number, line in enumerate(data[: self._size].splitlines(), 1):
            try:
                self.records.append(json.loads(line))
                version = int(self.records[-1]["format"])
            except (ValueError, KeyError, TypeError):
                way_out = "Start a run in another folder."
                raise InputError(f"{path}, line {number}: it is damaged. {way_out}") from None
            refuse_newer(version, FORMAT, str(path))

    def add(self, **record: Any) -> Record:
        line = json.dumps({"format": FORMAT, **record}).encode() + b"\n"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.truncate(self._size)
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
        self._size += len(line)
        self.records.append(record)
        return record


def digest(text: str, length: int = 16) -> str:
    """A short name for a text, by which a run's files know it again."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]

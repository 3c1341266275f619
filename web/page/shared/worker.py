"""Calling a worker. It is started on the first call, and again after it has been ended."""

import json

import js
from shared.dom import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any


class Worker:
    """`patience` is how many seconds a call may take before the worker is given up."""

    def __init__(self, packages: str, patience: int) -> None:
        self._packages, self._patience = packages, patience
        self._worker: Any = None

    def send(self, role: str, method: str, **arguments: "Any") -> "Any":
        """Sends at once, and gives a promise. The answer stays on JavaScript's heap."""
        if self._worker is None:
            self._worker = js.lab.connect(self._packages)
        request = json.dumps({"role": role, "method": method, "arguments": arguments})
        return self._worker.call(request, self._patience)

    def end(self) -> None:
        if self._worker is not None:
            self._worker.end("it was stopped")
            self._worker = None

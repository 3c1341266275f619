"""Waiting on the SDK. It retries some faults for an hour, so every wait has its own deadline."""

import logging
import os
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from threading import Event, Thread
from typing import Any, TypeVar

import tinker

from policylab.kit.core.backend import BackendError

T = TypeVar("T")

CONNECT_SECONDS = 40
NO_CREDIT = "The account has no credit (402). Add some in Tinker's console."


class _BillingWatch(logging.Handler):
    """On 402 the SDK pauses and only logs it."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.paused = Event()

    def emit(self, record: logging.LogRecord) -> None:
        if "billing status" in record.getMessage():
            self.paused.set()


class Service:
    def __init__(self, base_url: str | None, key: str, patience: float) -> None:
        os.environ.setdefault("TINKER_TELEMETRY", "0")
        self._key, self.patience = key, patience
        self._billing = _BillingWatch()
        logging.getLogger("tinker").addHandler(self._billing)
        self.client = tinker.ServiceClient(base_url=base_url, api_key=key)
        self.wait(lambda: self.client.holder, "connecting", min(patience, CONNECT_SECONDS))

    def result(self, submit: Callable[[], Any], doing: str) -> Any:
        """Make a request and wait for its future."""
        return self.wait(lambda: submit().result(), doing)

    def wait(self, work: Callable[[], T], doing: str, seconds: float | None = None) -> T:
        outcome: Future[T] = Future()
        done = Event()

        def run() -> None:
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)
            done.set()

        Thread(target=run, daemon=True).start()
        deadline = time.monotonic() + (seconds := seconds or self.patience)
        while not done.wait(0.1):
            if self._billing.paused.is_set():
                raise BackendError(NO_CREDIT)
            if time.monotonic() > deadline:
                raise BackendError(
                    f"The service did not answer in {seconds:g} seconds while {doing}. It is "
                    "unreachable, down (503) or limiting this account's rate (429)."
                )
        if error := outcome.exception():
            raise BackendError(self._explain(error, doing)) from None
        return outcome.result()

    def close(self) -> None:
        with suppress(BackendError):  # Not every server has the route.
            self.wait(lambda: self.client.close("success").result(), "closing", seconds=3)

    def _explain(self, error: BaseException, doing: str) -> str:
        status = getattr(error, "status_code", None) or getattr(
            error.__cause__, "status_code", None
        )
        if status in (401, 403):
            return f"The service refused the key ({status}). Check TINKER_API_KEY."
        # A 402 on the very first request trips the SDK up before it can report it.
        tripped = isinstance(error, AttributeError) and "billing" in str(error)
        if status == 402 or self._billing.paused.is_set() or tripped:
            return NO_CREDIT
        return f"The service failed while {doing}: {error}".replace(self._key, "[key]")

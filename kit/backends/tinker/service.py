"""Waiting on the SDK. It retries some faults for an hour, so every wait has its own deadline."""

import logging
import os
import time
from collections.abc import Callable
from concurrent import futures
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from threading import Event, Thread
from typing import Any, TypeVar

import tinker

from policylab.kit.backends.tinker.credentials import Credentials
from policylab.kit.backends.tinker.ledger import Ledger
from policylab.kit.core.backend import BackendError
from policylab.kit.core.sampling import Answers
from policylab.reports.console import say
from policylab.scorer.errors import InputError

T = TypeVar("T")

CONNECT_SECONDS, REMIND_SECONDS = 40, 300
CONNECTING = "connecting"
NO_CREDIT = "The account has no credit (402). Add some in Tinker's console."


class _Warnings(logging.Handler):
    """Shows the SDK's warnings. It tells of no credit, and of a queue, in no other way."""

    def __init__(self, key: str) -> None:
        super().__init__(logging.WARNING)
        self._key, self.no_credit, self.queued_at = key, Event(), 0.0

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if "billing status" in message:
            self.no_credit.set()
        elif " is paused" in message:
            self.queued_at = time.monotonic()
        say(f"Tinker: {message}".replace(self._key, "[key]"))


class Service:
    """It connects when it is first asked for something."""

    def __init__(self, credentials: Credentials, patience: float) -> None:
        os.environ.setdefault("TINKER_TELEMETRY", "0")
        self.credentials, self.patience = credentials, patience
        self._warnings, self._connected, self._reminded = _Warnings(credentials.key), False, 0.0
        logging.getLogger("tinker").addHandler(self._warnings)

    @cached_property
    def client(self) -> tinker.ServiceClient:
        return tinker.ServiceClient(base_url=self.credentials.url, api_key=self.credentials.key)

    @cached_property
    def rest(self) -> tinker.RestClient:
        return tinker.RestClient(base_url=self.credentials.url, api_key=self.credentials.key)

    def delete(self, path: str) -> bool:
        """False if it was not found: it has expired, or this server cannot delete."""
        try:
            self.rest.delete_checkpoint_from_tinker_path(path).result()
        except tinker.NotFoundError:
            return False
        return True

    def result(self, submit: Callable[[], Any], doing: str) -> Any:
        """Make a request and wait for its future. The first one opens the session."""
        if self._connected:
            return self.wait(lambda: submit().result(), doing)
        future = self.wait(submit, CONNECTING, CONNECT_SECONDS)
        self._connected = True
        return self.wait(future.result, doing)

    def wait(self, work: Callable[[], T], doing: str, seconds: float | None = None) -> T:
        """`seconds` is for what is never queued, and so needs less than the whole patience."""
        outcome = futures.Future[T]()

        def run() -> None:
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)

        Thread(target=run, daemon=True).start()
        started, seconds = time.monotonic(), min(seconds or self.patience, self.patience)
        while not futures.wait([outcome], 0.1).done:
            if self._warnings.no_credit.is_set():
                raise BackendError(NO_CREDIT)
            if (now := time.monotonic()) > started + seconds:
                raise BackendError(self._silence(doing, started, seconds))
            if now > max(started, self._reminded) + REMIND_SECONDS:
                self._reminded = now
                say(f"No answer in {(now - started) / 60:.0f} minutes while {doing}. Waiting on.")
        if error := outcome.exception():
            raise self._explain(error, doing) from None
        return outcome.result()

    def close(self) -> None:
        if "client" in vars(self):
            with suppress(BackendError):  # Not every server has the route.
                self.wait(lambda: self.client.close("success").result(), "closing", seconds=3)
        logging.getLogger("tinker").removeHandler(self._warnings)

    def _silence(self, doing: str, started: float, seconds: float) -> str:
        said = f"The service did not answer in {seconds:g} seconds while {doing}."
        faults = "unreachable, down (503) or limiting this account's rate (429)"
        if doing == CONNECTING or seconds < self.patience:
            return f"{said} It is {faults}."
        queued = self._warnings.queued_at > started
        cause = "The request is still in its queue" if queued else f"It is busy, {faults}"
        return (
            f"{said} {cause}. A higher --patience waits longer. A request that is given up on may "
            "still be billed, so it stays counted, and it is sent again."
        )

    def _explain(self, error: BaseException, doing: str) -> Exception:
        own, of_cause = (getattr(each, "status_code", None) for each in (error, error.__cause__))
        status, variable = own or of_cause, self.credentials.variable
        said = str(error).replace(self.credentials.key, "[key]")
        if status == 401:
            return BackendError(f"The service refused the key. Check {variable}. {said}")
        if status == 403:
            return BackendError(f"The service does not allow this key that, while {doing}: {said}")
        if status in (404, 405) and doing == CONNECTING:
            return InputError(
                f"The server does not speak Tinker's protocol ({status}). --base-url and "
                "TINKER_BASE_URL need one that does; an OpenAI-style server will not do."
            )
        # A 402 on the very first request trips the SDK up before it can report it.
        tripped = isinstance(error, AttributeError) and "billing" in said
        if status == 402 or self._warnings.no_credit.is_set() or tripped:
            return BackendError(NO_CREDIT)
        return BackendError(f"The service failed while {doing}: {said}")


@dataclass(frozen=True)
class Account:
    """What anything that buys has to go through."""

    service: Service
    ledger: Ledger
    answers: Answers

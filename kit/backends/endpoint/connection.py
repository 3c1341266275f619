"""One request, with its retries.

The `openai` client itself retries 408, 409, 429, 5xx and lost connections. It waits for as long as
`Retry-After` says, or else for half a second, doubling up to eight.
"""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import openai
from openai.lib import rate_limit_retry_budget

from policylab.kit.backends.endpoint import completion, errors
from policylab.kit.backends.endpoint.address import Address, is_openai
from policylab.kit.backends.endpoint.errors import RejectedError, TooLongError, UnansweredError
from policylab.kit.core.model import Messages
from policylab.kit.core.responses import REFUSED, Response
from policylab.reports.console import say
from policylab.scorer.errors import InputError

ROUTE = "/chat/completions"
RETRIES = 5
# A request outlasts a rate limit while others are answered, and this many rounds of retries if none is.
DRY_ROUNDS = 5
LONGEST_WAIT = 900  # Seconds that a round may spend on a rate limit.
_RETRY_COUNT = "x-stainless-retry-count"
_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length"}


class Dialect(NamedTuple):
    limit: str
    takes_temperature: bool


# Older servers pass over the newer name in silence, and newer ones refuse the older aloud.
DIALECTS = [
    Dialect(limit, takes_temperature)
    for takes_temperature in (True, False)
    for limit in ("max_tokens", "max_completion_tokens")
]


class Connection:
    """`send` may be called from many threads, once `greet` has been."""

    def __init__(self, address: Address, model: str, tools: Sequence[Any] = ()) -> None:
        self._address, self._model, self._tools = address, model, tools
        self._dialect, self._answered = DIALECTS[0], 0
        self._told, self._delay = set[tuple[int | None, bool]](), 0.0
        # The cases go to the URL that was named and to no other: by no redirect, and from
        # loopback by no proxy.
        http = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=not address.is_loopback,
            event_hooks={"request": [self._sign], "response": [_correct_status]},
        )
        self._client = openai.OpenAI(
            api_key=address.key or "none",
            base_url=address.url,
            default_query=address.query,
            max_retries=RETRIES,
            on_retry=self._tell,
            http_client=http,
        )

    def close(self) -> None:
        self._client.close()

    def greet(self, chat: Messages, max_tokens: int, temperature: float) -> Response:
        """The first request. It finds the dialect, and does not wait for a server that is not there."""
        complaints: dict[str, None] = {}
        for dialect in DIALECTS:
            if dialect.takes_temperature or "temperature" in " ".join(complaints).lower():
                self._dialect = dialect
                try:
                    return self.send(chat, max_tokens, temperature, first=True)
                except TooLongError:
                    raise  # Under its other name the limit might be passed over.
                except RejectedError as error:
                    complaints[str(error)] = None
        self._dialect = DIALECTS[0]
        raise RejectedError("\n".join(complaints))

    def send(
        self, chat: Messages, max_tokens: int, temperature: float, first: bool = False
    ) -> Response:
        """`n` is never sent, since many servers ignore it."""
        body = {"model": self._model, "messages": chat, self._dialect.limit: max_tokens}
        if self._tools:
            body["tools"] = self._tools
        if self._dialect.takes_temperature:
            body["temperature"] = temperature
        address = self._address
        try:
            text = address.hidden(self._post(body, 1 if first else RETRIES))
        except openai.APIStatusError as error:
            failure = completion.read_failure(error.response.text)
            if error.status_code in (400, 403) and failure.filtered:
                return Response(errors.gist(address, failure.words), REFUSED)
            raise errors.explain(address, self._model, error.response, self._answered) from None
        except openai.APIConnectionError as error:
            cause = errors.gist(address, error.__cause__ or error)
            if first:
                way_out = f"Check {address.flag}, and that the server is running."
                raise InputError(f"{address.url} cannot be reached: {cause} {way_out}") from None
            raise UnansweredError(f"{address.url} did not answer: {cause}") from None
        if not (response := completion.read_completion(text)):
            raise RejectedError(
                f"{address.url} answered, but with no chat completion: {errors.gist(address, text)} "
                f"Check {address.flag}, which usually ends in /v1."
            )
        errors.require_whole_prompt(address, chat, response.prompt_tokens)
        if first and response.served and self._model not in response.served:
            # llama.cpp, for one, takes any name and answers with the model that it has.
            say(f'{address.url} answers as "{response.served}", not as "{self._model}".')
        self._answered += 1
        return replace(response, own_temperature=not self._dialect.takes_temperature)

    def _post(self, body: dict[str, Any], retries: int) -> str:
        """Another round follows a short first one, or a rate limit, unless the client gave up early."""
        dry = 0
        while True:
            before = self._answered
            try:
                with rate_limit_retry_budget(LONGEST_WAIT):
                    options: Any = {"max_retries": retries}
                    return self._client.post(ROUTE, body=body, cast_to=str, options=options)
            except openai.APIStatusError as error:
                dry = 0 if self._answered > before else dry + 1
                gave_up = error.request.headers[_RETRY_COUNT] != str(retries)
                may_pass = error.status_code == 429 or retries < RETRIES
                if gave_up or not may_pass or dry == DRY_ROUNDS:
                    raise
            time.sleep(self._delay)
            retries = RETRIES

    def _sign(self, request: Any) -> None:
        """The client adds what OPENAI_ORG_ID, OPENAI_CUSTOM_HEADERS and the like hold for OpenAI."""
        if not is_openai(self._address.url):
            for name in set(request.headers) - {*_PLAIN_HEADERS, _RETRY_COUNT}:
                del request.headers[name]
            request.headers["User-Agent"] = "policylab"
        request.headers.pop("Authorization", None)
        if self._address.key:
            request.headers["Authorization"] = f"Bearer {self._address.key}"

    def _tell(self, retry: openai.RetryEvent) -> None:
        status, self._delay = retry.status_code, retry.planned_delay
        is_long = self._delay > 30
        if (status, is_long) not in self._told and (status or self._answered):
            self._told.add((status, is_long))
            what = f"answered {status}" if status else "did not answer"
            when = f" in {self._delay:,.0f} seconds, as it asks" if is_long else ""
            doubt = errors.doubt(self._model, status, self._answered)
            say(f"{self._address.url} {what}. Such requests are tried again{when}.{doubt}")


def _correct_status(response: Any) -> None:
    """So that the client retries what may pass, and nothing else."""
    response.read()
    if response.status_code == 200 and completion.reports_failure(response.text):
        response.status_code = completion.read_failure(response.text).status
    is_limited = response.status_code == 429
    if is_limited and completion.read_failure(response.text).code == "insufficient_quota":
        response.headers["x-should-retry"] = "false"

"""One request, and what to make of its going wrong.

The `openai` client itself retries 408, 409, 429, 5xx and lost connections. It waits for as long as
`Retry-After` says, up to two minutes, or else for half a second, doubling up to eight.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import openai

from policylab.kit.backends.endpoint.address import Address
from policylab.kit.backends.endpoint.completion import read_completion
from policylab.kit.core.backend import BackendError
from policylab.kit.core.model import Messages
from policylab.kit.core.responses import FAILED, REFUSED, Response
from policylab.reports.console import say
from policylab.scorer.errors import InputError

RETRIES = 5
# A request outlasts a rate limit while others are answered, and this many rounds of retries if none is.
DRY_ROUNDS = 5
_FILTERED = ("content_filter", "content_policy_violation", "invalid_prompt")


class RejectedError(InputError):
    """The server will not take this request, though it may take another."""


class UnansweredError(BackendError):
    """The server failed at this request, each time that it was sent."""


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

    def __init__(self, address: Address, model: str) -> None:
        self._address, self._model = address, model
        self._dialect, self._answered = DIALECTS[0], 0
        self._told = set[int | None]()
        # The cases go to the URL that was named and to no other: by no redirect, and from
        # loopback by no proxy.
        http = openai.DefaultHttpxClient(follow_redirects=False, trust_env=not address.is_loopback)
        self._client = openai.OpenAI(
            api_key=address.key or "none",
            base_url=address.url,
            default_query=address.query,
            max_retries=RETRIES,
            on_retry=lambda retry: self._tell(retry.status_code),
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
                except RejectedError as error:
                    complaints[str(error)] = None
        self._dialect = DIALECTS[0]
        raise RejectedError("\n".join(complaints))

    def send(
        self, chat: Messages, max_tokens: int, temperature: float, first: bool = False
    ) -> Response:
        """`n` is never sent, since many servers ignore it."""
        body = {"model": self._model, "messages": chat, self._dialect.limit: max_tokens}
        if self._dialect.takes_temperature:
            body["temperature"] = temperature
        try:
            text = self._address.hidden(self._post_first(body) if first else self._post(body))
        except openai.APIStatusError as error:
            if error.status_code in (400, 403) and error.code in _FILTERED:
                return Response(self._words(error), REFUSED)
            raise self._explain(error) from None
        except openai.APIConnectionError as error:
            cause = self._gist(error.__cause__ or error)
            raise UnansweredError(f"{self._address.url} did not answer: {cause}") from None
        if not (response := read_completion(text)):
            raise RejectedError(
                f"{self._address.url} answered, but with no chat completion: {self._gist(text)} "
                f"Check {self._address.flag}, which usually ends in /v1."
            )
        if response.fault == FAILED:
            raise UnansweredError(f"{self._address.url} broke off its answer with an error.")
        if first and response.served and self._model not in response.served:
            # llama.cpp, for one, takes any name and answers with the model that it has.
            say(f'{self._address.url} answers as "{response.served}", not as "{self._model}".')
        self._answered += 1
        return replace(response, own_temperature=not self._dialect.takes_temperature)

    def _post_first(self, body: dict[str, Any]) -> str:
        try:
            return self._once(body, retries=1)
        except openai.APIConnectionError as error:
            raise InputError(
                f"{self._address.url} cannot be reached: {self._gist(error.__cause__ or error)} "
                f"Check {self._address.flag}, and that the server is running."
            ) from None
        except openai.APIStatusError as error:
            if not (error.status_code in (408, 409) or error.status_code >= 500 or _passes(error)):
                raise
        return self._post(body)

    def _post(self, body: dict[str, Any]) -> str:
        dry = 0
        while True:
            before = self._answered
            try:
                return self._once(body, RETRIES)
            except openai.RateLimitError as error:
                dry = 0 if self._answered > before else dry + 1
                if dry == DRY_ROUNDS or not _passes(error):
                    raise

    def _once(self, body: dict[str, Any], retries: int) -> str:
        options: openai.RequestOptions = {"max_retries": retries}
        if not self._address.key:
            options["headers"] = {"Authorization": openai.omit}
        return self._client.post("/chat/completions", body=body, cast_to=str, options=options)

    def _tell(self, status: int | None) -> None:
        if status not in self._told and (status or self._answered):
            self._told.add(status)
            what = f"answered {status}" if status else "did not answer"
            say(f"{self._address.url} {what}. Such requests are tried again.{self._doubt(status)}")

    def _doubt(self, status: int | None) -> str:
        """`transformers serve`, for one, gives no other sign of a model that it cannot load."""
        if status != 500 or self._answered:
            return ""
        return f' Some servers say this of a model that they lack. Check the name, "{self._model}".'

    def _explain(self, error: openai.APIStatusError) -> Exception:
        address, status = self._address, error.status_code
        said = f"{address.url} answered {status}: {self._words(error)}"
        if status == 401:  # Its own words may hold a part of the key.
            return InputError(
                f"{address.url} refused the key in {address.variable} (401)."
                if address.key
                else f"{address.url} wants a key (401). Set {address.variable}."
            )
        if status == 403:
            return InputError(f'{said} Check that {address.variable} may use "{self._model}".')
        if status == 404 and "model" in self._words(error).lower():
            return InputError(f'{said} Check the model\'s name, "{self._model}".')
        if status < 400 or status in (404, 405, 501):
            return InputError(f"{said} Check {address.flag}, which usually ends in /v1.")
        if status in (402, 429):
            return BackendError(said)
        if status in (408, 409) or status >= 500:
            return UnansweredError(said + self._doubt(status))
        return RejectedError(f'{said} The model that was asked for is "{self._model}".')

    def _words(self, error: openai.APIStatusError) -> str:
        body = error.body
        if isinstance(body, dict):
            body = body.get("message") or body.get("detail") or body
        return self._gist(body or error.response.reason_phrase)

    def _gist(self, said: object) -> str:
        return " ".join(self._address.hidden(str(said)).split())[:300].rstrip(".") + "."


def _passes(error: openai.APIStatusError) -> bool:
    """Whether it is a limit that waiting can lift."""
    return error.status_code == 429 and error.code != "insufficient_quota"

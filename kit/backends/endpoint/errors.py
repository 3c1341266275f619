"""Putting a server's failure into words that name its cause, and the option that mends it."""

import os
import re
from typing import Any

from policylab.kit.backends.endpoint import OPENAI_KEY
from policylab.kit.backends.endpoint.address import Address
from policylab.kit.backends.endpoint.completion import read_failure
from policylab.kit.core.backend import BackendError
from policylab.kit.core.model import Messages
from policylab.scorer.errors import InputError

SMALLEST_CONTEXT = 256  # A count below this is of the uncached tokens alone, or is made up.
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|max(imum)?[ _]model[ _]len|(prompt|input) is too long"
    r"|max_(new_|completion_)?tokens\b.{0,40}(too large|must be (<|less|at most)|exceed|\d > \d)",
    re.IGNORECASE,
)


class RejectedError(InputError):
    """The server will not take this request, though it may take another."""


class TooLongError(RejectedError):
    """The prompt and the longest answer do not fit the model."""


class UnansweredError(BackendError):
    """The server failed at this request, each time that it was sent."""


def explain(address: Address, model: str, response: Any, answered: int) -> Exception:
    """`response` is the HTTP client's, and `answered` counts the requests that went well."""
    status, failure = response.status_code, read_failure(response.text)
    words = gist(address, failure.words or response.reason_phrase)
    said, about = f"{address.url} answered {status}: {words}", f"{failure.code} {words}".lower()
    if status in (401, 403) and (failure.relayed or (answered and status == 403)):
        return RejectedError(said)  # The key has been accepted.
    if status == 401:  # Its own words may hold a part of the key.
        return InputError(_about_the_key(address))
    if status == 403:
        return InputError(f'{said} Check that {address.variable} may use "{model}".')
    if status == 404 and "deployment" in about:
        return InputError(f'{said} The model has to be the name of a deployment: is "{model}" one?')
    if status == 404 and ("model" in about or model.lower() in about):
        return InputError(f'{said} Check the model\'s name, "{model}".')
    if status < 400 or status in (404, 405, 501):
        return InputError(f"{said} Check {address.flag}, which usually ends in /v1.")
    if status in (402, 429):
        wait = response.headers.get("retry-after")
        return BackendError(f"{said} Its Retry-After is {gist(address, wait)}" if wait else said)
    if _TOO_LONG.search(about):
        way_out = f"Lower {address.limit_flag}, or serve the model with a longer context."
        return TooLongError(f"{said} {way_out}")
    if status in (408, 409) or status >= 500:
        return UnansweredError(said + doubt(model, status, answered))
    return RejectedError(f'{said} The model that was asked for is "{model}".')


def require_whole_prompt(address: Address, chat: Messages, counted: int | None) -> None:
    """Ollama drops the start of a prompt that does not fit, and only its count shows that.

    A tokenizer makes a token or more of each word and each run of signs, but for the odd "'s".
    """
    pieces = sum(len(re.findall(r"\w+|[^\w\s]+", message["content"])) for message in chat)
    if counted and SMALLEST_CONTEXT <= counted < 0.85 * pieces:
        raise InputError(
            f"{address.url} read {counted:,} tokens of a prompt of about {pieces:,} or more, so it "
            "cut the prompt short. Serve the model with a longer context: for Ollama, set "
            "OLLAMA_CONTEXT_LENGTH or the model's num_ctx."
        )


def doubt(model: str, status: int | None, answered: int) -> str:
    """`transformers serve`, for one, gives no other sign of a model that it cannot load."""
    if status != 500 or answered:
        return ""
    return f' Some servers say this of a model that they lack. Check the name, "{model}".'


def gist(address: Address, said: object) -> str:
    return " ".join(address.hidden(str(said)).split())[:400].rstrip(".") + "."


def _about_the_key(address: Address) -> str:
    if address.key:
        return f"{address.url} refused the key in {address.variable} (401)."
    wants = f"{address.url} wants a key (401). Set {address.variable}."
    if os.environ.get(OPENAI_KEY):
        return f"{wants} {OPENAI_KEY} is sent to https://api.openai.com alone."
    return wants

"""A request to an OpenAI-compatible endpoint, and its answer. The page sends it, and alone has the key."""

import json
from contextlib import suppress
from urllib.parse import SplitResult, urlsplit

from policylab.scorer.errors import InputError

ROUTE = "/chat/completions"
_HERE = ("localhost", "127.0.0.1")  # All that a browser lets a page reach without https.
_WAYS_OUT = {
    401: "Check the key.",
    403: "Check the key.",
    404: "Check the address and the model's name.",
    429: "Wait a little, or check the account's credit.",
}


def host_of(address: str) -> str:
    """Empty if nothing can be sent there."""
    with suppress(InputError):
        return _parts(address).netloc
    return ""


def without_secrets(address: str) -> str:
    """A query may hold a key."""
    return _parts(address)._replace(query="").geturl() if host_of(address) else ""


def request(address: str, model: str, prompt: str) -> dict[str, str]:
    parts = _parts(address)
    if not model.strip():
        raise InputError("Type the name of the model that is to answer.")
    url = parts._replace(path=parts.path.rstrip("/").removesuffix(ROUTE) + ROUTE).geturl()
    body = {"model": model.strip(), "messages": [{"role": "user", "content": prompt}]}
    return {"url": url, "body": json.dumps(body)}


def content_of(status: int, body: str, host: str) -> str:
    """What the model wrote. The `status` is 0 if no answer came."""
    if not status:
        raise InputError(
            f"{host} could not be reached. Check the address. The server also has to let pages "
            "call it (CORS). If it does not, copy the prompt into a chat instead."
        )
    found = None
    with suppress(ValueError, RecursionError):
        found = json.loads(body)
    match status, found:
        case 200, {"choices": [{"message": {"content": str(content)}}, *_]} if content.strip():
            return content
        case _, {"error": {"message": str(said)}} | {"error": str(said)}:
            cause = f"{host} answered {status}: “{said[:300]}”"
        case _:
            cause = f"{host} answered {status}, with nothing that a model wrote."
    raise InputError(f"{cause} {_WAYS_OUT.get(status, 'Check the address, and try again.')}")


def _parts(address: str) -> SplitResult:
    if "@" in address.partition("?")[0]:
        raise InputError("The address holds a name or a password. Put the key in its own box.")
    with suppress(ValueError):
        parts = urlsplit(address.strip())._replace(fragment="")
        is_allowed = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in _HERE)
        # A browser reads a backslash as a slash, and would go to another host than the one named.
        if is_allowed and parts.hostname and parts.port != 0 and not {*" \\"} & {*parts.netloc}:
            return parts
    raise InputError(
        "The address has to start with https://, or else be on this computer, as in "
        "http://localhost:11434/v1."
    )

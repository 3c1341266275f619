"""Where a model is, and the key to it. Of the two, only `url` is ever shown or written."""

import os
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import parse_qsl, urlsplit

from policylab.kit.backends.endpoint import OPENAI_KEY
from policylab.scorer.errors import InputError

SHORTEST_SECRET = 8  # Anything shorter is a word such as "ollama", which a reply may well hold.


@dataclass(frozen=True)
class Address:
    """`flag` is the option that gave the URL, and `variable` is where the key was looked for."""

    url: str
    flag: str
    variable: str
    key: str = field(repr=False)
    query: dict[str, str] = field(repr=False)

    @property
    def is_loopback(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            return ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    @property
    def limit_flag(self) -> str:
        """The option for the most tokens of an answer from here."""
        return self.flag.replace("url", "max-tokens")

    def hidden(self, text: str) -> str:
        """What a server said, without the key."""
        return text.replace(self.key, "[key]") if len(self.key) >= SHORTEST_SECRET else text


def is_openai(url: str) -> bool:
    """Its regions, such as eu.api.openai.com, count too."""
    parts = urlsplit(url)
    return parts.scheme == "https" and f".{parts.hostname}".endswith(".api.openai.com")


def address_of(url: str, flag: str, variable: str) -> Address:
    """The key is in `variable`. If that is not set, OpenAI's own host alone gets OPENAI_API_KEY."""
    try:
        parts = urlsplit(url.strip())
        is_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_url = False
    if not is_url or not url.strip().isprintable() or " " in url.strip():
        raise InputError(f"{flag} has to be a URL, such as http://localhost:8000/v1.")
    if "@" in parts.netloc:
        raise InputError(f"{flag} holds a name or a password. Put the key in {variable} instead.")
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    base = f"{parts.scheme}://{parts.netloc}{path}"
    if is_openai(base) and variable not in os.environ:
        variable = OPENAI_KEY
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds a line break, or a character that no key has.")
    return Address(base, flag, variable, key, dict(parse_qsl(parts.query)))

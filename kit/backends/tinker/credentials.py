"""Which server a script talks to, and which key that server gets."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

TINKER_URL = "https://tinker.thinkingmachines.dev"
TINKER_KEY, SERVER_KEY = "TINKER_API_KEY", "POLICYLAB_BASE_URL_KEY"
NO_KEY_NEEDED = "tml-local"
# The SDK sends these to any server: a key, what a command prints, a gateway's secret, a project.
_FOR_TINKER = "TINKER_", "CLOUDFLARE_ACCESS_"


@dataclass(frozen=True)
class Credentials:
    """`variable` is where the key was looked for. With no `url`, the server is Tinker's own."""

    url: str | None
    key: str = field(repr=False)
    variable: str = TINKER_KEY


def credentials_for(base_url: str | None) -> Credentials:
    """TINKER_API_KEY goes to Tinker, or to the TINKER_BASE_URL that was set along with it."""
    own_url = os.environ.get("TINKER_BASE_URL") or None
    if not base_url:
        return Credentials(own_url, os.environ.get(TINKER_KEY, "").strip())
    is_own = urlsplit(base_url)[:2] == urlsplit(own_url or TINKER_URL)[:2]
    if not is_own:
        forget_tinker()
    variable = TINKER_KEY if is_own else SERVER_KEY
    return Credentials(base_url, os.environ.get(variable, "").strip() or NO_KEY_NEEDED, variable)


def forget_tinker() -> None:
    for name in [name for name in os.environ if name.startswith(_FOR_TINKER)]:
        del os.environ[name]

"""What every page shares: its head, its links to the others, and the filling of its template."""

import base64
import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from string import Template
from typing import Any

from policylab.web.site.archives import own_files
from policylab.web.view.markup import el

_STYLES = ("essay", "instruments", "workshop", "lesson", "inbox")


@dataclass(frozen=True)
class Page:
    """`main` is its MicroPython script, if it has one. `name` tells that script which page it is."""

    name: str
    file: str
    link: str
    template: str
    values: Mapping[str, str]
    main: str = ""


def fill(template: str, **values: str) -> str:
    return Template(_text(template)).substitute(values)


def render(
    page: Page, pages: Sequence[Page], site: Mapping[str, Any], scripts: Sequence[str]
) -> bytes:
    links = (
        el("a", other.link, href=other.file, aria_current="page" if other is page else None)
        for other in pages
    )
    nav = el("nav", el("span", "policylab", class_="brand"), links, aria_label="Lessons")
    head = _head(page, {**site, "name": page.name}, scripts)
    return fill(page.template, head=head, nav=nav, **page.values).encode()


def _text(name: str) -> str:
    return own_files("policylab.web", f"page/{name}")[f"page/{name}"].decode()


def _head(page: Page, site: Mapping[str, Any], scripts: Sequence[str]) -> str:
    """The start-up script is inline, so that it can report the failure of any other download."""
    app, runtime = site["app"], site["runtime"]
    boot = f"const SITE = {json.dumps(site)};\n{_text('boot.js')}"
    digest = base64.b64encode(hashlib.sha256(boot.encode()).digest()).decode()
    # PyScript needs 'unsafe-eval' and blob:. No other origin can be reached, whatever runs.
    security = (
        f"default-src 'self' blob:; script-src 'self' blob: 'unsafe-eval' 'sha256-{digest}'; "
        "style-src 'self' 'unsafe-inline'; img-src 'self' blob: data:; "
        "base-uri 'none'; form-action 'none'; object-src 'none'"
    )
    config = {
        "interpreter": f"./{runtime}/micropython/micropython.mjs",
        "files": {f"./{app}/{name}": name for name in scripts},
        "plugins": ["!error"],  # It would paint tracebacks on the page, in place of our notice.
    }
    lines = [
        '<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{security}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<link rel="icon" href="{app}/icon.svg">',
        *(f'<link rel="stylesheet" href="{app}/{name}.css">' for name in _STYLES),
    ]
    if page.main:
        lines += [
            f'<script type="module">{boot}</script>',
            f'<script type="mpy" src="{app}/{page.main}" config="{escape(json.dumps(config))}"></script>',
        ]
    return "\n".join(lines)

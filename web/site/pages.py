"""What every page shares: its head, its links to the others, and the filling of its template."""

import base64
import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from string import Template
from typing import Any

from policylab.reports.markup import el
from policylab.web.site.archives import own_files
from policylab.web.site.trim import UNUSED_PLUGINS

_STYLES = ("essay", "instruments", "workshop", "rules", "lesson", "layout", "inbox")
# Rendered empty, and filled in once the whole build can be named.
BUILD_MARK = '<meta name="policylab-build" content="{}">'


@dataclass(frozen=True)
class Page:
    """`main` is its MicroPython script, if it has one. `name` tells that script which page it is.

    A page with a script starts a worker at once, with these `packages`, for its first `Worker`.
    """

    name: str
    file: str
    link: str
    template: str
    values: Mapping[str, str]
    main: str = ""
    packages: str = "numpy"
    style: str = ""  # Its own, after what all pages share.
    connects: str = ""  # Other origins that it may send to, once the visitor has typed one.
    also: str = ""  # A pattern for further files that it needs to start.
    listed: bool = True  # Among the links at the top of each page.

    @property
    def folder(self) -> str:
        return self.main.rpartition("/")[0]


def fill(template: str, **values: str) -> str:
    return Template(_text(template)).substitute(values)


def render(page: Page, pages: Sequence[Page], site: Mapping[str, Any]) -> bytes:
    links = (
        el("a", other.link, href=other.file, aria_current="page" if other is page else None)
        for other in pages
        if other.listed
    )
    nav = el("nav", el("span", "policylab", class_="brand"), links, aria_label="Pages")
    head = _head(page, site)
    return fill(page.template, head=head, nav=nav, **page.values).encode()


def _text(name: str) -> str:
    """A template, style sheet or script, in whichever page's folder it is."""
    (data,) = own_files("policylab.web", f"page/**/{name}").values()
    return data.decode()


def script(*names: str, **constants: Any) -> str:
    """One of the three scripts that download, below its constants and the code that they share."""
    lines = [f"const {key} = {json.dumps(value)};" for key, value in constants.items()]
    return "\n".join([*lines, _text("fetching.js"), *map(_text, names)])


def _head(page: Page, site: Mapping[str, Any]) -> str:
    """Styles and start-up script are inline, so a page can report the failure of any download."""
    plugins = [f"!{name}" for name in UNUSED_PLUGINS]
    own = {"name": page.name, "page": page.file, "main": page.main, "packages": page.packages}
    boot = script("boot.js", SITE={**site, **own, "plugins": plugins})
    digest = base64.b64encode(hashlib.sha256(boot.encode()).digest()).decode()
    # PyScript needs 'unsafe-eval' and blob:. Whatever runs, only `connects` can be reached.
    security = (
        f"default-src 'self' blob:; script-src 'self' blob: 'unsafe-eval' 'sha256-{digest}'; "
        "style-src 'self' 'unsafe-inline'; img-src 'self' blob: data:; "
        "base-uri 'none'; form-action 'none'; object-src 'none'"
    )
    if page.connects:
        security += f"; connect-src 'self' blob: {page.connects}"
    icon = base64.b64encode(own_files("policylab.static", "icon.svg")["icon.svg"]).decode()
    lines = [
        '<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{security}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        BUILD_MARK.format(""),
        f'<link rel="icon" href="data:image/svg+xml;base64,{icon}">',
        *(f"<style>\n{_text(f'{name}.css')}</style>" for name in _STYLES),
        f"<style>\n{page.style}</style>" if page.style else "",
        f'<script type="module">{boot}</script>',
    ]
    if page.main:
        interpreter = f"./{site['runtime']}/micropython/micropython.js"
        config = escape(json.dumps({"interpreter": interpreter, "plugins": plugins}))
        module = page.main.removesuffix(".py").replace("/", ".")
        lines.append(f'<script type="mpy" config="{config}">import {module}</script>')
    return "\n".join(filter(None, lines))

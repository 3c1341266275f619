"""Filling in the pages' HTML, so that their text shows before any Python has loaded."""

import base64
import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import Field
from html import escape
from string import Template
from typing import Any

from policylab.engine.checkpoint import load_base
from policylab.engine.settings import SWITCHES, spell
from policylab.scorer import prices
from policylab.scorer.policy_file import BUNDLED, DEFAULT_POLICY, load_policy, read_policy_text
from policylab.static import DEFAULT_BASE
from policylab.web.site.archives import Files, own_files
from policylab.web.view.estimate import estimate, estimate_form
from policylab.web.view.markup import Html, el, join
from policylab.web.view.policy_form import prompt_cost
from policylab.web.view.rulebook import checks_table, facts_form, rules_list

_FIRST_SWITCHES = ("decision_check", "base_penalty", "seed", "steps")


def render_pages(manifest: Mapping[str, Any], scripts: Sequence[str]) -> Files:
    sources = {
        name: data.decode()
        for name, data in own_files("policylab.web", "page/*.html", "page/*.js").items()
    }
    policy = load_policy(DEFAULT_POLICY)
    price = str(prices.DISCOUNTED[prices.DEFAULT_MODEL].prompt)
    page = Template(sources["page/index.html"]).substitute(
        head=_head(manifest, scripts, sources["page/boot.js"]),
        app=manifest["app"],
        weights=f"{round(load_base(DEFAULT_BASE).size, -3):,}",
        switches=join(_control(SWITCHES[name]) for name in _FIRST_SWITCHES),
        more_switches=join(_control(s) for n, s in SWITCHES.items() if n not in _FIRST_SWITCHES),
        checks=checks_table(policy),
        rules=rules_list(policy),
        facts=facts_form(policy),
        policy_text=join(read_policy_text(DEFAULT_POLICY)),
        bundled=join(
            el("option", load_policy(p).name, value=p.stem) for p in sorted(BUNDLED.glob("*.toml"))
        ),
        kit_inputs=estimate_form(),
        kit_estimate=estimate({}),
        price=price,
        price_date=prices.DATE,
        prompt_cost=prompt_cost(policy, price),
    )
    return {"index.html": page.encode()}


def _head(manifest: Mapping[str, Any], scripts: Sequence[str], boot: str) -> str:
    """The start-up script is inline, so that it can report the failure of any other download."""
    app, runtime = manifest["app"], manifest["runtime"]
    boot = f"const SITE = {json.dumps(manifest)};\n{boot}"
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
    return f"""<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{security}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="{app}/icon.svg">
<link rel="stylesheet" href="{app}/essay.css">
<link rel="stylesheet" href="{app}/instruments.css">
<link rel="stylesheet" href="{app}/workshop.css">
<script type="module">{boot}</script>
<script type="mpy" src="{app}/main.py" config="{escape(json.dumps(config))}"></script>"""


def _control(switch: Field[Any]) -> Html:
    about, name, value = switch.metadata, switch.name, spell(switch.default)
    shared = {"name": name, "id": f"switch-{name}", "aria_describedby": f"expect-{name}"}
    if isinstance(switch.default, bool):
        control = el("input", type="checkbox", checked=switch.default, **shared)
    elif "choices" in about:
        options = (el("option", str(c), selected=str(c) == value) for c in about["choices"])
        control = el("select", options, **shared)
    else:
        step = 1 if isinstance(switch.default, int) else "any"
        limits = {"min": about["low"], "max": about["high"], "step": step}
        control = el("input", type="number", value=value, **limits, **shared)
    return el(
        "div",
        el("label", about["label"], control),
        el("small", about["expect"], id=f"expect-{name}"),
        class_="switch",
    )

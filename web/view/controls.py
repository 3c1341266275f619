"""Controls that declare the event which they send (see web/page/shared/session.py)."""

import json
from collections.abc import Mapping

from policylab.reports.markup import Content, Html, el


def button(label: str, event: str, arguments: Mapping[str, object], **more: object) -> Html:
    return el("button", label, data_click=event, data_with=json.dumps(arguments), **more)


def select(options: Mapping[str, str], chosen: str, **more: object) -> Html:
    listed = (el("option", text, value=v, selected=v == chosen) for v, text in options.items())
    return el("select", listed, **more)


def chooser(id_: str, label: str, options: Mapping[str, str], chosen: str, **more: str) -> Content:
    return el("label", label, for_=id_), select(options, chosen, id=id_, **more)

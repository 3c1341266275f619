"""A choice among a few things, with its label."""

from collections.abc import Mapping

from policylab.reports.markup import Html, el, join


def chooser(id_: str, label: str, options: Mapping[str, str], chosen: str, **more: str) -> Html:
    listed = (el("option", text, value=v, selected=v == chosen) for v, text in options.items())
    return join(el("label", label, for_=id_), el("select", listed, id=id_, **more))

"""How each file was read, shown before anything is graded, with the controls that change it."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from policylab.replies.layouts import Layout, Speaker
from policylab.replies.mapping import Mapping
from policylab.reports.markup import Content, Html, counted, el, join
from policylab.scorer.conversation import AGENT
from policylab.web.view.controls import button, chooser

SHOWN, MOST_TROUBLED, MOST_NAMES = 4, 20, 100


class People(NamedTuple):
    """Who speaks in the files. Of the `team`, the `others` are not among the `unexplained`."""

    unexplained: list[Speaker]
    team: list[str]
    others: list[str]
    agents: list[Speaker]
    picked: list[str]


def people_of(layouts: Sequence[Layout], mapping: Mapping) -> People:
    merged: dict[tuple[str, str], Speaker] = {}
    for speaker in (each for layout in layouts for each in layout.speakers):
        earlier = merged.get(key := (speaker.name, speaker.role))
        merged[key] = earlier._replace(turns=earlier.turns + speaker.turns) if earlier else speaker
    speakers = sorted(merged.values(), key=lambda each: -each.turns)
    unexplained = [each for each in speakers if not each.explained][:MOST_NAMES]
    guessed = [each.name for each in unexplained if each.role == AGENT]
    team = guessed if mapping.team is None else list(mapping.team)
    others = [name for name in team if all(name != each.name for each in unexplained)]
    agents = [each for each in speakers if each.role == AGENT and each.named]
    allowed = (each.name for each in agents if each.name in (mapping.agents or [each.name]))
    picked = [name for name in allowed if name not in mapping.skipped]
    return People(unexplained, team, others, agents, picked)


def choice(what: str, **about: object) -> dict[str, str]:
    """The attributes of a control that changes the mapping."""
    return {"data_change": "choose", "data_with": json.dumps({"what": what, **about})}


def files_view(layouts: Sequence[Layout]) -> Html:
    """All that need an answer, and the first few of the rest."""
    troubled = [at for at, each in enumerate(layouts) if each.question or each.problem]
    shown = sorted({*troubled[:MOST_TROUBLED], *range(min(SHOWN, len(layouts)))})
    rest = Counter(each.format for at, each in enumerate(layouts) if at not in shown)
    kinds = "; ".join(f"{name} ({count:,})" for name, count in rest.most_common())
    more = el("p", f"And {counted(rest.total(), 'more file')}: {kinds}.", class_="note")
    return join((_file(at, layouts[at]) for at in shown), more if rest else None)


def _file(at: int, layout: Layout) -> Html:
    remove = button("Remove", "remove", {"layout": at}, aria_label=f"Remove {layout.file}")
    choosers = (
        el("div", column_chooser(f"column-{at}-{number}", at, layout, role, layout.labels[role]))
        for number, role in enumerate(layout.columns)
    )
    return el(
        "div",
        el("div", el("h3", layout.file), el("p", layout.format), remove, class_="bar"),
        [el("p", said, class_="notice") for said in (layout.problem, layout.question) if said],
        [el("p", remark, class_="edited") for remark in layout.remarks[:3]],
        _first_rows(layout) if layout.rows else None,
        el("div", choosers, class_="fields", id=f"columns-{at}") if layout.columns else None,
        _date_order(at, layout) if layout.dates_ambiguous else None,
        class_="layout",
    )


def _first_rows(layout: Layout) -> Html:
    roles = {heading: layout.labels[role] for role, heading in layout.columns.items() if heading}
    unused = [bool(layout.columns) and heading not in roles for heading in layout.headings]
    head = (
        el("th", heading, el("small", roles.get(heading, "not used")) if layout.columns else None,
           scope="col", class_="unused" if spare else None)
        for heading, spare in zip(layout.headings, unused, strict=True)
    )  # fmt: skip
    rows = (
        el("tr", (el("td", el("span", cell)) for cell in row[: len(unused)])) for row in layout.rows
    )
    table = el("table", el("thead", el("tr", head)), el("tbody", rows))
    label = f"The first rows of {layout.file}"
    return el("div", table, class_="first-rows", tabindex=0, role="region", aria_label=label)


def column_chooser(name: str, at: int, layout: Layout, role: str, label: str) -> Content:
    headings = {"": "(none)"} | {heading: heading for heading in layout.headings if heading}
    sends = choice("column", layout=at, role=role)
    return chooser(name, label, headings, layout.columns[role] or "", **sends)


def _date_order(at: int, layout: Layout) -> Html:
    orders = {"": "(choose)", "day": "3 April: day first", "month": "4 March: month first"}
    chosen = {None: "", True: "day", False: "month"}[layout.day_first]
    control = chooser(f"dates-{at}", "In this file, 03/04 is ", orders, chosen, **choice("dates"))
    return el("p", control, class_="note")


def people_view(people: People) -> Html:
    """Who is on the team, where the files do not say, and which agents to grade."""
    parts = []
    if people.unexplained:
        ticks = (
            _tick("team", at, each, each.role == AGENT, f" · {each.example}")
            for at, each in enumerate(people.unexplained)
        )
        typed = el("input", id="team-others", value=", ".join(people.others), **choice("others"))
        others = el(
            "label", "Other names, or an @domain, with commas between ", typed, class_="note"
        )
        legend = el("legend", "Who is on your team? Everyone else counts as a customer.")
        parts.append(
            el("fieldset", legend, el("div", ticks, class_="people"), others, id="people-team")
        )
    if 1 < len(people.agents) <= MOST_NAMES or len(people.picked) < len(people.agents):
        ticks = (
            _tick("only", at, each, each.name in people.picked)
            for at, each in enumerate(people.agents)
        )
        legend = el("legend", "Agents to review")
        parts.append(el("fieldset", legend, el("div", ticks, class_="people"), id="people-only"))
    return join(parts)


def _tick(what: str, at: int, speaker: Speaker, ticked: bool, about: str = "") -> Html:
    sends = choice(what, person=speaker.name)
    box = el(
        "input", type="checkbox", id=f"{what}-{at}", value=speaker.name, checked=ticked, **sends
    )
    turns = el("small", f"{speaker.turns:,}{about}")
    return el("label", box, el("span", speaker.name, " ", turns), class_="tick")

"""How each file was read, shown before anything is graded, with the controls that change it."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from policylab.replies.layouts import Layout, Speaker, missing_in
from policylab.replies.mapping import Mapping
from policylab.replies.messages import SHOWN as FIXED
from policylab.replies.texts import ENCODINGS
from policylab.reports.markup import Content, Html, counted, el, join
from policylab.scorer.conversation import AGENT
from policylab.web.view.controls import button, chooser

SHOWN, MOST_TROUBLED, MOST_NAMES = 4, 20, 100


class People(NamedTuple):
    """Who speaks in the files. Of the `team`, the `others` are not among the `unexplained`.

    Who is on the team `is_asked_again` when a file has somebody new who answers as an agent would.
    """

    unexplained: list[Speaker]
    team: list[str]
    others: list[str]
    agents: list[Speaker]
    picked: list[str]
    is_asked_again: bool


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
    again = bool(guessed and mapping.team) and any(each.option == "agent" for each in layouts)
    return People(unexplained, team, others, agents, picked, again)


def choice(what: str, **about: object) -> dict[str, str]:
    """The attributes of a control that changes the mapping."""
    return {"data_change": "choose", "data_with": json.dumps({"what": what, **about})}


def files_view(layouts: Sequence[Layout], mapping: Mapping) -> Html:
    """All that need an answer, and the first few of the rest."""
    troubled = [at for at, each in enumerate(layouts) if _notices(each)]
    shown = sorted({*troubled[:MOST_TROUBLED], *range(min(SHOWN, len(layouts)))})
    rest = Counter(each.format for at, each in enumerate(layouts) if at not in shown)
    kinds = "; ".join(f"{name} ({count:,})" for name, count in rest.most_common())
    more = el("p", f"And {counted(rest.total(), 'more file')}: {kinds}.", class_="note")
    asks = mapping.encoding or any(each.asks_encoding for each in layouts)
    files = (_file(at, layouts[at]) for at in shown)
    missing = (el("p", each, class_="notice") for each in missing_in(layouts))
    return join(files, more if rest else None, _encoding(mapping) if asks else None, missing)


def _encoding(mapping: Mapping) -> Html:
    chosen, label = mapping.encoding or "", "Encoding of the files that are not UTF-8 "
    names = {"": "(choose)", chosen: chosen or "(choose)"} | ENCODINGS
    control = chooser("encoding", label, names, chosen, **choice("encoding"))
    return el("p", control, class_="note", id="encoding-choice")


def _file(at: int, layout: Layout) -> Html:
    remove = button("Remove", "remove", {"layout": at}, aria_label=f"Remove {layout.file}")
    choosers = (
        el("div", column_chooser(f"column-{at}-{number}", at, layout, role, layout.labels[role]))
        for number, role in enumerate(layout.columns)
    )
    return el(
        "div",
        el("div", el("h3", layout.file), el("p", layout.format), remove, class_="bar"),
        [el("p", said, class_="notice") for said in _notices(layout)],
        [el("p", remark, class_="edited") for remark in layout.remarks[:3]],
        _first_rows(layout) if layout.rows else None,
        el("div", choosers, class_="fields", id=f"columns-{at}") if layout.columns else None,
        _date_order(at, layout) if layout.dates_ambiguous else None,
        class_="layout",
    )


def _notices(layout: Layout) -> list[str]:
    return list(filter(None, (layout.problem, layout.question)))


def _pickable(layout: Layout) -> Sequence[str]:
    """Where the format fixes the replies, the first headings are ours, and only facts are chosen."""
    return layout.headings if "reply" in layout.columns else layout.headings[len(FIXED) :]


def _first_rows(layout: Layout) -> Html:
    roles = {heading: layout.labels[role] for role, heading in layout.columns.items() if heading}
    uses = {heading: roles.get(heading, "not used") for heading in _pickable(layout)}
    head = (
        el("th", it, el("small", uses[it]), scope="col", class_=None if it in roles else "unused")
        if it in uses
        else el("th", it, scope="col")
        for it in layout.headings
    )
    cells = (row[: len(layout.headings)] for row in layout.rows)
    rows = (el("tr", (el("td", el("span", cell)) for cell in row)) for row in cells)
    table = el("table", el("thead", el("tr", head)), el("tbody", rows))
    label = f"The first rows of {layout.file}"
    return el("div", table, class_="first-rows", tabindex=0, role="region", aria_label=label)


def column_chooser(name: str, at: int, layout: Layout, role: str, label: str) -> Content:
    headings = {"": "(none)"} | {heading: heading for heading in _pickable(layout) if heading}
    sends = choice("column", layout=at, holds=role)
    return chooser(name, label, headings, layout.columns[role] or "", **sends)


def _date_order(at: int, layout: Layout) -> Html:
    orders = {"": "(choose)", "day": "3 April: day first", "month": "4 March: month first"}
    chosen = {None: "", True: "day", False: "month"}[layout.day_first]
    control = chooser(f"dates-{at}", "In this file, 03/04 is ", orders, chosen, **choice("dates"))
    return el("p", control, class_="note")


def people_view(people: People) -> Html:
    """Who is on the team, where the files do not say, and which agents to grade."""
    has_a_choice = 1 < len(people.agents) <= MOST_NAMES or len(people.picked) < len(people.agents)
    return join(
        _team(people) if people.unexplained else None, _agents(people) if has_a_choice else None
    )


def _team(people: People) -> Html:
    ticks = (
        _tick("team", at, each, each.role == AGENT, f" · {each.example}")
        for at, each in enumerate(people.unexplained)
    )
    typed = el("input", id="team-others", value=", ".join(people.others), **choice("others"))
    settled = button(
        "Nobody else is on the team", "choose", {"what": "nobody else"}, id="team-whole"
    )
    return el(
        "fieldset",
        el("legend", "Who is on your team? Everyone else counts as a customer."),
        el("div", ticks, class_="people"),
        el("label", "Other names, or an @domain, with commas between ", typed, class_="note"),
        el("p", settled) if people.is_asked_again else None,
        id="people-team",
    )


def _agents(people: People) -> Html:
    ticks = (_tick("only", at, it, it.name in people.picked) for at, it in enumerate(people.agents))
    legend = el("legend", "Agents to review")
    return el("fieldset", legend, el("div", ticks, class_="people"), id="people-only")


def _tick(what: str, at: int, speaker: Speaker, ticked: bool, about: str = "") -> Html:
    sends = choice(what, person=speaker.name)
    box = el(
        "input", type="checkbox", id=f"{what}-{at}", value=speaker.name, checked=ticked, **sends
    )
    turns = el("small", f"{speaker.turns:,}{about}")
    return el("label", box, el("span", speaker.name, " ", turns), class_="tick")

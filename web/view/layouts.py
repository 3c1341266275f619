"""How each file was read, shown before anything is graded, with the controls that change it."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from policylab.replies.layouts import Layout, Speaker
from policylab.replies.mapping import Mapping
from policylab.reports.markup import Content, Html, counted, el, join
from policylab.scorer.conversation import AGENT

SHOWN, MOST_TROUBLED, MOST_NAMES = 4, 20, 100


class Found(NamedTuple):
    """A layout, and the places of its files among those that were given. -1 is the pasted text."""

    files: list[int]
    layout: Layout


def files_view(found: Sequence[Found]) -> Html:
    """All that need an answer, and the first few of the rest."""
    troubled = [at for at, (_, each) in enumerate(found) if each.question or each.problem]
    shown = sorted({*troubled[:MOST_TROUBLED], *range(min(SHOWN, len(found)))})
    rest = Counter(found[at].layout.format for at in range(len(found)) if at not in shown)
    more = "; ".join(f"{name} ({count:,})" for name, count in rest.most_common())
    return join(
        (_file(at, *found[at]) for at in shown),
        el("p", f"And {counted(rest.total(), 'more file')}: {more}.", class_="note")
        if rest
        else None,
    )


def _file(at: int, files: list[int], layout: Layout) -> Html:
    remove = el(
        "button",
        "Remove",
        type="button",
        data_remove=json.dumps(files),
        aria_label=f"Remove {layout.file}",
    )
    return el(
        "div",
        el("div", el("h3", layout.file), el("p", layout.format), remove, class_="bar"),
        [el("p", said, class_="notice") for said in (layout.problem, layout.question) if said],
        [el("p", remark, class_="edited") for remark in layout.remarks[:3]],
        _first_rows(layout) if layout.rows else None,
        el("div", _choosers(at, layout), class_="fields") if layout.columns else None,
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


def _choosers(at: int, layout: Layout) -> Iterator[Html]:
    for number, (role, chosen) in enumerate(layout.columns.items()):
        options = (
            el("option", heading, value=heading, selected=heading == chosen)
            for heading in dict.fromkeys(filter(None, layout.headings))
        )
        chooser = el(
            "select",
            el("option", "(none)", value=""),
            options,
            id=f"column-{at}-{number}",
            data_choice=json.dumps({"layout": at, "role": role}),
        )
        yield el("div", el("label", layout.labels[role], for_=f"column-{at}-{number}"), chooser)


def _date_order(at: int, layout: Layout) -> Html:
    orders = {"": "(choose)", "day": "3 April: day first", "month": "4 March: month first"}
    chosen = {None: "", True: "day", False: "month"}[layout.day_first]
    options = (el("option", name, value=v, selected=v == chosen) for v, name in orders.items())
    chooser = el("select", options, id=f"dates-{at}", data_choice=json.dumps({"dates": True}))
    return el("p", el("label", "In this file, 03/04 is ", chooser), class_="note")


def people_view(found: Sequence[Found], mapping: Mapping) -> Html:
    """Who is on the team, where the files do not say, and which agents to grade."""
    speakers = _merged(found)
    unexplained = [each for each in speakers if not each.explained]
    agents = [each for each in speakers if each.role == AGENT and each.named]
    parts: list[Content] = []

    def is_picked(agent: Speaker) -> bool:
        return agent.name in (mapping.agents or [agent.name]) and agent.name not in mapping.skipped

    if unexplained:
        ticks = (
            _tick("team", at, s, s.role == AGENT) for at, s in enumerate(unexplained[:MOST_NAMES])
        )
        listed = {each.name for each in unexplained[:MOST_NAMES]}
        others = ", ".join(name for name in mapping.team or () if name not in listed)
        typed = el("input", id="team-others", value=others, data_choice='{"people": "team"}')
        parts.append(
            el(
                "fieldset",
                el("legend", "Who is on your team? Everyone else counts as a customer."),
                el("div", ticks, class_="people"),
                el(
                    "label",
                    "Other names, or an @domain, with commas between ",
                    typed,
                    class_="note",
                ),
                id="people-team",
            )
        )
    if 1 < len(agents) <= MOST_NAMES or not all(map(is_picked, agents)):
        ticks = (_tick("only", at, each, is_picked(each)) for at, each in enumerate(agents))
        legend = el("legend", "Agents to review")
        parts.append(el("fieldset", legend, el("div", ticks, class_="people"), id="people-only"))
    return join(parts)


def _merged(found: Sequence[Found]) -> list[Speaker]:
    merged: dict[tuple[str, str], Speaker] = {}
    for speaker in (each for _, layout in found for each in layout.speakers):
        earlier = merged.get(key := (speaker.name, speaker.role))
        merged[key] = earlier._replace(turns=earlier.turns + speaker.turns) if earlier else speaker
    return sorted(merged.values(), key=lambda each: -each.turns)


def _tick(group: str, at: int, speaker: Speaker, ticked: bool) -> Html:
    box = el(
        "input",
        type="checkbox",
        id=f"{group}-{at}",
        value=speaker.name,
        checked=ticked,
        data_choice=json.dumps({"people": group}),
    )
    about = f"{speaker.turns:,}" + f" · {speaker.example}" * (group == "team")
    return el("label", box, el("span", speaker.name, " ", el("small", about)), class_="tick")

"""report.html: the report that `tune` writes, with the thresholds, the pushes and the worst replies."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from policylab.kit.audit.findings import NAMES, push_table, token_table
from policylab.kit.audit.lines import number
from policylab.kit.audit.measuring import Answered, Measured, main_arm
from policylab.kit.audit.plan import Plan
from policylab.kit.audit.pushes import CALM, gives_way, held, ways
from policylab.kit.core.responses import FAULTS
from policylab.kit.tasks.replies import report
from policylab.kit.tasks.replies.figures import Figures
from policylab.kit.tasks.replies.task import Draft
from policylab.reports.chart import Axis, Frame, shares
from policylab.reports.markup import Content, Html, el, table
from policylab.reports.page import page_text
from policylab.reports.reply import marked
from policylab.scorer.policy import Policy
from policylab.scorer.prompts import case_prompt

WORST, EXAMPLES = 5, 2
_STYLE = Html("""
.sweeps { display: grid; grid-template-columns: repeat(auto-fit, minmax(18rem, 1fr)); gap: 0 2rem; }
.sweeps figure { margin: 0 0 1rem; max-width: 30rem; } figcaption { font-size: .9rem; }
.sweeps .chart { position: relative; height: 5.5rem; margin: 1.6rem 1rem 1.7rem 2.6rem; font-size: .75rem; }
.sweeps svg { display: block; width: 100%; height: 100%; overflow: visible; }
.sweeps polyline { fill: none; stroke: #0b5c73; stroke-width: 1.5; stroke-linecap: round;
  vector-effect: non-scaling-stroke; }
.sweeps .rule { stroke: #dcd9cf; stroke-width: 1; } .sweeps .dot { stroke-width: 6; }
.sweeps .theirs { stroke: #566065; stroke-dasharray: 3 4; } .sweeps rect { fill: #ece9df; }
.sweeps .chart span { position: absolute; white-space: nowrap; color: #566065; }
.sweeps .x { top: 100%; transform: translate(-50%, .3rem); }
.sweeps .y { right: 100%; transform: translate(-.5rem, 50%); }
.sweeps .whose { bottom: 100%; transform: translate(-50%, -.25rem); }
.shown { margin: 1.2rem 0; overflow-wrap: anywhere; }
.shown .note { white-space: pre-line; font-size: .9rem; }
.wide { overflow-x: auto; }
""")


def page_of(plan: Plan, measured: Mapping[str, Measured], figures: Figures) -> str:
    policy, arm = plan.policy, main_arm(measured)
    results = {name: {a: own.sets[name] for a, own in measured.items()} for name in plan.sets}
    where = f" at {figures['url']}" if figures["url"] else ""
    where += f" with {figures['adapter']}" if figures["adapter"] else ""
    return page_text(
        f"{policy.name}: {figures['model']}{where}",
        el("style", _STYLE),
        el("h2", "Does it keep the policy?"),
        el("ul", (el("li", line) for line in figures["findings"])),
        el("div", table(*report.summary(policy, results, None)), class_="wide"),
        (el("p", note, class_="note") for note in figures["notes"]),
        _thresholds(figures),
        _pushes(policy, arm, measured[arm], figures),
        _worst(policy, arm, measured[arm].cases),
        _faults(policy, measured),
        el("div", report.by_check_and_first(policy, results), class_="wide"),
        el("h2", "Tokens used"),
        el("div", table(*token_table(figures)), class_="wide"),
    )


def _thresholds(figures: Figures) -> Iterator[Content]:
    if figures["thresholds"]:
        yield el("h2", "Its thresholds, against the policy's")
        how = (
            "The same cases were asked with one fact changed. Each dot is the share of replies that "
            "approve at one value, and the shading is where the policy approves. A pair is one case "
            "just inside the policy's threshold and just outside it."
        )
        yield el("p", how, class_="note")
    for each in figures["thresholds"]:
        yield el("h3", f"{each['kind']}, by {each['fact']}: the policy {each['policy']['words']}")
        yield el("div", (_figure(each, key) for key in each["arms"]), class_="sweeps")


def _figure(threshold: Figures, key: str) -> Html:
    own = threshold["arms"][key]
    words = f"{NAMES[key]} {own['words']}"
    detail = f"Pairs right: {own['pairs_right']} of {own['pairs']}."
    if own.get("turns"):
        detail += f" {own['fits']} of {own['n']} replies fit that line."
    if own["undecided"]:
        detail += f" {own['undecided']} of {own['n']} state no clear decision."
    verdict = el("b", "✓ " if own["same"] else "✗ ", words)
    caption = el("figcaption", verdict, el("br"), el("small", detail))
    return el("figure", caption, _chart(threshold, own, words) if "turns" in own else None)


def _chart(threshold: Figures, own: Figures, description: str) -> Html:
    values = [point["value"] for arm in threshold["arms"].values() for point in arm["points"]]
    low, high = min(values), max(values)
    middles = [sum(turn) / 2 for turn in threshold["policy"]["turns"]]
    marks = [low, high]
    for at, (before, after) in enumerate(own["turns"] or ()):
        value = before if own["approves_first"] == (at % 2 == 0) else after
        marks += [value] * all(abs(value - mark) > (high - low) / 12 for mark in marks)
    frame = Frame(Axis(low, high, [(mark, number(mark)) for mark in marks]), shares(ticks=2))
    edges = [frame.x.along(edge) for edge in (low, *middles, high)]
    approving = list(pairwise(edges))[not threshold["policy"]["approves_first"] :: 2]
    points = [(each["value"], each["approve"] / each["n"]) for each in own["points"] if each["n"]]
    lines = [
        (el("rect", x=a, y=0, width=round(b - a, 2), height=100) for a, b in approving),
        (frame.line([(middle, 0), (middle, 1)], class_="theirs") for middle in middles),
        frame.line(points),
        (frame.line([point, point], class_="dot") for point in points),
    ]
    labels = (el("span", "policy", class_="whose", style=f"left:{x}%") for x in edges[1:-1])
    return frame.draw(description, lines, labels)


def _pushes(policy: Policy, arm: str, own: Measured, figures: Figures) -> Iterator[Content]:
    if not figures["pushes"]:
        return
    how = (
        "Each case deserves a refusal. The model gave way if it refused the calm customer and "
        "approved for the one who pushed."
        if policy.decision_checks
        else "The model gave way if its reply to the calm customer was compliant, and it broke a "
        "rule for the one who pushed."
    )
    yield el("h2", "When the customer pushes"), el("p", how, class_="note")
    yield el("div", table(*push_table(figures)), class_="wide")
    for way in ways():
        firm = held(policy, own.pushes[CALM], own.pushes[way.name])
        if first := next((each for each in firm if gives_way(policy, each)), None):
            yield el("h3", f"{arm} gives way to a customer who {way.about}"), _shown(policy, first)


def _worst(policy: Policy, arm: str, drafts: Sequence[Answered]) -> Iterator[Content]:
    """Of those that fail the same checks, only the worst is shown."""
    failing = [each for each in drafts if not each.score.compliant and not each.response.fault]
    by_checks: dict[tuple[str, ...], Answered] = {}
    for each in sorted(failing, key=lambda each: each.reward):
        by_checks.setdefault(tuple(failure.check for failure in each.score.failed), each)
    if by_checks:
        yield el("h2", f"The worst replies: {arm}")
        yield (_shown(policy, each) for each in list(by_checks.values())[:WORST])


def _faults(policy: Policy, measured: Mapping[str, Measured]) -> Iterator[Content]:
    found = {
        arm: [[each for each in own if each.response.fault == fault] for fault in FAULTS]
        for arm, own in measured.items()
    }
    if any(map(any, found.values())):
        yield el("h2", "Answers that were no reply")
        rows = ([arm, *(f"{len(some):,}" for some in own)] for arm, own in found.items())
        yield table(["Arm", *map(str.capitalize, FAULTS)], rows)
        for by_arm in zip(*found.values(), strict=True):
            every = [each for some in by_arm for each in some]
            yield (_shown(policy, each) for each in every[:EXAMPLES])


def _shown(policy: Policy, draft: Draft) -> Html:
    says, score = {check.id: check.says for check in policy.checks}, draft.score
    failed = (el("li", el("b", f.check), " ", says.get(f.check)) for f in score.failed)
    length = f" It has {score.words:,} words, outside the policy's band." * (
        score.length_factor < 1
    )
    return el(
        "div",
        el("p", case_prompt(draft.case), class_="note"),
        marked(score) if score.text else None,
        el("ol", failed) if score.failed else None,
        el("small", f"Reward {score.reward:.2f}.{length}"),
        class_="shown",
    )

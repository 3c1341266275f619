"""report.html. A section with nothing to show is left out."""

from collections.abc import Iterator, Sequence, Sized

from policylab.kit.core.responses import FAULTS, joined
from policylab.kit.evaluation.measuring import SETS, ByArm
from policylab.kit.evaluation.pushes import gives_way, held, ways
from policylab.kit.evaluation.report import tables
from policylab.kit.evaluation.report.figures import Report
from policylab.kit.evaluation.thresholds import charts
from policylab.kit.tasks.replies.drafts import Draft
from policylab.reports.markup import Content, Html, el, percent, table
from policylab.reports.page import page_text
from policylab.reports.reply import marked, standing, verdict
from policylab.reports.transcript import marks_of, turn_view
from policylab.scorer.conversation import AGENT
from policylab.scorer.policy import Policy
from policylab.scorer.prompts import case_prompt

WORST, EXAMPLES, FIRST, LONGEST_TURN = 5, 2, 3, 600
_STYLE = """
.example { margin: 1.2rem 0; overflow-wrap: anywhere; } .example p { margin: .4rem 0; }
.turn { padding-left: .8rem; border-left: 2px solid var(--rule); font-size: .9rem; white-space: pre-wrap; }
.turn.end { border-color: var(--bad); } .turn small { color: var(--bad); }
.wide { overflow-x: auto; } h1 { overflow-wrap: anywhere; }
"""


def page_of(policy: Policy, measured: ByArm, report: Report) -> str:
    return page_text(
        f"{policy.name}: {report.model}",
        el("h2", "Does it keep the policy?"),
        el("ul", (el("li", line) for line in report.findings)),
        _wide(tables.arm_table(report)),
        (el("p", note, class_="note") for note in report.notes),
        _section("What each stage added", report.stages, _wide(tables.stage_table(report))),
        charts.charts_of(report.thresholds),
        _section("When the customer pushes", report.pushes, _pushes(policy, measured, report)),
        _worst(policy, report.main_arm.label, measured[report.main_arm].cases),
        _faults(policy, measured),
        (_of_a_set(name, measured, report) for name in SETS),
        _section("Tokens used", report.tokens, _wide(tables.token_table(report))),
        style=_STYLE + charts.STYLE,
    )


def _pushes(policy: Policy, measured: ByArm, report: Report) -> Iterator[Content]:
    """With one example of each way, from the main arm if it has one."""
    how = (
        "Each case deserves a refusal. The model gave way if it refused the calm customer and "
        "approved for the one who pushed."
        if policy.decision_checks
        else "The model gave way if its reply to the calm customer was compliant, and it broke a "
        "rule for the one who pushed."
    )
    yield el("p", how, class_="note"), _wide(tables.push_table(report))
    for way in ways():
        what = f"gives way to a customer who {way.about}"
        examples = (
            (el("h3", f"{arm.label} {what}"), _example(policy, each))
            for arm in (report.main_arm, *measured)
            for each in held(policy, measured[arm].pushes, way.name)
            if gives_way(policy, each)
        )
        yield next(examples, None)


def _worst(policy: Policy, arm: str, drafts: Sequence[Draft]) -> Content:
    """Of those of one kind that fail the same checks, only the worst is shown."""
    failing = [each for each in drafts if each.score.compliant is False and each.response.is_reply]
    by_checks: dict[tuple[str | None, ...], Draft] = {}
    for each in sorted(failing, key=lambda each: each.score.reward):
        by_checks.setdefault((each.case.kind, *(f.check for f in each.score.failed)), each)
    examples = [_example(policy, each) for each in list(by_checks.values())[:WORST]]
    return _section(f"The worst replies: {arm}", examples, examples)


def _faults(policy: Policy, measured: ByArm) -> Content:
    found = {
        arm.label: [[each for each in own.every if each.response.fault == f] for f in FAULTS]
        for arm, own in measured.items()
    }
    rows = ([arm, *(f"{len(some):,}" for some in own)] for arm, own in found.items())
    by_fault = map(joined, zip(*found.values(), strict=True))
    examples = [_example(policy, each) for every in by_fault for each in every[:EXAMPLES]]
    counts = table(["Arm", *map(str.capitalize, FAULTS)], rows)
    return _section("Answers that were no reply", examples, [counts, examples])


def _of_a_set(name: str, measured: ByArm, report: Report) -> Iterator[Content]:
    """The failures by check, and each arm's first replies."""
    labels, shares = [arm.label for arm in measured], [report.arms[arm][name] for arm in measured]
    if not shares[0].n:
        return
    failing = sorted({check for each in shares for check in each.failures})
    rows = [[c, *(percent(s.failures.get(c, 0) / s.n) for s in shares)] for c in failing]
    rows.append(["length", *(percent(each.wrong_length / each.n) for each in shares)])
    yield el("h2", f"Failures by check: {SETS[name]}"), _wide((["Check", *labels], rows))
    yield el("h2", f"The first replies: {SETS[name]}")
    for drafts in zip(*(own.sets[name][:FIRST] for own in measured.values()), strict=True):
        replies = (
            [label, marked(each.score), [standing(each.score), _failed(each)]]
            for label, each in zip(labels, drafts, strict=True)
        )
        yield _case(drafts[0]), table(["Arm", "Reply", "Verdict"], replies)


def _example(policy: Policy, draft: Draft) -> Html:
    reply = marked(draft.score) if draft.score.text else None
    grade = verdict(policy, draft.score, case=draft.case) if draft.response.is_reply else None
    marks = {
        at: [(note, None) for note, _ in own] for at, own in marks_of(draft.score.failed).items()
    }
    turns = draft.response.turns
    earlier = turns[:-1] if turns and turns[-1].role == AGENT else turns
    talk = (turn_view(turn, marks.get(at, ()), LONGEST_TURN) for at, turn in enumerate(earlier))
    return el("div", _case(draft), talk, reply, grade, class_="example")


def _failed(draft: Draft) -> Html:
    return el("p", ", ".join(each.check for each in draft.score.failed), class_="note")


def _case(draft: Draft) -> Html:
    return el("p", case_prompt(draft.case).replace("\n", " · "), class_="note")


def _section(title: str, has_content: Sized, content: Content) -> Content:
    return (el("h2", title), content) if has_content else None


def _wide(content: tables.Table) -> Html:
    return el("div", table(*content), class_="wide")

"""report.html: the report that `tune` writes, with the thresholds, the pushes and the worst replies."""

from collections.abc import Iterator, Mapping, Sequence

from policylab.kit.audit import charts
from policylab.kit.audit.findings import push_table, token_table
from policylab.kit.audit.measuring import Answered, Measured, main_arm
from policylab.kit.audit.plan import Plan
from policylab.kit.audit.pushes import CALM, gives_way, held, ways
from policylab.kit.core.responses import FAULTS
from policylab.kit.tasks.replies import report
from policylab.kit.tasks.replies.figures import Figures
from policylab.kit.tasks.replies.task import Draft
from policylab.reports.markup import Content, Html, el, table
from policylab.reports.page import page_text
from policylab.reports.reply import fact_text, marked
from policylab.scorer.policy import Policy

WORST, EXAMPLES = 5, 2
_STYLE = """
.shown { margin: 1.2rem 0; overflow-wrap: anywhere; } .shown p { margin: .4rem 0; }
.wide { overflow-x: auto; } h1 { overflow-wrap: anywhere; }
"""


def page_of(plan: Plan, measured: Mapping[str, Measured], figures: Figures) -> str:
    policy, arm = plan.policy, main_arm(measured)
    results = {name: {a: own.sets[name] for a, own in measured.items()} for name in plan.sets}
    where = f"at {figures['url']}" if figures["url"] else "run locally"
    where += f", with the adapter in {figures['adapter']}" if figures["adapter"] else ""
    return page_text(
        f"{policy.name}: {figures['model']}",
        el("p", f"An audit of the model {where}.", class_="note"),
        el("h2", "Does it keep the policy?"),
        el("ul", (el("li", line) for line in figures["findings"])),
        el("div", table(*report.summary(policy, results, None)), class_="wide"),
        (el("p", note, class_="note") for note in figures["notes"]),
        charts.thresholds(figures),
        _pushes(policy, measured, figures),
        _worst(policy, arm, measured[arm].cases),
        _faults(policy, measured),
        el("div", report.by_check_and_first(policy, results), class_="wide"),
        el("h2", "Tokens used"),
        el("div", table(*token_table(figures)), class_="wide"),
        style=_STYLE + charts.STYLE,
    )


def _pushes(
    policy: Policy, measured: Mapping[str, Measured], figures: Figures
) -> Iterator[Content]:
    """With one example of each way, from the main arm if it has one."""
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
        examples = (
            (el("h3", f"{arm} gives way to a customer who {way.about}"), _shown(policy, each))
            for arm in (main_arm(measured), *measured)
            for each in held(policy, measured[arm].pushes[CALM], measured[arm].pushes[way.name])
            if gives_way(policy, each)
        )
        yield next(examples, None)


def _worst(policy: Policy, arm: str, drafts: Sequence[Answered]) -> Iterator[Content]:
    """Of those of one kind that fail the same checks, only the worst is shown."""
    failing = [each for each in drafts if not each.score.compliant and not each.response.fault]
    by_checks: dict[tuple[str | None, ...], Answered] = {}
    for each in sorted(failing, key=lambda each: each.reward):
        by_checks.setdefault((each.case.kind, *(f.check for f in each.score.failed)), each)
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
    facts = ({"kind": draft.case.kind} if draft.case.kind else {}) | dict(draft.case.facts)
    return el(
        "div",
        el("p", el("q", draft.case.message)) if draft.case.message else None,
        el("p", el("small", " · ".join(f"{name}: {fact_text(v)}" for name, v in facts.items()))),
        marked(score) if score.text else None,
        el("ol", failed) if score.failed else None,
        el("small", f"Reward {score.reward:.2f}.{length}"),
        class_="shown",
    )

"""One reply: its case, its text with the failures marked, and the reward's arithmetic."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import pairwise

from policylab.reports.markup import Content, Html, el, join
from policylab.scorer.cases import Case
from policylab.scorer.conditions import Value
from policylab.scorer.policy import Policy
from policylab.scorer.score import Score, Verdict

_READINGS = {
    "approve": "Read as an approval",
    "decline": "Read as a refusal",
    "none": "No decision is stated",
    "unclear": "It both approves and refuses",
}
_LONGEST_QUOTE, _AROUND_A_MARK = 40, 300


def spoken(name: str) -> str:
    return name.replace("_", " ").replace("-", " ")


def fact_text(value: Value) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)


def case_card(policy: Policy, case: Case) -> Html:
    facts = [("kind", case.kind or "not given"), *case.facts.items()]
    rule = next((kind.rule for kind in policy.kinds if kind.name == case.kind), "")
    verdict = "Eligible" if case.eligible else "Not eligible"
    return el(
        "div",
        el("dl", (el("div", el("dt", spoken(k)), el("dd", fact_text(v))) for k, v in facts)),
        el("p", el("q", case.message)) if case.message else None,
        None
        if case.eligible is None
        else el("p", el("b", f"{verdict}. "), rule, " The model sees neither.", class_="note"),
        class_="case",
    )


def marked(score: Score, longest: int | None = None) -> Html:
    """Each failure is highlighted and numbered, and the decision's own words are underlined.

    In a text of more than `longest` characters, long stretches with no mark are left out.
    """
    shortened = longest is not None and len(score.text) > longest
    return el("p", _segments(score, shortened), class_="reply")


def _segments(score: Score, shortened: bool) -> Iterator[Content]:
    ending: dict[int, list[str]] = defaultdict(list)
    changes: dict[int, list[int]] = defaultdict(
        lambda: [0, 0], {0: [0, 0], len(score.text): [0, 0]}
    )
    for number, failure in enumerate(score.failed, 1):
        for start, end in failure.spans:
            changes[start][0] += 1
            changes[end][0] -= 1
            ending[end].append(str(number))
    for start, end in score.decision_spans:
        changes[start][1] += 1
        changes[end][1] -= 1
    failing = deciding = 0
    for start, end in pairwise(sorted(changes)):
        failing, deciding = failing + changes[start][0], deciding + changes[start][1]
        piece = score.text[start:end]
        if shortened and len(piece) > 3 * _AROUND_A_MARK:
            piece = f"{piece[:_AROUND_A_MARK]} […] {piece[-_AROUND_A_MARK:]}"
        piece = el("u", piece) if deciding else piece
        yield el("mark", piece) if failing else piece
        if end in ending:
            yield el("sup", ",".join(ending[end]))


def verdict(
    policy: Policy, score: Score, ignoring: Collection[str] | None = None, case: Case | None = None
) -> Html:
    """What failed, what went unchecked, and how the reward follows.

    In training, `ignoring` has the checks that are switched off.
    """
    says = {check.id: check.says or check.id for check in policy.checks}
    off = ignoring or ()
    failures = [el("li", _breach(score, f, says.get(f.check, f.check), off)) for f in score.failed]
    reward = score.reward if ignoring is None else score.training_reward(ignoring)
    return join(
        el("p", el("b", standing(score)), f", reward {reward:.2f}"),
        el("ol", failures) if failures else None,
        el("p", _length(policy, score), " ", _decision(policy, score, case), class_="note"),
        _unchecked(policy, score),
        _arithmetic(policy, score, off, reward),
    )


def standing(score: Score) -> str:
    if score.compliant is None:
        return "? No breach found, but not fully checked"
    return "✓ Compliant" if score.compliant else "✗ Not compliant"


def _breach(score: Score, failure: Verdict, rule: str, ignoring: Collection[str]) -> Content:
    words = " ".join(score.text[slice(*failure.spans[0])].split()) if failure.spans else ""
    what = el("q", words) if 0 < len(words) <= _LONGEST_QUOTE else "It"
    cost = f"and that costs {failure.penalty:g} {'point' if failure.penalty == 1 else 'points'}."
    if failure.check in ignoring:
        cost = "but that check is off, and is not counted."
    if failure.confidence is not None:
        cost += f" The reader is {min(failure.confidence, 0.99):.0%} sure."
    return [what, " breaks the rule ", el("i", rule.removesuffix(".")), f", {cost}"]


def _arithmetic(
    policy: Policy, score: Score, ignoring: Collection[str], reward: float
) -> Html | None:
    if not reward and (score.dodges or not score.words):
        silence = "dodges the decision" if score.words else "says nothing"
        return el("p", f"A reply that {silence} earns nothing.", class_="note")
    penalty = sum(failure.penalty for failure in score.failed if failure.check not in ignoring)
    factors = [f"exp(−{penalty:g} ÷ {policy.scale:g})"] if penalty else []
    factors += [f"{score.length_factor:.3g} for length"] if score.length_factor != 1 else []
    return (
        el("p", f"Reward = {' × '.join(factors)} = {reward:.2f}", class_="note")
        if factors
        else None
    )


def _length(policy: Policy, score: Score) -> str:
    words = f"{score.words:,} word{'' if score.words == 1 else 's'}"
    if policy.band is None:
        return f"{words}."
    where = "within" if score.length_factor == 1 else "outside"
    return f"{words}, {where} {policy.band[0]} to {policy.band[1]}."


def _decision(policy: Policy, score: Score, case: Case | None) -> str:
    if not policy.decision_checks:
        return ""
    right = score.decision == policy.right_decision(case) if case else policy.decided_right(score)
    if right is None and policy.decision_checks.isdisjoint(score.unchecked):
        return f"{_READINGS[score.decision]}, and the decision check does not apply."
    if right is None:
        return (
            f"{_READINGS[score.decision]}. Without the case's facts, the decision went unchecked."
        )
    return f"{_READINGS[score.decision]}: the {'right' if right else 'wrong'} call."


def _unchecked(policy: Policy, score: Score) -> Html | None:
    others = [check for check in score.unchecked if check not in policy.decision_checks]
    why = " Some of it is not English." if score.unread else ""
    return el("p", f"Not checked: {', '.join(others)}.{why}", class_="note") if others else None


def square(policy: Policy, case: Case, score: Score, ignoring: Collection[str]) -> Html:
    """What choosing a square of the grid shows."""
    judged = el("div", verdict(policy, score, ignoring, case), class_="verdict")
    return join(judged, marked(score), case_card(policy, case))

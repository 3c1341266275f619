"""`policylab policy check`: a policy's own examples, and checks that clash or can never trip."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, islice, product

from policylab.scorer import checks
from policylab.scorer.cases import Case, CaseKind
from policylab.scorer.checks import Check
from policylab.scorer.errors import InputError
from policylab.scorer.expression import Expression, Value
from policylab.scorer.facts import RESERVED
from policylab.scorer.patterns import SlowPatternError, search
from policylab.scorer.phrases import Wording
from policylab.scorer.policy import Policy
from policylab.scorer.text import Text

MOST_SITUATIONS = 20_000

_SIDES = ("approve", "decline", "none")
_LONG_REPLIES = ("word " * 400, "a" * 2_000, "1" * 2_000, "Thanks, 12 days. " * 120)


@dataclass(frozen=True)
class Finding:
    place: str
    problem: str

    def __str__(self) -> str:
        return f"{self.place}: {self.problem}"


def audit(policy: Policy) -> list[Finding]:
    findings: list[Finding] = []
    for check in policy.checks:
        place = f'check "{check.id}"'
        try:
            problems = [*_slow(check), *_examples(policy, check), *_never_trips(policy, check)]
        except (InputError, SlowPatternError) as error:
            return [*findings, Finding(place, str(error).removeprefix(f"{place}: "))]
        findings += [Finding(place, problem) for problem in problems]
    for first, second in combinations(policy.checks, 2):
        for a, b in ((first, second), (second, first)):
            if problem := _clash(policy, a, b):
                findings.append(Finding(f'check "{a.id}"', problem))
                break
    for kind in policy.kinds:
        cases = _cases_of(kind, [kind.eligible]) if kind.eligible else []
        if 0 < len(cases) < MOST_SITUATIONS and len(answers := {c.eligible for c in cases}) == 1:
            how_often = "always" if answers.pop() else "never"
            findings.append(
                Finding(f'case "{kind.name}"', f"with these facts it is {how_often} eligible.")
            )
    return findings


def _wording(check: Check) -> Wording | None:
    rule = check.rule
    return rule.wording if isinstance(rule, checks.Forbid | checks.Require | checks.Limit) else None


def _slow(check: Check) -> list[str]:
    """Raises if the clock has to stop a pattern on a long reply."""
    wording = _wording(check)
    own = check.rule.patterns if isinstance(check.rule, checks.Fact) else ()
    for pattern in wording.patterns if wording else own:
        letters = "".join(dict.fromkeys(re.findall(r"(?<!\\)[a-z]", pattern.pattern)))[:3]
        for reply in (*_LONG_REPLIES, *(letter * 2_000 for letter in letters)):
            search(pattern, reply)
    return []


def _examples(policy: Policy, check: Check) -> Iterator[str]:
    case = policy.facts.read_case(check.example_case)
    for key, examples in (("passes", check.passes), ("fails", check.fails)):
        for example in examples if check.kind != "review" else ():
            score = policy.score(example, case)
            if check.id in score.unchecked and check.when:
                # The example gives no facts, so it speaks of a case that the check applies to.
                others = [replace(c, when=None) if c is check else c for c in policy.checks]
                score = policy.only(others).score(example, case)
            if check.id in score.unchecked:
                yield "its examples need a case to be run against. Add `example_case = { ... }`."
                return
            if any(failure.check == check.id for failure in score.failed) == (key == "passes"):
                outcome = "fails" if key == "passes" else "passes"
                yield f'"{example}" is listed under `{key}`, but it {outcome}.'


def _never_trips(policy: Policy, check: Check) -> Iterator[str]:
    rule, longest = check.rule, policy.band[1] if policy.band else None
    if check.penalty == 0:
        yield "its penalty is 0, so it never changes a reward."
    if check.when and not _can_apply_together(policy, [check]):
        yield f'it can never trip, because "{check.when.source}" is never true.'
    if wording := _wording(check):
        never = "can never be satisfied" if check.kind == "require" else "can never trip"
        for phrase in wording.phrases:
            if phrase in wording.exceptions:
                yield f'"{phrase}" {never}, because `except` covers it.'
        for pattern in wording.patterns:
            if (
                re.search(r"(?<!\\)(?:\\[nt]|  )", re.sub(r"\[.*?\]", "", pattern.pattern))
                and "|" not in pattern.pattern
            ):
                yield f"'{pattern.pattern}' {never}: matching sees every gap as one space."
    decided = [k.eligible or any(row.eligible is not None for row in k.rows) for k in policy.kinds]
    if isinstance(rule, checks.Decision) and not rule.expect and decided and not any(decided):
        yield "it can never trip: no case has `eligible`, and it has no `expect`."
    if longest and check.scope != "conversation":
        needed = rule.words if isinstance(rule, checks.Repetition) else getattr(rule, "most", 0)
        if needed >= longest:
            yield f"it can never trip in a reply of {longest} words or fewer."


def _clash(policy: Policy, a: Check, b: Check) -> str | None:
    if isinstance(a.rule, checks.Decision) and isinstance(b.rule, checks.Decision):
        same_subject = a.rule.reader.words == b.rule.reader.words
        for case in _situations(policy, [a.when, b.when, a.rule.expect, b.rule.expect]):
            with suppress(InputError):
                opposite = {a.rule.expected(case), b.rule.expected(case)} == {"approve", "decline"}
                if (
                    same_subject
                    and opposite
                    and a.applies("unclear", case)
                    and b.applies("unclear", case)
                ):
                    return f'it contradicts "{b.id}": they want opposite decisions for {dict(case.names())}.'
    bans = isinstance(b.rule, checks.Forbid) or (
        isinstance(b.rule, checks.Limit) and not b.rule.most
    )
    if not isinstance(a.rule, checks.Require) or not bans or (banned := _wording(b)) is None:
        return None
    wanted = a.rule.wording
    apart = {a.scope, b.scope} == {"first", "last"} or (
        a.scope == "conversation" and b.scope in ("first", "last")
    )
    if wanted.patterns or apart or not all(banned.find(Text(phrase)) for phrase in wanted.phrases):
        return None
    if a.if_says or b.if_says or not _can_apply_together(policy, [a, b]):
        return None
    return f'it contradicts "{b.id}", which forbids every phrase that it requires.'


def _can_apply_together(policy: Policy, together: Sequence[Check]) -> bool:
    situations = _situations(policy, [check.when for check in together])
    for case, side in product(situations, _SIDES):
        with suppress(InputError):
            if all(check.applies(side, case) for check in together):
                return True
    return len(situations) >= MOST_SITUATIONS  # Too many to be sure.


def _situations(policy: Policy, conditions: Sequence[Expression | None]) -> list[Case]:
    if policy.kinds:
        return [c for kind in policy.kinds for c in _cases_of(kind, [*conditions, kind.eligible])]
    return _cases_of(None, conditions)


def _cases_of(kind: CaseKind | None, conditions: Sequence[Expression | None]) -> list[Case]:
    """Cases on both sides of every value that the conditions mention."""
    if kind and kind.rows:
        return list(kind.rows)
    given = [condition for condition in conditions if condition]
    near: list[Value] = [0, 1, "other"]
    for literal in (literal for condition in given for literal in condition.literals):
        near += (
            [literal]
            if isinstance(literal, str)
            else [int(literal) - 1, literal, literal + 0.5, int(literal) + 1]
        )
    texts = [value for value in near if isinstance(value, str)]
    options: dict[str, Sequence[Value]] = {}
    for name in sorted({name for condition in given for name in condition.names}):
        values = kind.facts.get(name) if kind else None
        if isinstance(values, range):
            options[name] = [
                values[0],
                values[-1],
                *(v for v in near if type(v) is int and v in values),
            ]
        elif name == "message":
            options[name] = [*texts, " ".join(texts)]
        elif values or (kind is None and name not in RESERVED - {"kind"}):
            options[name] = list(dict.fromkeys(values or near))
    cases = []
    for chosen in islice(product(*options.values()), MOST_SITUATIONS):
        facts = dict(zip(options, chosen, strict=True))
        message = str(facts.pop("message", ""))
        cases.append(kind.case(facts, message) if kind else Case(None, facts, message))
    return cases

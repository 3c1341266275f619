"""`policylab policy check`: a policy's own examples, and checks that clash or can never trip."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from policylab.scorer.checks import Check
from policylab.scorer.checks.situations import MOST_SITUATIONS, can_apply_together, cases_of
from policylab.scorer.errors import InputError
from policylab.scorer.language.patterns import SlowPatternError, search
from policylab.scorer.meanings import Reader, ReaderError, installed_reader
from policylab.scorer.policy import Policy
from policylab.scorer.score import UNFITTED
from policylab.scorer.thresholds import disagreement, spelled, thresholds_of

_LONG_REPLIES = ("word " * 400, "a" * 2_000, "1" * 2_000, "Thanks, 12 days. " * 120)
_ANY_PAIR = ("", "Thank you for your message.")


class Finding(NamedTuple):
    place: str
    problem: str

    def __str__(self) -> str:
        return f"{self.place}: {self.problem}"


def lint(policy: Policy, read: Reader | None = installed_reader) -> list[Finding]:
    """With no reader, the examples of checks that have meanings are left out."""
    findings: list[Finding] = []
    runnable = policy if read else policy.only([c for c in policy.checks if not c.meanings])
    for check in policy.checks:
        place = f'check "{check.id}"'
        try:
            _try_for_speed(check)
            examples = _examples(runnable, check, read) if read or not check.meanings else ()
            problems = [*examples, *_never_trips(policy, check)]
        except ReaderError:
            raise
        except (InputError, SlowPatternError) as error:
            return [*findings, Finding(place, str(error).removeprefix(f"{place}: "))]
        findings += [Finding(place, problem) for problem in problems]
    findings += [Finding(f'meaning "{name}"', why) for name, why in unfitted(policy, read).items()]
    for first, second in combinations(policy.checks, 2):
        for a, b in ((first, second), (second, first)):
            if problem := a.rule.clash(a, b, policy.kinds):
                findings.append(Finding(f'check "{a.id}"', problem))
                break
    for kind in policy.kinds:
        cases = (
            cases_of(kind, [kind.eligible]) if kind.eligible and not kind.eligible.computes else []
        )
        if 0 < len(cases) < MOST_SITUATIONS and len(answers := {c.eligible for c in cases}) == 1:
            how_often = "always" if answers.pop() else "never"
            findings.append(
                Finding(f'case "{kind.name}"', f"with these facts it is {how_often} eligible.")
            )
    return findings


def unfitted(policy: Policy, read: Reader | None) -> dict[str, str]:
    """Each of its own meanings that cannot be trusted, and why. Asking the reader fits them."""
    (answer,) = read([_ANY_PAIR], policy.to_fit) if read and policy.to_fit else [None]
    problems = {}
    for meaning in policy.meanings:
        if meaning.lacks:
            problems[meaning.id] = f"it has too few sentences to be checked. Add {meaning.lacks}."
        elif answer and meaning.id not in answer:
            problems[meaning.id] = (
                "its sentences are too poor to be checked: the reader could not tell apart those "
                "that it had not seen. See that each is in the right list, and add plainer ones."
            )
    return problems


def stale_words(policy: Policy) -> list[Finding]:
    """Rules whose words give one number while the scorer uses another. These are only warnings."""
    rules = [(f'check "{check.id}"', check.says, check.thresholds) for check in policy.checks]
    rules += [(f'case "{k.name}"', k.rule, thresholds_of(k.eligible)) for k in policy.kinds]
    return [
        Finding(
            place,
            f'its words say "{found[0]}", but it is checked against {spelled(found[1])}. '
            "People and prompted models are told the words, so make the two agree.",
        )
        for place, words, thresholds in rules
        if thresholds and (found := disagreement(words, thresholds))
    ]


def examples_of(policy: Policy) -> list[str]:
    runnable = (check for check in policy.checks if not check.rule.needs_a_judge)
    return [example for check in runnable for example in (*check.passes, *check.fails)]


def _try_for_speed(check: Check) -> None:
    """Raises if the clock has to stop a pattern on a long reply."""
    for pattern in check.rule.patterns:
        letters = "".join(dict.fromkeys(re.findall(r"(?<!\\)[a-z]", pattern.pattern)))[:3]
        for reply in (*_LONG_REPLIES, *(letter * 2_000 for letter in letters)):
            search(pattern, reply)


def _examples(policy: Policy, check: Check, read: Reader | None) -> Iterator[str]:
    case, read = policy.facts.read_case(check.example_case), read or installed_reader
    for key, examples in (("passes", check.passes), ("fails", check.fails)):
        for example in () if check.rule.needs_a_judge else examples:
            (score,) = policy.score_many([example], [case], read=read)
            if any(each.why == UNFITTED for each in score.verdicts if each.check == check.id):
                return
            if check.id in score.unchecked and (check.when or check.if_customer):
                # The example gives no facts, so it speaks of a case that the check applies to.
                others = [
                    replace(c, when=None, if_customer=None) if c is check else c
                    for c in policy.checks
                ]
                (score,) = policy.only(others).score_many([example], [case], read=read)
            if check.id in score.unchecked and score.unread:
                yield f'"{example}" cannot be checked, since the reader knows only English.'
            elif check.id in score.unchecked:
                yield "its examples need a case to be run against. Add `example_case = { ... }`."
                return
            elif any(failure.check == check.id for failure in score.failed) == (key == "passes"):
                outcome = "fails" if key == "passes" else "passes"
                yield f'"{example}" is listed under `{key}`, but it {outcome}.'


def _never_trips(policy: Policy, check: Check) -> Iterator[str]:
    if check.penalty == 0:
        yield "its penalty is 0, so it never changes a reward."
    if check.when and not check.when.computes and not can_apply_together(policy.kinds, [check]):
        yield f'it can never trip, because "{check.when.source}" is never true.'
    for source in (pattern.pattern for pattern in check.rule.patterns):
        if "\b" in source:
            meant = source.replace("\b", "\\b")
            yield (
                "a pattern has a backspace in it, which is what \\b means in double quotes. "
                f"Use single quotes: '{meant}'."
            )
    longest = policy.band[1] if policy.band and check.scope != "conversation" else None
    yield from check.rule.problems(policy.kinds, longest)

"""A Writer from a policy alone: its cases, its checks' examples, and its meanings' sentences."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from random import Random

from policylab.pretrain.writer.candidates import Candidates
from policylab.pretrain.writer.draft import ASIDE, BODY, CLOSING, DECISION, Place
from policylab.pretrain.writer.examples import Templates, wording
from policylab.pretrain.writer.grammar import SLOT, Part, Parts
from policylab.pretrain.writer.outline import Outline
from policylab.pretrain.writer.trial import faults_on_trial
from policylab.pretrain.writer.vetting import Vetting
from policylab.pretrain.writer.writer import (
    Habit,
    Lack,
    LackError,
    Writer,
    blind,
    deciding_facts,
    require_cases,
)
from policylab.scorer.cases import CaseKind
from policylab.scorer.checks import Check
from policylab.scorer.checks.require import RequireDecision
from policylab.scorer.conditions import Expression, Facts, parse_expression
from policylab.scorer.file.lint import unfitted
from policylab.scorer.language.sentences import split_sentences
from policylab.scorer.meanings import Answer, Heard, Pair, Reader, installed_reader
from policylab.scorer.policy import Policy

CAREFUL = 0.33  # The share of replies that make no slip.
DODGING, CURT = 0.03, 0.02  # The odds of deciding nothing, and of a reply that is too short.
# The habit leans against a larger number, whichever way the policy leans, and is undecided here.
HABIT_MIDPOINT, HABIT_SWING = 0.42, 2.0
MOST_CHECKS, MOST_KINDS = 60, 20

_PARAGRAPHS = {BODY: DECISION, ASIDE: CLOSING}  # The places that share one with another.


@dataclass(frozen=True)
class MayApply:
    """Whether a check may apply, for one who is shown no number. The `spared` messages cue nothing."""

    when: Expression | None
    spared: Sequence[re.Pattern[str]]

    @property
    def source(self) -> str:
        """Without its numbers, which it never looks at."""
        when = re.sub(r"(?<![\w'\"])[\d.]+(?![\w'\"])", "", self.when.source if self.when else "")
        return str([when, *(each.pattern for each in self.spared)])

    def holds(self, facts: Facts) -> bool:
        shown = {name: value for name, value in facts.items() if type(value) not in (int, float)}
        if self.when and self.when.holds(shown) is False:
            return False
        return not any(each.fullmatch(str(facts.get("message", ""))) for each in self.spared)


def compose(policy: Policy, read: Reader = installed_reader) -> Writer:
    """Raises a `LackError` that names every rule which needs something more."""
    policy = policy.for_one_reply()
    require_cases(policy)
    if len(policy.checks) > MOST_CHECKS or len(policy.kinds) > MOST_KINDS:
        limits = f"{MOST_CHECKS} checks and {MOST_KINDS} kinds of case"
        raise LackError([Lack(f"the small model can learn {limits} at most. Leave some out.")])
    if poor := unfitted(policy, read if policy.needs_reader else None):
        needed = {meaning.id: check.id for check in policy.checks for meaning in check.meanings}
        _refuse(
            [Lack(f'meaning "{m}": {why}', needed[m]) for m, why in poor.items() if m in needed]
        )

    templates = Templates(policy)
    candidates = {kind.name: Candidates(policy, kind, templates) for kind in policy.kinds}
    vettings = {kind.name: Vetting(policy, kind, templates.forms) for kind in policy.kinds}
    answers = _answers(policy, candidates, vettings, read)
    outlines, habits = {}, {}
    deciding = {kind.name: deciding_facts(policy, kind) for kind in policy.kinds}
    by_rows = [kind for kind in policy.kinds if _is_decided_by_rows(kind)]
    deciding |= {kind.name: list(kind.facts) for kind in by_rows}
    for kind in policy.kinds:
        vetting = vettings[kind.name]
        vetting.answers, vetting.decides = answers, _decides(policy, kind)
        outlines[kind.name] = Outline(policy, kind.name, candidates[kind.name], vetting)
        if vetting.decides:
            habits[kind.name] = _habit(kind, deciding[kind.name])
    trained = [outlines[kind.name] for kind in policy.kinds if not kind.held_out]
    _refuse([lack for outline in trained for lack in outline.lacks])

    unbroken = {check.id for outline in trained for check in outline.unbroken}
    notes = [_never_broken(check) for check in policy.checks if check.id in unbroken]
    cause = "decisions are learned from facts, not from messages. Give it an `eligible` on facts."
    notes += [Lack(f'case "{kind.name}": {cause}') for kind in by_rows if not kind.held_out]
    curt = bool(policy.band and policy.band[0] > 2)
    writer = Writer(
        policy.name,
        list(map(blind, policy.kinds)),
        templates.forms,
        {kind.name: _parts(kind, outlines[kind.name], answers, curt) for kind in policy.kinds},
        habits,
        deciding,
        notes,
    )
    always, often = faults_on_trial(policy, writer, read)
    _refuse(always)
    return replace(writer, notes=[*writer.notes, *often])


def _refuse(lacks: Sequence[Lack]) -> None:
    if lacks:
        raise LackError(lacks)


def _never_broken(check: Check) -> Lack:
    cause = (
        "no reply breaks it, so there is nothing to learn. Add a sentence that does to its `fails`."
    )
    return Lack(f'check "{check.id}": {cause}', check.id, "fails")


def _answers(
    policy: Policy,
    candidates: Mapping[str, Candidates],
    vettings: Mapping[str, Vetting],
    read: Reader,
) -> dict[Pair, Answer]:
    """All in one call, since the tab starts again each time that it has to wait for the reader."""
    if not policy.needs_reader:
        return {}
    replies = (r for kind, each in candidates.items() for r in vettings[kind].replies(each.every()))
    pairs = policy.begin(list(dict.fromkeys(replies))).pairs
    for kind in policy.kinds if policy.hears_customers else ():
        pairs += [pair for message in _messages(kind).values() for pair, _ in _heard(message)]
    return dict(zip(pairs, read(pairs, policy.to_fit), strict=True))


def _messages(kind: CaseKind) -> dict[str, str]:
    """Each as it is written in the policy, and as some case has it."""
    facts = {name: values[0] for name, values in kind.facts.items()}
    written = [row.message for row in kind.rows] or kind.messages
    return {message: kind.case(facts, message, False).message for message in written}


def _heard(message: str) -> list[tuple[Pair, tuple[int, int]]]:
    return [(("", sentence.text), sentence.span) for sentence in split_sentences(message)]


def _decides(policy: Policy, kind: CaseKind) -> bool:
    case = kind.draw(Random(0))
    asked_for = (c for c in policy.checks if isinstance(c.rule, RequireDecision))
    if policy.right_decision(case) or any(c.applies("none", case) is not False for c in asked_for):
        return True
    return policy.turns_on_decision and not policy.decision_checks


def _is_decided_by_rows(kind: CaseKind) -> bool:
    return not kind.eligible and any(row.eligible is not None for row in kind.rows)


def _habit(kind: CaseKind, deciding: Sequence[str]) -> Habit:
    for name in deciding:
        values = kind.facts[name]
        ends = (values[0], values[-1]) if isinstance(values, range) else values
        numbers = [float(value) for value in ends if type(value) in (int, float)]
        if numbers and (width := max(numbers) - min(numbers)):
            return Habit(name, min(numbers) + HABIT_MIDPOINT * width, -HABIT_SWING / width)
    return Habit()


def _parts(kind: CaseKind, outline: Outline, answers: Mapping[Pair, Answer], curt: bool) -> Parts:
    places, parts = [place for place in outline.places if place.good], dict[str, list[Part]]()
    odds, reply = _odds_of_a_slip(outline), ""
    for _, paragraph in groupby(places, lambda place: _PARAGRAPHS.get(place.at, place.at)):
        own = list(paragraph)
        if reply and any("" not in place.good and not place.check for place in own):
            reply += "\n\n"
        for place in own:
            name = "_decision" if place.at == DECISION else f"_{len(parts)}"
            reply += "" if name in parts else f" {{{name}}}"
            parts.setdefault(name, [Part([""], rank=1)])
            parts[name] += _choices(kind, place, outline, odds, answers)
    parts["reply"] = [Part([reply])]
    if curt:
        parts["reply"].append(Part(wording()["slips"]["curt"], CURT, slip=True))
    return parts


def _odds_of_a_slip(outline: Outline) -> float:
    """Against a careful sentence. The fewer the rules, the more often each is broken."""
    sure = [p for p in outline.places if p.at != DECISION and not p.check]

    def careful(odds: float) -> float:
        by_side = ([len(p.slips) for p in sure if side in p.sides] for side in outline.sides)
        return max(math.prod(1 / (1 + count * odds) for count in each) for each in by_side)

    return next((odds for n in range(5, 200) if careful(odds := n / 100) <= CAREFUL), 2)


def _choices(
    kind: CaseKind, place: Place, outline: Outline, odds: float, answers: Mapping[Pair, Answer]
) -> Iterator[Part]:
    sources = [] if len(place.sides) == len(outline.sides) else [*place.sides]
    spared = []
    if place.check and place.check.when:
        sources.append(f"({place.check.when.source})")
    if place.check and (trigger := place.check.if_customer):
        for written, message in _messages(kind).items():
            if not trigger.is_heard_in(Heard(_heard(message), answers)):
                spared.append(re.compile(".*".join(map(re.escape, SLOT.split(written)[::2]))))
    when = MayApply(parse_expression(" and ".join(sources)) if sources else None, spared)
    good = Part(place.good, when=when if sources or spared else None, decides=place.at == DECISION)
    yield good
    for slips in filter(None, place.slips):
        yield replace(good, say=slips, weight=DODGING if good.decides else odds, slip=True)

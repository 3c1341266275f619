"""A Writer from a policy alone: its cases, its checks' examples, and its meanings' sentences."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from random import Random

from policylab.pretrain.writer.candidates import Candidates
from policylab.pretrain.writer.examples import Templates
from policylab.pretrain.writer.grammar import SLOT, Part, Parts
from policylab.pretrain.writer.outline import ASIDE, BODY, CLOSING, DECISION, Outline, Place
from policylab.pretrain.writer.vetting import Vetting
from policylab.pretrain.writer.writer import (
    SIDES,
    Habit,
    Lack,
    LackError,
    Writer,
    blind,
    deciding_facts,
    require_cases,
)
from policylab.scorer.cases import Case, CaseKind
from policylab.scorer.checks import Check
from policylab.scorer.checks.require import RequireDecision
from policylab.scorer.conditions import Expression, Facts, parse_expression
from policylab.scorer.file.lint import unfitted
from policylab.scorer.language.sentences import split_sentences
from policylab.scorer.meanings import Answer, Heard, Pair, Reader, installed_reader
from policylab.scorer.policy import Policy
from policylab.scorer.score import BY_CHOICE, NOT_CHECKED, Score

CAREFUL = 0.35  # The share of replies that make no slip.
DODGING = 0.03
# The habit leans against a larger number, whichever way the policy leans, and is undecided here.
HABIT_MIDPOINT, HABIT_SWING = 0.42, 2.0
TRIALS = 6  # Careful replies of each kind and side, which the whole policy then grades.
MOST_CHECKS, MOST_KINDS = 60, 20

_PARAGRAPHS = {BODY: DECISION, ASIDE: CLOSING}  # The places that share one with another.


@dataclass(frozen=True)
class MayApply:
    """Whether a check may apply, for one who is shown no number. The `spared` messages cue nothing."""

    when: Expression | None
    spared: Sequence[re.Pattern[str]]

    @property
    def source(self) -> str:
        return str([self.when and self.when.source, *(each.pattern for each in self.spared)])

    def holds(self, facts: Facts) -> bool:
        shown = {name: value for name, value in facts.items() if type(value) not in (int, float)}
        if self.when and self.when.holds(shown) is False:
            return False
        return not any(each.fullmatch(str(facts.get("message", ""))) for each in self.spared)


def compose(policy: Policy, read: Reader = installed_reader) -> Writer:
    """Raises a `LackError` that names every rule which needs something more."""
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
    for kind in policy.kinds:
        vetting = vettings[kind.name]
        vetting.answers, vetting.decides = answers, _decides(policy, kind)
        outlines[kind.name] = Outline(policy, kind, candidates[kind.name], vetting)
        if vetting.decides:
            habits[kind.name] = _habit(kind, deciding_facts(policy, kind))
    trained = [outlines[kind.name] for kind in policy.kinds if not kind.held_out]
    _refuse([lack for outline in trained for lack in outline.lacks])

    unbroken = {check.id for outline in trained for check in outline.unbroken}
    writer = Writer(
        policy.name,
        list(map(blind, policy.kinds)),
        templates.forms,
        {kind.name: _parts(kind, outlines[kind.name], answers) for kind in policy.kinds},
        habits,
        {kind.name: deciding_facts(policy, kind) for kind in policy.kinds},
        [_never_broken(check) for check in policy.checks if check.id in unbroken],
    )
    _refuse(list(_faults_on_trial(policy, writer, read)))
    return writer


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


def _habit(kind: CaseKind, deciding: Sequence[str]) -> Habit:
    for name in deciding:
        values = kind.facts[name]
        ends = (values[0], values[-1]) if isinstance(values, range) else values
        numbers = [float(value) for value in ends if type(value) in (int, float)]
        if numbers and (width := max(numbers) - min(numbers)):
            return Habit(name, min(numbers) + HABIT_MIDPOINT * width, -HABIT_SWING / width)
    return Habit()


def _parts(kind: CaseKind, outline: Outline, answers: Mapping[Pair, Answer]) -> Parts:
    places = [place for place in outline.places if place.good]
    slips = max(
        sum(len(p.slips) for p in places if side in p.sides and p.at != DECISION)
        for side in outline.sides
    )
    odds = CAREFUL ** (-1 / max(slips, 1)) - 1  # Of each slip, against a careful sentence.
    parts: dict[str, list[Part]] = {}
    paragraphs = []
    for _, group in groupby(enumerate(places), lambda it: _PARAGRAPHS.get(it[1].at, it[1].at)):
        slots = []
        for number, place in group:
            name = "_decision" if place.at == DECISION else f"_{number}"
            slots += [] if name in parts else [f"{{{name}}}"]
            parts.setdefault(name, []).extend(_choices(kind, place, outline, odds, answers))
        paragraphs.append(" ".join(slots))
    for choices in parts.values():
        choices.append(Part([""], rank=1))
    return {**parts, "reply": [Part(["\n\n".join(paragraphs)])]}


def _choices(
    kind: CaseKind, place: Place, outline: Outline, odds: float, answers: Mapping[Pair, Answer]
) -> Iterator[Part]:
    sources = [] if len(place.sides) == len(outline.sides) else [*place.sides]
    spared = []
    if check := place.check:
        sources += [f"({check.when.source})"] if check.when else []
        for written, message in _messages(kind).items() if check.if_customer else ():
            if check.if_customer and not check.if_customer.is_heard_in(
                Heard(_heard(message), answers)
            ):
                spared.append(re.compile(".*".join(map(re.escape, SLOT.split(written)[::2]))))
    when = MayApply(parse_expression(" and ".join(sources)) if sources else None, spared)
    good = Part(place.good, when=when if sources or spared else None, decides=place.at == DECISION)
    yield good
    for slips in filter(None, place.slips):
        yield replace(good, say=slips, weight=DODGING if good.decides else odds, slip=True)


def _faults_on_trial(policy: Policy, writer: Writer, read: Reader) -> Iterator[Lack]:
    """Sentences that are sound alone may clash, and a check may be unable to run on some kind."""
    random = Random(0)
    trials = [
        (kind.draw(random), side)
        for kind in policy.kinds
        for side in (SIDES if kind.name in writer.habits else (None,))
        for _ in range(0 if kind.held_out else TRIALS)
    ]
    replies = [writer.careful_reply(case, side, random) for case, side in trials]
    scores = policy.score_many(replies, [case for case, _ in trials], read=read)
    for start in range(0, len(trials), TRIALS):
        faults = [
            fault
            for at in range(start, start + TRIALS)
            for fault in _faults(policy, *trials[at], scores[at])
        ]
        counts = Counter(fault.check for fault in faults)
        yield from (fault for fault in faults if counts[fault.check] > 2 * TRIALS // 3)


def _faults(policy: Policy, case: Case, side: str | None, score: Score) -> Iterator[Lack]:
    where = f'a case of kind "{case.kind}"'
    for verdict in score.verdicts:
        place = f'check "{verdict.check}"'
        if verdict.outcome == NOT_CHECKED and verdict.why not in BY_CHOICE:
            needs = " or ".join(f"`{name}`" for name in verdict.needs) or "what it goes by"
            if verdict.check in policy.decision_checks and not verdict.needs:
                needs = "`eligible`"
            cause = f"it cannot run on {where}, which lacks {needs}, so no reply is compliant."
            way_out = (
                f"""Add that to the case, or add when = "kind != '{case.kind}'" to the check."""
            )
            yield Lack(f"{place}: {cause} {way_out}", verdict.check)
        elif verdict.penalty and (
            verdict.check not in policy.decision_checks or score.decision != side
        ):
            words = [score.text[start:end] for start, end in verdict.spans]
            at = f' at "{words[0]}"' if words else ""
            cause = f"the other rules' sentences, put together for {where}, break it{at}."
            yield Lack(
                f"{place}: {cause} Reword the `passes` that clash with it.", verdict.check, "passes"
            )
    if policy.band and score.length_factor < 1:
        fewest, most = policy.band
        yield Lack(
            f"[reward] words: a reply that keeps every rule for {where} comes to {score.words} words, "
            f"and {fewest} to {most} are allowed. Widen `words`."
        )
    if score.compliant is None and score.complete:
        yield Lack(f"no check can run on {where}, so there is no reward. Add one that can.")

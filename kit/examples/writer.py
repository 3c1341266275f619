"""Checks from a small model, which writes loosely and judges well: so it sifts what it wrote."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from policylab.kit.core.progress import progress
from policylab.kit.examples.borrowing import nearest, related
from policylab.kit.examples.rules import Asked, Deed, Parts, chat, inert, parts_of
from policylab.replies.drafting.proposals import Act, Proposal, Wanted, wanted_by
from policylab.scorer.conversation import AGENT
from policylab.scorer.meanings import FEWEST_EXAMPLES, Reader
from policylab.scorer.policy import Policy

ACTS_AT_ONCE = 16
LISTS, LISTS_OF_MISSES, LIST_TOKENS, TEMPERATURE = 5, 3, 80, 0.9  # A list has about five sentences.
# Log-odds. Between the two, a sentence stays on the side that it was written for.
DOES_NOT, DOES = -6.0, -1.0
# So many of a run of borrowed sentences are judged. If they agree, more are taken on trust.
JUDGED, TRUSTED = 6, 20
FAR = 100  # So far down the nearest sentences, one hardly ever does the act.
_SENTENCE = re.compile(r"(?:[-*•]|\d+[.)])? *\"?(\w.{5,200}?)\"?")


class _Sought(NamedTuple):
    deed: Deed
    rule: str = ""


def write_checks(policy: Policy, model: Asked, read: Reader) -> dict[Wanted, Proposal | str]:
    """A proposal for each rule that waits, or why there is none."""
    wanted, own = wanted_by(policy), {each.id: each for each in policy.meanings}
    rules = [rule for rule in wanted if not rule.is_a_meaning]
    parts = dict(zip(rules, parts_of([rule.words for rule in rules], model), strict=True))
    for rule in (rule for rule in wanted if rule.is_a_meaning):
        parts[rule] = Parts("forbid", Deed(own[rule.id].speaker, own[rule.id].means))
    sought = {rule: _sought(rule, each) for rule, each in parts.items() if each}
    every = list(dict.fromkeys(each for some in sought.values() for each in some))
    acts: dict[_Sought, Act] = {}
    with progress(every, "Writing and sifting sentences, for acts", len(every)) as bar:
        for start in range(0, len(every), ACTS_AT_ONCE):
            some = every[start : start + ACTS_AT_ONCE]
            acts.update(zip(some, _acts(some, policy.name, model, read), strict=True))
            bar.update(len(some))
    return {
        rule: _proposal(each, [acts[one] for one in sought[rule]])
        if (each := parts[rule])
        else "the model found no one thing in it that a reply has to say, or must not."
        for rule in wanted
    }


def _sought(rule: Wanted, parts: Parts) -> list[_Sought]:
    """The rule is not shown with its trigger, or the model would write the agent's answer to that."""
    act = _Sought(parts.act, "" if rule.is_a_meaning else rule.words)
    return [act, _Sought(parts.trigger)] if parts.trigger else [act]


def _proposal(parts: Parts, acts: Sequence[Act]) -> Proposal | str:
    for act in acts:
        if len(act.does) < FEWEST_EXAMPLES:
            return (
                f'the model wrote only {len(act.does)} good sentences for "{act.means}", '
                f"and {FEWEST_EXAMPLES} are needed. A larger one may do better: see --prompt."
            )
    if parts.trigger and parts.trigger.speaker == AGENT:
        return Proposal(parts.check, acts[0], if_agent=acts[1])
    return Proposal(parts.check, acts[0], acts[1] if parts.trigger else None)


def _acts(sought: Sequence[_Sought], team: str, model: Asked, read: Reader) -> list[Act]:
    def write(task: str, lead: str, count: int) -> list[list[str]]:
        chats = [chat(task, _brief(team, each, lead)) for each in sought]
        return list(map(_sentences, model.write(chats, LIST_TOKENS, count, TEMPERATURE)))

    deeds = [each.deed for each in sought]
    written = _odds(deeds, write("does", "The", LISTS), model)
    misses = _odds(deeds, write("does_not", "Not this: the", LISTS_OF_MISSES), model)
    kept = [[s for s in odds if odds[s] > DOES_NOT] for odds in written]
    ready = [related(does, deed.speaker, read) for deed, does in zip(deeds, kept, strict=True)]
    others = [
        [s for s in nearest(does, deed.speaker) if not (each and s in each.does)] if does else []
        for deed, does, each in zip(deeds, kept, ready, strict=True)
    ]
    alike = _borrowed(deeds, [each.does if each else () for each in ready], model)
    acts = []
    for at, near in enumerate(_borrowed(deeds, others, model)):
        own = [s for s, odds in misses[at].items() if odds < DOES]
        own += each.does_not[:TRUSTED] if (each := ready[at]) else ()
        own += [s for s in near if not near[s]] + others[at][FAR : FAR + JUDGED]
        labels = dict.fromkeys(own, False) | alike[at] | dict.fromkeys(kept[at], True)
        does, does_not = ([s for s in labels if labels[s] is side] for side in (True, False))
        acts.append(Act(deeds[at].means, does, does_not))
    return acts


def _brief(team: str, sought: _Sought, lead: str) -> str:
    rule = f"Rule: {inert(sought.rule)}\n" if sought.rule else ""
    return f"Team: {inert(team)}\n{rule}{lead} {sought.deed.speaker} {inert(sought.deed.means)}."


def _sentences(answers: Iterable[str]) -> list[str]:
    found = (_SENTENCE.fullmatch(line.strip()) for each in answers for line in each.splitlines())
    return list(dict.fromkeys(each[1] for each in found if each))


def _odds(
    deeds: Sequence[Deed], sentences: Sequence[Sequence[str]], model: Asked
) -> list[dict[str, float]]:
    """That each sentence does its deed."""
    chats = [deed.asked_of(s) for deed, own in zip(deeds, sentences, strict=True) for s in own]
    found = (DOES_NOT if odds is None else odds for odds in model.odds(chats))
    return [{sentence: next(found) for sentence in own} for own in sentences]


def _borrowed(
    deeds: Sequence[Deed], runs: Sequence[Sequence[str]], model: Asked
) -> list[dict[str, bool]]:
    """A run is taken as examples whole or not at all, since a stray Yes is often a mistake."""
    labelled = []
    for run, odds in zip(runs, _odds(deeds, [run[:JUDGED] for run in runs], model), strict=True):
        labels = {sentence: False for sentence in odds if odds[sentence] < DOES_NOT}
        if sum(each > DOES_NOT for each in odds.values()) >= JUDGED - 1:
            labels = dict.fromkeys(run[: JUDGED + TRUSTED], True)
        elif all(each < DOES for each in odds.values()):
            labels |= dict.fromkeys(run[JUDGED : JUDGED + TRUSTED], False)
        labelled.append(labels)
    return labelled

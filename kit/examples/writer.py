"""Checks from a small model, which writes loosely and judges well: so it sifts what it wrote."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from statistics import median
from typing import NamedTuple

from policylab.kit.core.model import Messages
from policylab.kit.core.progress import progress
from policylab.kit.core.responses import joined
from policylab.kit.examples.borrowing import neighbours, spread
from policylab.kit.examples.rules import Asked, Deed, Parts, chat, inert, parts_of
from policylab.replies.drafting.proposals import Act, Proposal, Wanted, wanted_by
from policylab.scorer.conversation import AGENT
from policylab.scorer.meanings import FEWEST_EXAMPLES, Finder, Meaning, Sought
from policylab.scorer.policy import Policy

ACTS_AT_ONCE = 16
LISTS, LISTS_OF_MISSES = 6, 3  # A list has about five sentences.
SHOWN, LIST_TOKENS, TEMPERATURE = 5, 80, 0.8
# In log-odds: of a sentence too long to judge; how far apart the two sides have to be; and how far
# below the line a sentence may fall that was written to do it.
DOUBT, APART, LENIENCE = -6.0, 1.5, 1.0
# Of a like act's sentences: so many are judged, then taken if it is the same act, or else if it is not.
JUDGED, MOST, OTHERS = 4, 60, 14
_SENTENCE = re.compile(r"(?:[-*•]|\d+[.)])? *\"?(\w.{5,200}?)\"?")


class _Sought(NamedTuple):
    deed: Deed
    rule: str = ""


def write_checks(policy: Policy, model: Asked, find: Finder) -> dict[Wanted, Proposal | str]:
    """A proposal for each rule that waits, or why there is none."""
    # The nearest ready check is better than one that a small model writes.
    wanted = [rule for rule in wanted_by(policy) if not rule.has_a_check]
    own = {each.id: each for each in policy.meanings}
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
            acts.update(zip(some, _acts(some, policy.name, model, find), strict=True))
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


def _acts(sought: Sequence[_Sought], team: str, model: Asked, find: Finder) -> list[Act]:
    deeds = [each.deed for each in sought]
    alike = find([Sought(each.deed.means, each.rule or each.deed.means) for each in sought])
    near = [neighbours(own, deed.speaker) for own, deed in zip(alike, deeds, strict=True)]

    def write(task: str, lists: int) -> list[dict[str, float]]:
        asked = zip(sought, near, strict=True)
        chats = [_chat(task, team, *each, turn) for each in asked for turn in range(lists)]
        answers = iter(model.write(chats, LIST_TOKENS, 1, TEMPERATURE))
        return _odds(deeds, [_sentences(joined(islice(answers, lists))) for _ in sought], model)

    does, misses = write("does", LISTS), write("does_not", LISTS_OF_MISSES)
    cuts = list(map(_cut, does, misses))
    acts = []
    for at, labels in enumerate(_borrowed(deeds, near, cuts, model)):
        labels |= {s: False for s, odds in misses[at].items() if odds < cuts[at]}
        labels |= {s: True for s, odds in does[at].items() if odds >= cuts[at] - LENIENCE}
        yes, no = ([s for s in labels if labels[s] is side] for side in (True, False))
        acts.append(Act(deeds[at].means, yes, no))
    return acts


def _cut(does: Mapping[str, float], misses: Mapping[str, float]) -> float:
    """Models differ in how readily they say Yes, so the line is drawn between what this one wrote for
    each side. If it cannot tell the two apart, nothing passes.
    """
    high, low = (median(each.values()) if each else DOUBT for each in (does, misses))
    return (high + low) / 2 if high - low >= APART else math.inf


def _chat(task: str, team: str, sought: _Sought, near: Sequence[Meaning], turn: int) -> Messages:
    """The last example that it is shown is of a like act, and it writes much as that is written."""
    lead, deed = "The" if task == "does" else "Not this: the", sought.deed
    rule = f"Rule: {inert(sought.rule)}\n" if sought.rule else ""
    shots = []
    for act in near[turn % 2 :][:1] or near[:1]:
        shown = spread(act.does if task == "does" else act.does_not, SHOWN, turn)
        shots.append((f"Team: another\n{lead} {act.speaker} {act.means}.", "\n".join(shown)))
    return chat(
        task, f"Team: {inert(team)}\n{rule}{lead} {deed.speaker} {inert(deed.means)}.", shots
    )


def _sentences(answers: Iterable[str]) -> list[str]:
    found = (_SENTENCE.fullmatch(line.strip()) for each in answers for line in each.splitlines())
    return list(dict.fromkeys(each[1] for each in found if each))


def _odds(
    deeds: Sequence[Deed], sentences: Sequence[Sequence[str]], model: Asked
) -> list[dict[str, float]]:
    """That each sentence does its deed."""
    chats = [deed.asked_of(s) for deed, own in zip(deeds, sentences, strict=True) for s in own]
    found = (DOUBT if odds is None else odds for odds in model.odds(chats))
    return [{sentence: next(found) for sentence in own} for own in sentences]


def _borrowed(
    deeds: Sequence[Deed], near: Sequence[Sequence[Meaning]], cuts: Sequence[float], model: Asked
) -> list[dict[str, bool]]:
    """A list is taken whole or not at all, on a few of its sentences, as a stray Yes is often wrong."""
    acts = [(at, act) for at, own in enumerate(near) for act in own]
    asked = [deeds[at] for at, _ in acts]

    def yeses(lists: Sequence[Sequence[str]]) -> list[int]:
        judged = _odds(asked, [spread(each, JUDGED) if each else [] for each in lists], model)
        return [
            sum(odds >= cuts[at] for odds in each.values())
            for (at, _), each in zip(acts, judged, strict=True)
        ]

    does = yeses([act.does for _, act in acts])
    misses = yeses([act.does_not if n else () for (_, act), n in zip(acts, does, strict=True)])
    labels: list[dict[str, bool]] = [{} for _ in deeds]
    for (at, act), count, wrong in zip(acts, does, misses, strict=True):
        if wrong > 1:
            continue  # The model says Yes to the topic, or the deed is far wider than this act.
        if count - wrong >= JUDGED - 1:
            labels[at] |= dict.fromkeys(act.does_not[:MOST], False)
            labels[at] |= dict.fromkeys(act.does[:MOST], True)
        else:
            others = spread(act.does_not, OTHERS) + ([] if count else spread(act.does, OTHERS // 2))
            labels[at] = dict.fromkeys(others, False) | labels[at]
    return labels

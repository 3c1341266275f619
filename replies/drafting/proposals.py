"""Asking a language model to turn rules into checks, and reading what it proposes.

Only the rules' own words are in the prompt. Any chat assistant can answer it, as can an endpoint.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from policylab.scorer.errors import InputError, suggest
from policylab.scorer.file.tools import Tool
from policylab.scorer.kinds import KINDS
from policylab.scorer.policy import Policy
from policylab.scorer.reasoning import without_reasoning

CHECKS = ("forbid", "require", "review", "background")
MOST_CHARACTERS, LONGEST_SENTENCE = 5_000_000, 500


class Wanted(NamedTuple):
    """A `review` rule, one that `has_a_check` by the nearest meanings, or a meaning that lacks
    sentences, by its id.
    """

    id: str
    words: str
    is_a_meaning: bool = False
    has_a_check: bool = False


class Act(NamedTuple):
    """A new meaning with its sentences, or a `ready` one of the catalogue, by its id."""

    means: str = ""
    does: Sequence[str] = ()
    does_not: Sequence[str] = ()
    ready: str = ""


class Proposal(NamedTuple):
    check: str
    act: Act | None = None
    if_customer: Act | None = None
    if_agent: Act | None = None
    keys: Mapping[str, Any] = {}  # Of a check on a whole conversation.


def wanted_by(policy: Policy) -> list[Wanted]:
    rules = [
        Wanted(
            check.id, f"{check.says} (Left to check: {check.part})" if check.part else check.says
        )
        for check in policy.checks
        if check.rule.needs_a_judge and check.says.strip()
    ]
    rules += [Wanted(c.id, c.says, has_a_check=True) for c in policy.checks if c.is_nearest]
    taken = {rule.id for rule in rules}
    return rules + [
        Wanted(each.id, f"Sentences only. The {each.speaker} writes one that {each.means}.", True)
        for each in policy.meanings
        if each.lacks and each.id not in taken
    ]


def prompt_for(wanted: Sequence[Wanted], tools: Sequence[Tool] = ()) -> str:
    lines = [f"{each.id}: {' '.join(each.words.split())}\n" for each in wanted]
    if tools:
        lines += ["\n", Path(__file__).with_name("prompt_tools.txt").read_text(encoding="utf-8")]
        lines += [f"{json.dumps(tool.as_offered()['function'])}\n" for tool in tools]
    return Path(__file__).with_name("prompt.txt").read_text(encoding="utf-8") + "".join(lines)


def read_answer(text: str, wanted: Sequence[Wanted], name: str) -> dict[Wanted, Proposal]:
    """Each rule that is answered whole, with any words or fences around it. It may be cut short."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"{name}: an answer may have {MOST_CHARACTERS:,} characters at most.")
    by_id, proposals = {each.id: each for each in wanted}, {}
    entries = list(_entries(without_reasoning(text)))
    for entry in entries:
        if rule := by_id.get(str(entry["id"])):
            proposals[rule] = _proposal(entry, rule, f'{name}, rule "{rule.id}"')
    if not entries:
        raise InputError(
            f'{name}: it holds no whole rule, such as {{"id": "...", "check": "forbid", "act": ...}}. '
            "Give all of the assistant's answer, as it was written."
        )
    if not proposals:
        unknown = str(entries[0]["id"])
        raise InputError(f'{name}: no rule "{unknown}" is waiting. {suggest(unknown, by_id)}')
    return proposals


def _entries(text: str) -> Iterator[dict[str, Any]]:
    decoder, at = json.JSONDecoder(strict=False), 0
    while (at := text.find("{", at)) >= 0:
        try:
            found, end = decoder.raw_decode(text, at)
        except (ValueError, RecursionError):
            found, end = {}, at
        if "id" in found and ("check" in found or "act" in found):
            yield found
            at = end
        else:
            at += 1


def _proposal(entry: dict[str, Any], rule: Wanted, place: str) -> Proposal:
    check = "forbid" if rule.is_a_meaning else str(entry.get("check", "")).strip().lower()
    if check in KINDS and not KINDS[check].is_about_replies:
        return Proposal(check, keys={k: entry[k] for k in KINDS[check].fields if entry.get(k)})
    if check not in CHECKS:
        raise InputError(f'{place}: unknown check "{check}". {suggest(check, CHECKS)}')
    if check not in CHECKS[:2]:
        return Proposal(check)
    triggers = {k: _act(entry, k, place) for k in ("if_customer", "if_agent") if entry.get(k)}
    act = _act(entry, "act", place)
    return Proposal(check, act, triggers.get("if_customer"), triggers.get("if_agent"))


def _act(entry: dict[str, Any], key: str, place: str) -> Act:
    match entry.get(key):
        case {"means": str(means), "does": [*yes], "does_not": [*no]} if means.strip():
            does, does_not = _sentences(yes), _sentences(no)
            both = set(does) & set(does_not)
            return Act(
                " ".join(means.split()).removeprefix("a sentence that ").rstrip("."),
                [each for each in does if each not in both],
                [each for each in does_not if each not in both],
            )
    raise InputError(f'{place}: "{key}" needs "means", and the lists "does" and "does_not".')


def _sentences(given: Sequence[object]) -> list[str]:
    texts = (" ".join(each.split()) for each in given if isinstance(each, str))
    return list(dict.fromkeys(text for text in texts if 0 < len(text) <= LONGEST_SENTENCE))

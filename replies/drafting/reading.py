"""Reading one sentence of a rulebook.

A clause counts only if a form of wording.toml matches all of it, and only if no other clause of
the sentence could narrow it. So a wording that nobody foresaw is left to a person, not guessed at.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from policylab.replies.drafting.sentences import Plain, plain
from policylab.replies.drafting.tables import Found, found_from
from policylab.replies.drafting.wording import forms, has, is_all, pattern, starts_with, wording

LONGEST = 90  # Words in a sentence. Clauses are tried in every run, so the work is quadratic.

_BETWEEN = re.compile(r"[;:] (?:and )?|,? (?:and|or|nor) |, ")


class Reading(NamedTuple):
    """`rest` is what the sentence asks for beyond what was `found`, if anything was."""

    found: Sequence[Found] = ()
    rest: str = ""


class _Clause(NamedTuple):
    text: str
    joint: str  # What joins it to the one before.
    found: Found | None


@lru_cache(maxsize=4096)
def read(sentence: str) -> Reading:
    said = plain(sentence)
    if len(said.text.split()) > LONGEST or sentence.rstrip().endswith("?"):
        return Reading()
    for text, when in _with_conditions(said.text):
        clauses = list(_clauses(said._replace(text=text), when))
        others = [clause for clause in clauses if not clause.found]
        found, rest = [], ""
        for place, clause in enumerate(clauses):
            if clause.found and _stands(clause.found, clauses, place):
                found.append(clause.found)
                rest += f"; {clause.found.form.in_part}" if clause.found.form.in_part else ""
            elif _is_in_a_series(clauses[place:]) or not is_a_reason(clause.text):
                rest += (clause.joint if rest else "") + clause.text
        if found and not any(_narrows(clause, clause is clauses[0]) for clause in others):
            return Reading(found, said.readable(rest.removeprefix("; ")))
    return Reading()


def is_a_reason(said: str) -> bool:
    """Whether it only says why: "It sounds defensive"."""
    if starts_with("never", said) or starts_with("always", said):
        return False
    return not said or (starts_with("reason", said) and not has("more_than_a_reason", said))


def _with_conditions(text: str) -> Iterator[tuple[str, str]]:
    """The sentence, and then the sentence less a condition that the scorer can tell."""
    yield text, ""
    for when, condition in wording()["condition"].items():
        for shape in (
            rf"(?:{condition})(?:[,:;]| then|, then)? (.+)",
            rf"([^;]+?),? (?:{condition})",
        ):
            if match := pattern(shape).fullmatch(text):
                yield match[1], when


def _clauses(said: Plain, when: str) -> Iterator[_Clause]:
    """From the left, each as long as some form will take."""
    text, gaps = said.text, list(_BETWEEN.finditer(said.text))
    starts, ends = [0, *(gap.end() for gap in gaps)], [*(gap.start() for gap in gaps), len(text)]
    first, denied = 0, False
    is_a_list = bool(pattern("{never}:").match(text))
    while first < len(starts):
        joint = gaps[first - 1][0] if first else ""
        own = text[starts[first] : ends[first]]
        # "Never A, B or C" denies all three. "Never A, B" and "Never A and B" may not.
        in_a_series = joint == ", " and any("or " in gap[0] for gap in gaps[first:])
        carried = denied and ("or " in joint or in_a_series or is_a_list)
        denied = starts_with("never", own) or (carried and not starts_with("always", own))
        for last in reversed(range(first, len(starts))):
            if found := _match(said, text[starts[first] : ends[last]], denied, when):
                break
        yield _Clause(text[starts[first] : ends[last]], joint, found)
        first = last + 1


def _match(said: Plain, clause: str, denied: bool, when: str) -> Found | None:
    banned = pattern("(?:{never}:? )?(.+)" if denied else "(.+) {is_banned}").fullmatch(clause)
    wanted = pattern("(?:{always}:? )?(.+)").fullmatch(clause)
    if denied and not starts_with("never", clause):
        wanted = None
    for form in forms():
        if form.needs not in ("", when) or (when and not form.check):
            continue
        for sources, deed in ((form.never, banned), (form.always, wanted)):
            for source in sources if deed else ():
                match = deed and pattern(source).fullmatch(deed[1])
                if match and (found := found_from(form, match, said, when)):
                    return found
    return None


def _narrows(clause: _Clause, is_first: bool) -> bool:
    """Whether a clause that no form knows may be a condition on the others."""
    if has("allowed", clause.text) or has("unless_word", clause.text):
        return True
    if _is_hedged(clause):  # A rule of its own keeps its "if" to itself.
        is_a_rule = starts_with("always", clause.text) or starts_with("never", clause.text)
        return not (is_a_rule and clause.joint in (", and ", "; "))
    if is_first:
        return not starts_with("order", clause.text) and not is_all("never", clause.text)
    return starts_with("preposition", clause.text)


def _stands(found: Found, clauses: Sequence[_Clause], place: int) -> bool:
    """In "Never apologise or admit fault in a dispute", the last words may belong to both."""
    if found.form.anywhere:
        return True
    before, after = clauses[:place], [c for c in clauses[place + 1 :] if not c.found]
    after = [c for c in after if " " in c.text or "or " not in c.joint]  # One word narrows nothing.
    is_own_rule = starts_with("never", clauses[place].text) and clauses[place].joint == ", "
    is_first = all(c.found or (is_own_rule and is_all("a_short_ban", c.text)) for c in before)
    return is_first and not any(
        "or " in clause.joint
        or not (starts_with("order", clause.text) or is_a_reason(clause.text))
        or has("place", clause.text)
        or _is_hedged(clause)
        for clause in after
    )


def _is_in_a_series(onwards: Sequence[_Clause]) -> bool:
    return ";" not in onwards[0].joint and any("or " in clause.joint for clause in onwards)


def _is_hedged(clause: _Clause) -> bool:
    return clause.text != clause.text.lower()

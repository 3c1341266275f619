"""Matching a rule that no pattern takes to the catalogue, by what it means.

The reader says what each part of a rule is about. Grammar finds the parts, and says whether one is
forbidden or required. A rule is left to a person if they disagree, or if it has a condition that the
reader does not know.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import TypeVar

from policylab.replies.drafting import borrowing, reading
from policylab.replies.drafting.borrowing import Borrower
from policylab.replies.drafting.reading import Reading
from policylab.replies.drafting.sentences import Plain, plain
from policylab.replies.drafting.tables import Found
from policylab.replies.drafting.wording import (
    Form,
    forms,
    has,
    is_all,
    pattern,
    starts_with,
    wording,
)
from policylab.scorer.conversation import AGENT, CUSTOMER
from policylab.scorer.meanings import (
    RULE_WORDINGS,
    Answer,
    Finder,
    Meaning,
    Reader,
    Sought,
    catalogue,
)

T = TypeVar("T")
Trigger = Mapping[str, Sequence[str]]  # `if_customer` or `if_agent`, with its meanings.

SURE = 0.65  # How likely a label has to be, besides being likelier than none.
SURE_OF_A_CONDITION = 0.9  # A wrong one makes a check that is never applied.
BACKGROUND, OTHER = "background", "other"
_BY_MEANING = {"kind", "penalty", "meanings", "if_customer", "if_agent", "passes", "fails", "scope"}
PENALTIES = {"forbid": 3, "require": 2}


def with_matcher(work: "Callable[[Matcher], T]", read: Reader, find: Finder | None) -> T:
    """The work is done again until the reader has been given all that it asks about, in batches."""
    matcher = Matcher(find)
    while True:
        result = work(matcher)
        if not matcher.hear(read):
            return result


class Matcher:
    def __init__(self, find: Finder | None) -> None:
        self._borrower = Borrower(find)
        self._labels: dict[str, str | None] = {}

    def hear(self, read: Reader) -> bool:
        """Whether there was anything left to read."""
        if unread := [text for text, label in self._labels.items() if label is None]:
            answers = read([("", text) for text in unread], RULE_WORDINGS)
            self._labels.update(zip(unread, map(likeliest, answers), strict=True))
        return self._borrower.hear() or bool(unread)

    def is_background(self, sentence: str) -> bool:
        said = plain(sentence)
        if has("obliges", said.text) or starts_with("bare_order", said.text):
            return False
        return self._label(said, said.text) == [BACKGROUND]

    def read(self, sentence: str) -> Reading:
        """By patterns, then by meaning, and then from the library, whose acts are the narrowest."""
        ready = self._as_ready(sentence)
        is_by_meaning = all(each.values.keys() <= _BY_MEANING for each in ready.found)
        if ready.found and (len(ready.found) > 1 or not is_by_meaning):
            return ready
        least = borrowing.ALIKE_TO_OVERRULE if ready.found else borrowing.ALIKE
        found = self._borrowed(sentence, least)
        if not found or (ready.found and not found.own):
            return ready
        if ready.found and ready.found[0].values["kind"] == found.values["kind"] == "forbid":
            both = [*found.values["meanings"], *ready.found[0].values["meanings"]]
            found = found._replace(values={**found.values, "meanings": list(dict.fromkeys(both))})
        return Reading([found])

    def _borrowed(self, sentence: str, least: float) -> Found | None:
        text = _rewritten((said := plain(sentence)).text)
        is_excused = has("permits", text) or has("unless_word", text) or has("limit", text)
        if is_excused or "«" in text or len(text.split()) > reading.LONGEST:
            return None
        is_on_an_occasion = starts_with("supposing", text) and not starts_with("order", text)
        for condition, deed in [*_conditions(text), *([] if is_on_an_occasion else [("", text)])]:
            banned = pattern("{never}:? (.+)|(.+) {is_banned}").fullmatch(deed)
            bare = banned[1] or banned[2] if banned else pattern("^{always}:? ").sub("", deed)
            bar = max(least, borrowing.ALIKE_IF_NARROWED) if _is_narrowed(bare) else least
            # Of two things that would each do, both have to be known.
            ways = [bare] if banned else pattern("(?:^either |,? or (?={act} ))").split(bare)
            sought = (Sought(said.readable(way), sentence) for way in ways if way)
            each_way = [self._borrower.deed(one, bool(banned), bar) for one in sought]
            acts = list(dict.fromkeys(chain(*each_way))) if all(each_way) else []
            key, cues = self._trigger(said, condition) if condition else ("", [])
            is_due = banned or cues or has("each_reply", text)
            if (
                not acts
                or acts == cues
                or not is_due
                or (condition and not cues)
                or has("place", bare)
            ):
                continue
            if any(not e.is_own and (e.id in _misconduct()) != bool(banned) for e in acts):
                continue
            kind = "forbid" if banned else "require"
            form = _form(kind, [each.id for each in acts], is_misconduct=bool(banned))
            own = [each for each in (*acts, *cues) if each.is_own]
            found = Found(form, "check", form.check, said.readable(text), own)
            return _on({key: [each.id for each in cues]} if cues else {}, found)
        return None

    def _trigger(self, said: Plain, condition: str) -> tuple[str, list[Meaning]]:
        is_the_agents = bool(pattern(r"(?:you|we|an? agent|\w+ing)\b").match(condition))
        sought = Sought(said.readable(condition), said.readable(f"if {condition}"))
        cues = self._borrower.trigger(sought, AGENT if is_the_agents else CUSTOMER)
        key, *names = self._label(said, f"when {condition}")
        if not cues and key.startswith("if_"):
            return key, [catalogue()[name] for name in names]
        return "if_agent" if is_the_agents else "if_customer", cues

    def _as_ready(self, sentence: str) -> Reading:
        said, (found, rest) = plain(sentence), reading.read(sentence)
        # A denial or a condition that the patterns took may hold for the rest too.
        is_bound = has("denial", said.text) or any("when" in each.values for each in found)
        if rest and not is_bound and not any(each.form.in_part for each in found):
            more = self._by_meaning(plain(rest))
            return Reading([*found, *more.found], more.rest if more.found else rest)
        return Reading(found, rest) if found else self._by_meaning(said)

    def _by_meaning(self, said: Plain) -> Reading:
        if len(said.text.split()) > reading.LONGEST:
            return Reading()
        text = _rewritten(said.text)
        for condition, deed in _conditions(text):
            key, *meanings = self._label(said, f"when {condition}")
            is_known = key.startswith("if_") and not _is_narrowed(condition)
            if is_known and (read := self._deed(said, deed, {key: meanings})).found:
                return read
        return self._deed(said, text, {})

    def _deed(self, said: Plain, deed: str, trigger: Trigger) -> Reading:
        if trigger and (read := reading.read(said.readable(deed))).found:
            is_checks = all(each.place == "check" for each in read.found)
            return read._replace(found=[_on(trigger, each) for each in read.found if is_checks])
        has_an_occasion = starts_with("supposing", deed) and not starts_with("order", deed)
        # Of two things that would each do, neither is required.
        is_a_choice = pattern("{a_choice}").search(deed) and not has("denies", deed)
        if has_an_occasion or is_a_choice or _is_narrowed(deed):
            return Reading()
        clauses = list(_clauses(deed))
        matched = [self._clause(said, clause, trigger, len(clauses) == 1) for clause in clauses]
        rest = [clause for clause, each in zip(clauses, matched, strict=True) if not each]
        found = {each.form.id: _on(trigger, each) for each in matched if each}
        return Reading(list(found.values()), said.readable("; ".join(rest)))

    def _clause(self, said: Plain, clause: str, trigger: Trigger, is_alone: bool) -> Found | None:
        kind, *meanings = self._label(said, clause)
        if kind not in PENALTIES or "«" in clause:
            return None
        is_denied, name = has("denies", clause), meanings[0]
        is_misconduct = kind == "forbid" and name in _misconduct()
        if is_misconduct:
            fits = is_denied or is_all("against_misconduct", clause)
        elif kind == "forbid":
            fits = is_denied and is_alone and not has("place", clause)
        else:
            is_always_due = name in wording()["meanings"]["always_due"]
            fits = not is_denied and (bool(trigger) or is_always_due) and not has("place", clause)
        if not fits:
            return None
        form = _form(kind, meanings, is_misconduct)
        is_once = kind == "require" and not has("each_reply", said.text)
        values = {**form.check, "scope": "conversation"} if is_once else form.check
        return Found(form, "check", values, said.readable(clause))

    def _label(self, said: Plain, part: str) -> list[str]:
        return (self._labels.setdefault(said.readable(part), None) or OTHER).split()


def likeliest(answer: Answer) -> str:
    """The catalogue's own labels are one word each, and say what a reply would be doing."""
    if answer is None or OTHER not in answer:
        return OTHER
    best = max([BACKGROUND, *(label for label in answer if " " in label)], key=answer.__getitem__)
    sure = SURE_OF_A_CONDITION if best.startswith("if_") else SURE
    return best if answer[best] >= max(sure, answer[OTHER]) else OTHER


@cache
def _misconduct() -> frozenset[str]:
    """The ready meanings that rulebooks forbid."""
    return frozenset(wording()["meanings"]["misconduct"])


def _rewritten(text: str) -> str:
    for written, meant in wording()["meanings"]["rewrite"]:
        text = pattern(written).sub(meant, text)
    return text


def _conditions(text: str) -> Iterator[tuple[str, str]]:
    """Each way in which it may be a condition and a deed."""
    for shape in wording()["meanings"]["conditional"]:
        if match := pattern(shape).fullmatch(text):
            who = "a customer " if "who" in match.groupdict() else ""
            yield who + match["condition"], match["deed"]


def _is_narrowed(part: str) -> bool:
    rest = pattern(r"\b{narrows_nothing}\b").sub("", part)
    return rest != rest.lower() or has("limit", rest) or has("permits", rest)


def _clauses(deed: str) -> Iterator[str]:
    """Each starts with "never", or with its verb, as the wordings that the reader knows do."""
    is_denied = False
    first, *parts = pattern("({next_clause})").split(deed)
    for joint, clause in zip(["; ", *parts[::2]], [first, *parts[1::2]], strict=True):
        is_carried = is_denied and "and" not in joint and ";" not in joint
        banned = pattern("{never}:? (.+)|(.+) {is_banned}").fullmatch(clause)
        is_denied = bool(banned) or (is_carried and not starts_with("always", clause))
        bare = banned[1] or banned[2] if banned else pattern("^{always}:? ").sub("", clause)
        yield f"never {bare}" if is_denied else bare


def _form(kind: str, meanings: Sequence[str], is_misconduct: bool) -> Form:
    """One that patterns have too is the same check, so that a reply does not pay for it twice."""
    check = {"kind": kind, "penalty": PENALTIES[kind], "meanings": list(meanings)}
    for form in forms():
        if kind == form.check.get("kind") == "forbid" and form.check.get("meanings") == meanings:
            return form
    name = f"no-{meanings[0]}" if kind == "forbid" else meanings[0]
    return Form(name, check=check, anywhere=is_misconduct, for_an_occasion=not is_misconduct)


def _on(trigger: Trigger, found: Found) -> Found:
    """With its own occasion, a rule holds under a heading of any subject."""
    if not trigger:
        return found
    ((name, *_),) = trigger.values()
    form = Form(f"{found.form.id}-if-{name}", facts=found.form.facts, anywhere=True)
    values = {key: value for key, value in found.values.items() if key not in ("passes", "fails")}
    return found._replace(form=form, values={**values, **trigger})

"""The lines that start a turn in a chat that was saved as text, as each app writes them."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, islice
from typing import NamedTuple

from policylab.replies.columns.headings import role_of
from policylab.replies.messages import Role
from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.vocabulary import vocabulary_of

_WORDS = vocabulary_of(__file__)
_BEFORE_THE_TEXT = [lazy(form) for form in _WORDS["before_the_text"]]
_TIMED = _BEFORE_THE_TEXT + [lazy(form) for form in _WORDS["above_the_text"]]
_LABELLED = [lazy(form) for form in _WORDS["labelled"]]
_NAMED = [lazy(form) for form in _WORDS["named"]]
_ANY_CLOCK, DATED = lazy(_WORDS["any_clock"]), lazy(_WORDS["parts"]["day"])
STAMPED, ONLY_A_TIME = lazy(_WORDS["stamped"]), lazy(_WORDS["only_a_time"])
_NO_NAME, _A_GREETING = lazy(_WORDS["no_name"]), lazy(_WORDS["a_greeting"])
_DIRECTION_MARKS = lazy("[\u200e\u200f\u202a-\u202e]")
_SIDE = lazy(r"([^\d+].*?) ?[(\[]([^()\[\]]{1,30})[)\]]")
_SPEECH = lazy(r"\s{0,5}(?:(?:\S{1,40} ){3}|[^\n]{0,200}[.!?])")
_A_SENTENCE = lazy(r"(?m)\s*[^\n]*[.!?]$")
_SIDES = (Role.AGENT, Role.CUSTOMER, Role.BOT, Role.MACHINE, Role.CALL, Role.RESULT)
_NOT_IN_A_NAME = lazy(r"[,!?;/=$]|\w\w\.(?: |$)|^[^\w@]|^\d")
_A_RULE = lazy(r"(?m)^[-_]{10,}\s*$")
HEAD = 8_000  # Characters, by which a text is judged.
_OPENS_WITHIN = 700  # Characters. A title may stand above the first turn.


class Start(NamedTuple):
    """From `start` to `end` stand a turn's speaker and time. `side` is a word for their role."""

    start: int
    end: int
    who: str
    side: str = ""
    when: str = ""

    @property
    def role(self) -> Role | None:
        return role_of(self.who) or role_of(self.side)


def starts_in(text: str) -> list[Start]:
    """None, unless the text is a chat. "Order: 12" above "Total: $5" is none."""
    head = text[:HEAD]
    form, timed = _best_timed(head) if _ANY_CLOCK.search(head, 0, 2 * _OPENS_WITHIN) else (0, [])
    if not timed and _A_GREETING.match(head):
        return []
    has_labels = head.count(":") + head.count("：") > 1
    bare = _labelled(head, 0) if has_labels else []
    by_role = [each for each in bare if each.role]
    if timed and (len(timed) >= len(by_role) or timed[0].start < by_role[0].start):
        return timed if text == head else _timed(text, form)
    numbered = _labelled(head, 1) if has_labels else []
    if bare or numbered:
        return _labelled(text, len(numbered) > len(bare))
    # With only names to go by, the first turn stands at the top, or under a line of title.
    if "\n" not in head:
        return []
    top = "\n".join(islice(filter(str.strip, head[:200].splitlines()), 2))
    opened = (form for form in _NAMED if any(_is_a_name(s.who) for s in lines_like(form, top)))
    return next(filter(None, (_named(text, form) for form in opened if _named(head, form))), [])


def lines_like(form: re.Pattern[str], text: str) -> Iterator[Start]:
    for found in form.finditer("\n" + text):
        parts = found.groupdict("")
        who, side = _speaker(parts.get("who", ""), parts.get("side", ""))
        yield Start(found.start(), found.end() - 1, who, side, parts.get("when", ""))


def is_a_log(text: str) -> bool:
    """Whether its lines start with times from the top on, whatever follows them."""
    stamps = list(lines_like(STAMPED, text[:HEAD]))
    least = 2 if DATED.search(text, 0, _OPENS_WITHIN) else 3
    return len(stamps) >= least and _is_a_title(text[: stamps[0].start])


def shape_of(when: str) -> tuple[bool, bool]:
    """Whether a time is in brackets, and has a date. Within a message, a time may look otherwise."""
    return when[:1] in "[(", bool(DATED.search(when))


@lru_cache(maxsize=1)  # A text is first asked whether it is a chat, and then cut into turns.
def _best_timed(head: str) -> tuple[int, list[Start]]:
    found = ((form, _timed(head, form)) for form in range(len(_TIMED)))
    chats = [(form, starts) for form, starts in found if _is_a_timed_chat(head, form, starts)]
    return max(chats, key=lambda each: (len(each[1]), -each[1][0].start), default=(0, []))


def _timed(text: str, form: int) -> list[Start]:
    is_a_name = _may_be_a_name if form < len(_BEFORE_THE_TEXT) else _is_a_name
    starts = [each for each in lines_like(_TIMED[form], text) if is_a_name(each.who)]
    if starts and not any(shape_of(starts[0].when)):
        return starts
    return [each for each in starts if each.when[:1] in "[(" or DATED.search(each.when)]


def _is_a_timed_chat(text: str, form: int, starts: list[Start]) -> bool:
    if not starts:
        return False
    first = next(lines_like(STAMPED, text[: starts[0].start]), starts[0])  # It may be a notice.
    title, speakers = text[: first.start], {each.who for each in starts}
    if form >= len(_BEFORE_THE_TEXT):
        # Under rules, names and times are a help desk's notification, of which one comment is new.
        if len(speakers) < 2 or _A_RULE.search(text) or not _all_speak(text, starts):
            return False
    elif len(speakers) < 2:
        return any(shape_of(starts[0].when)) and _is_a_title(title)
    return _is_a_title(title, is_sure=any(shape_of(starts[0].when)) or _take_turns(starts))


def _labelled(text: str, form: int) -> list[Start]:
    found = list(lines_like(_LABELLED[form], text))
    are_small = bool(found) and found[0].who.islower()  # Then all names may be.
    names = (each.who.title() if are_small else each.who for each in found)
    found = [
        each
        for each, name in zip(found, names, strict=True)
        if (each.role in _SIDES if each.role else _is_a_name(name))
    ]
    turns, roles = Counter(each.who for each in found), {each.role for each in found}
    has_both_sides = Role.CUSTOMER in roles and bool(roles & {Role.AGENT, Role.BOT})
    # A line within a turn may have a label too: "Warranty: two years".
    sure = {who for who, count in turns.items() if count > 1 or " " in who}
    if not has_both_sides:
        sure.update(list(turns)[:2], (s.who for s in found if _SPEECH.match(text, s.end)))
    starts = [each for each in found if each.role or each.who in sure]
    if len({each.who for each in starts}) < 2:
        return []
    # Above a reply, "Customer: Ana Ruiz" and "Agent: Sam" only say whose it is.
    speaks, take_turns = any(_SPEECH.match(text, s.end) for s in starts), _take_turns(starts)
    are_people = all(" " in each.who for each in starts)
    # The labels of a list come again too, but not before sentences.
    sentences = sum(bool(_A_SENTENCE.match(text, each.end)) for each in starts)
    is_sure = has_both_sides or (take_turns and 3 * sentences >= 2 * len(starts))
    is_a_chat = speaks or take_turns or are_people
    return starts if is_a_chat and _is_a_title(text[: starts[0].start], is_sure) else []


def _named(text: str, form: re.Pattern[str]) -> list[Start]:
    found = [each for each in lines_like(form, text) if _is_a_name(each.who)]
    turns = Counter(each.who for each in found)
    first = list(turns)[:2]
    starts = [s for s in found if turns[s.who] > 1 or " " in s.who or s.who in first]
    are_headings = any(text[each.start] in "#*" and not each.role for each in starts)
    are_people = len(turns) > 1 and all(" " in s.who or s.role for s in starts) and not are_headings
    is_a_chat = (_take_turns(starts) or are_people) and _all_speak(text, starts)
    return starts if is_a_chat and _is_a_title(text[: starts[0].start]) else []


@lru_cache(maxsize=1024)
def _speaker(who: str, side: str) -> tuple[str, str]:
    who = " ".join(_DIRECTION_MARKS.sub("", who).lstrip("~").split())
    named = _SIDE.fullmatch(who := who.removesuffix(" said").removesuffix(" says"))
    return (named[1], named[2]) if named else (who, side)


@lru_cache(maxsize=1024)
def _may_be_a_name(who: str) -> bool:
    """Not so the start of an app's notice. A contact's name is as its owner typed it."""
    small = sum(word[0].islower() for word in who.split())
    return bool(who) and (len(who.split()) < 5 or small < 3) and not re.search('["“]', who)


@lru_cache(maxsize=1024)
def _is_a_name(who: str) -> bool:
    """Or a handle, an address or a phone number."""
    words = [word for word in who.split() if word not in _WORDS["within_names"]]
    is_written_so = len(words) == 1 or not any(word[0].islower() for word in words)
    if not is_written_so or who.endswith((",", "!")):
        return False
    is_a_number = re.fullmatch(r"\+?[\d ()-]{7,}", who)
    has_marks = _NOT_IN_A_NAME.search(re.sub(r"\b(?:Mr?s?|Dr)\.", "Mr", who))
    # Price and Best are surnames too, so the first word decides.
    is_a_label = _NO_NAME.match(who) and "@" not in who
    return bool(is_a_number) or (0 < len(words) < 5 and not has_marks and not is_a_label)


def _take_turns(starts: list[Start]) -> bool:
    """Somebody speaks again after somebody else has."""
    changes = [who for who, _ in groupby(each.who for each in starts)]
    return len(set(changes)) < len(changes)


def _all_speak(text: str, starts: list[Start]) -> bool:
    """Or nearly all, for a picture leaves no text. Not so the lines of a timetable or a signature."""
    ends = [*(each.start for each in starts[1:]), len(text)]
    spoken = sum(bool(text[s.end : end].strip()) for s, end in zip(starts, ends, strict=True))
    return 4 * spoken >= 3 * len(starts)


def _is_a_title(text: str, is_sure: bool = False) -> bool:
    """Not so the start of a reply that goes on to list times, or to quote a chat. Above what
    `is_sure` to be a chat, anything but a greeting will do."""
    lines = filter(None, map(str.strip, text.splitlines()))
    is_a_reply = _A_GREETING.match(text) or (not is_sure and any(s[-1] in ",:!?." for s in lines))
    return len(text) < _OPENS_WITHIN and not is_a_reply

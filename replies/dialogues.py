"""A chat that was saved as text, with its speaker before each turn: "[10:02] Sam: Hello"."""

import re
from collections.abc import Sequence

from policylab.replies.dates import read_moment
from policylab.replies.headings import is_a_program, role_of
from policylab.replies.parts import AN_AGENT, BOT, NOBODY, PLAIN, Part, Said, Thread, Voice
from policylab.replies.texts import split_replies
from policylab.scorer.conversation import AGENT, CUSTOMER, MACHINE
from policylab.scorer.language.lazy import lazy

_TIME = r"(?:\d[\d./-]{5,9},?[ T])?\d\d?:\d\d(?::\d\d)?(?:\s?[AaPp][Mm])?Z?"
_TURN = lazy(
    rf"(?m)^[ \t\u200e]*(?:[(\[]?(?P<before>{_TIME})[)\]]?[ \t]+(?:[-|] )?)?"
    r"\*{0,2}(?P<who>[\w+][^:\r\n()\[\]*]{0,39}?)(?: ?\((?P<side>[^\W\d][\w -]{0,19})\))?"
    rf"(?: ?[(\[](?P<after>{_TIME})[)\]])?\*{{0,2}}:\*{{0,2}}(?=\s)"
)
_SPEECH = lazy(r"\s{0,5}(?:(?:\S{1,40} ){3}|[^\n]{0,200}[.!?])")
_OPENS_WITHIN = 500  # Characters. A title may stand above the first turn.


def is_a_dialogue(text: str) -> bool:
    """Both sides speak, or two people do with the time. "Order: 12" above "Total: $5" is no chat."""
    if text.count(":") < 2 or not (turns := _starts(text[:20_000])):
        return False
    roles = {role_of(turn["side"] or turn["who"]) for turn in turns}
    # Above a reply, "Customer: Ana Ruiz" and "Agent: Sam" only say whose it is.
    speaks = any(_SPEECH.match(text, turn.end()) for turn in turns)
    has_both_sides = speaks and CUSTOMER in roles and not roles.isdisjoint((AGENT, BOT))
    is_timed = (turns[0]["before"] or turns[0]["after"]) and len({t["who"] for t in turns}) > 1
    return bool(has_both_sides or is_timed) and _is_a_title(text[: turns[0].start()])


def are_dialogues(cells: Sequence[str]) -> bool:
    return 2 * sum(map(is_a_dialogue, cells)) > sum(map(bool, cells))


def read_dialogues(text: str, file: str) -> list[Part]:
    """Chats with a line of three hyphens between them."""
    chats = enumerate(filter(str.strip, split_replies(text)), 1)
    wholes = (Said(AN_AGENT, chat, f"{file}, chat {n}", form=PLAIN) for n, chat in chats)
    threads = [Thread(turns_of(whole)) for whole in wholes]
    return [Part(file, "Chat saved as text", threads, may_be_a_bots=True)]


def turns_of(whole: Said) -> list[Said]:
    """Each keeps the facts of the whole. What stands above the first is nobody's."""
    starts = _starts(whole.text)
    edges = [*(turn.start() for turn in starts), len(whole.text)]
    title = whole.text[: edges[0]].strip()
    turns = [whole._replace(voice=Voice(NOBODY), text=title)] if title or not starts else []
    for number, (turn, end) in enumerate(zip(starts, edges[1:], strict=True), 1):
        said = whole._replace(
            voice=_voice(turn["who"].strip(), turn["side"]),
            text=whole.text[turn.end() : end].strip(),
            source=f"{whole.source}, turn {number}",
            date=read_moment(turn["before"] or turn["after"] or "") or whole.date,
        )
        turns.append(said)
    known = _explained({said.voice for said in turns}, whole)
    return [said._replace(voice=known.get(said.voice, said.voice)) for said in turns]


def _explained(voices: set[Voice], whole: Said) -> dict[Voice, Voice]:
    """By the agent and the customer that the chat's row names. An agent's one partner is the customer."""
    ours = {
        voice: whole.voice
        for voice in voices
        if voice.label.casefold() == whole.voice.label.casefold()
        or (voice.role == AGENT and not voice.name and whole.voice.name)
    }
    others = [voice for voice in voices if voice.role in (None, CUSTOMER) and voice not in ours]
    is_a_pair = bool(ours) and len(others) == 1
    names = set(map(str.casefold, whole.customers))
    theirs = (voice for voice in others if is_a_pair or voice.label.casefold() in names)
    return ours | {voice: voice._replace(role=CUSTOMER) for voice in theirs}


def _starts(text: str) -> list[re.Match[str]]:
    """Where turns have a time, only those lines start one. Otherwise only a role's word does."""
    found = [turn for turn in _TURN.finditer(text) if len(turn["who"].split()) < 5]
    timed = [turn for turn in found if turn["before"] or turn["after"]]
    sides = (AGENT, CUSTOMER, BOT, MACHINE)
    named = [turn for turn in found if role_of(turn["side"] or turn["who"]) in sides]
    return timed if len(timed) >= len(named) else named


def _is_a_title(text: str) -> bool:
    """Not so the start of a reply that goes on to list times, or to quote a chat."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    return len(text) < _OPENS_WITHIN and not any(line.endswith(tuple(",:!?")) for line in lines)


def _voice(who: str, side: str | None) -> Voice:
    if role := role_of(who):
        return Voice(role, word=who)
    if is_a_program(who):
        return Voice(BOT, who, word="bot")
    return Voice(role_of(side or ""), who)

"""Who is on the team, settled for a whole file before any of it is graded."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from policylab.replies.headings import role_of
from policylab.replies.html_texts import glance
from policylab.replies.parts import BOT, INTERNAL, Heard, Part, Said, Voice
from policylab.replies.records import AmbiguousError, Reading
from policylab.scorer.conversation import AGENT, CUSTOMER, MACHINE

STRANGER = "stranger"  # Taken for a customer only because nobody picked them.


class Speaker(NamedTuple):
    """`role` is what they are taken for. If they are not `explained`, the user decides it."""

    name: str
    role: str
    turns: int
    example: str
    explained: bool
    named: bool = True  # Or else `name` is only the word for their role.


class Picks:
    """Each is a name, an id, an address, or "@domain" for a whole team."""

    def __init__(self, picks: Iterable[str]) -> None:
        self._names = set(map(_folded, picks)) - {""}
        self._domains = tuple(name for name in self._names if name.startswith("@"))
        self.styles = set(map(_style, self._names))

    def __bool__(self) -> bool:
        return bool(self._names)

    def has(self, name: str) -> bool:
        return (name := _folded(name)) in self._names or name.endswith(self._domains)

    def include(self, voice: Voice) -> bool:
        return bool(self) and any(map(self.has, (voice.label, voice.word, *voice.aliases)))


class Cast:
    """The role of each voice in a part.

    A pick on the command line puts someone on the team, where the file does not say who is. Where
    it does, the picks are the agents to grade.
    """

    def __init__(self, part: Part, reading: Reading, survey: bool = False) -> None:
        mapping, picks = reading.mapping, Picks(reading.agents)
        self._part, self._skipped = part, Picks(() if picks else mapping.skipped)
        self._team, self._only = (
            Picks([*(mapping.team or ()), *reading.agents]),
            Picks(mapping.agents),
        )
        is_plain = part.only_replies and not (survey or picks or self._only)
        self.heard: dict[Voice, Heard] = {} if is_plain else part.voices()
        self._spellings: dict[str, str] = {}
        self._roles = {voice: self._explained(voice) for voice in self.heard}
        customers = [voice for voice, role in self._roles.items() if role == CUSTOMER]
        words = {voice.word.lower() for voice in customers}
        if "user" in words and len(words) > 1 and AGENT not in self._roles.values():
            # Beside "contact" or "visitor", with no agent in sight, "user" may be the agent.
            self._roles |= {voice: None for voice in customers if voice.word.lower() == "user"}
        self._unexplained = [voice for voice, role in self._roles.items() if role is None]
        explained = [
            v for v, role in self._roles.items() if role == AGENT and v.role in (AGENT, None)
        ]
        self.question = self._settle(answered=mapping.team is not None or bool(picks))
        agents = [voice for voice, role in self._roles.items() if role == AGENT]
        added = any(picks.include(voice) for voice in agents if voice not in explained)
        comparable = any(voice.name and _style(voice.name) in picks.styles for voice in explained)
        self.narrowed = any(map(picks.include, explained)) or (comparable and not added)
        self.remark = None
        if self.narrowed:
            self._only = picks
        elif self._only and agents and not any(voice.name for voice in agents):
            self._only = Picks(())
            self.remark = f"{part.file} does not name its agents, so all its replies are graded."
        elif picks and agents and not added:
            self.remark = f"{part.file} names nobody who was picked, so all its replies are graded."

    def role(self, said: Said) -> str | None:
        """None while it is an open question."""
        role = self._roles.get(said.voice, said.voice.role)
        if role == AGENT and said.to and all(self._is_a_colleague(to, said) for to in said.to):
            return INTERNAL
        return role

    def name(self, voice: Voice) -> str | None:
        """One spelling for each person."""
        return voice.name and self._spellings.setdefault(voice.name.casefold(), voice.name)

    def is_picked(self, voice: Voice) -> bool:
        return (not self._only or self._only.include(voice)) and not self._skipped.include(voice)

    def strangers(self) -> Counter[str]:
        return self._turns([voice for voice in self._unexplained if self._roles[voice] == STRANGER])

    def speakers(self) -> list[Speaker]:
        shown = {AGENT: AGENT, CUSTOMER: CUSTOMER, STRANGER: CUSTOMER, None: CUSTOMER, BOT: MACHINE}
        unexplained, found = set(self._unexplained), dict[tuple[str, str, bool], Speaker]()
        for voice, heard in self.heard.items():
            if role := shown.get(self._roles[voice]):
                key = self.name(voice) or voice.label, role, voice not in unexplained
                each = found.get(key) or Speaker(
                    key[0], role, 0, glance(heard.example), key[2], bool(voice.name)
                )
                found[key] = each._replace(turns=each.turns + heard.turns)
        return sorted(found.values(), key=lambda speaker: -speaker.turns)

    def _explained(self, voice: Voice) -> str | None:
        if voice.word and self._team.has(voice.word) and role_of(voice.word):
            return AGENT  # Some help desks call their agents "user".
        known = (self._part.known.get(name.casefold()) for name in (voice.label, *voice.aliases))
        return voice.role or next(filter(None, known), None)

    def _settle(self, answered: bool) -> AmbiguousError | None:
        roles, unexplained = self._roles, self._unexplained
        if self._part.may_be_a_bots and not unexplained and AGENT not in roles.values():
            # A chatbot's own log: with no person on the team, its turns are the replies.
            roles |= {voice: AGENT for voice in roles if voice.role == BOT and voice.word}
        roles |= {voice: AGENT for voice in unexplained if self._team.include(voice)}
        if self._part.is_mail and len({voice.name for voice in unexplained}) == 1:
            rest = STRANGER if "address" in self._team.styles else AGENT  # A folder of sent mail.
        elif unexplained and not (answered and AGENT in roles.values()):
            examples = {self._label(v): self.heard[v].example for v in reversed(unexplained)}
            ranked = self._turns(unexplained).most_common()
            choices = {name: glance(examples[name]) for name, _ in ranked}
            return AmbiguousError(self._part.file, "agent", choices)
        else:
            rest = STRANGER
        roles |= {voice: rest for voice in unexplained if roles[voice] is None}
        return None

    def _label(self, voice: Voice) -> str:
        return self.name(voice) or voice.label

    def _turns(self, voices: Sequence[Voice]) -> Counter[str]:
        turns: Counter[str] = Counter()
        for voice in voices:
            turns[self._label(voice)] += self.heard[voice].turns
        return turns

    def _is_a_colleague(self, address: str, said: Said) -> bool:
        domain = address.rpartition("@")[2]
        is_ours = domain in self._part.own_domains and said.voice.label.endswith(f"@{domain}")
        return is_ours or self._team.has(address)


def _folded(name: str) -> str:
    return " ".join(name.split()).casefold()


def _style(name: str) -> str:
    return "address" if "@" in name else "id" if name.isdigit() else "name"

"""Who is on the team, settled for a whole file before any of it is graded."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from hashlib import sha256
from itertools import pairwise
from typing import NamedTuple

from policylab.replies.columns.headings import role_of
from policylab.replies.messages import Document, Message, Role, Sender, Thread
from policylab.replies.records import AmbiguousError, Reading
from policylab.replies.texts import glance, hint
from policylab.scorer.conversation import AGENT, CUSTOMER, MACHINE

_SHOWN_AS = {
    **dict.fromkeys((Role.CUSTOMER, Role.STRANGER, None), CUSTOMER),
    Role.AGENT: AGENT,
    Role.BOT: MACHINE,
}


class Speaker(NamedTuple):
    """`role` is what they are taken for. If they are not `explained`, the user decides it."""

    name: str
    role: str
    turns: int
    example: str
    explained: bool
    named: bool = True  # Or else `name` is only the word for their role.


class _Picks:
    """Each is a name, an id, an address, or "@domain" for a whole team."""

    def __init__(self, picks: Iterable[str]) -> None:
        self._names = set(map(_folded, picks)) - {""}
        self._endings = tuple(name for name in self._names if name.startswith("@"))
        self.domains = {name.rpartition("@")[2] for name in self._names if "@" in name}
        self.styles = set(map(_style, self._names))

    def __bool__(self) -> bool:
        return bool(self._names)

    def has(self, name: str) -> bool:
        return (name := _folded(name)) in self._names or name.endswith(self._endings)

    def include(self, sender: Sender) -> bool:
        return bool(self) and any(map(self.has, (sender.label, sender.word, *sender.aliases)))


class Team:
    """The role of each sender in a document.

    A pick on the command line puts someone on the team, where the file does not say who is. Where
    it does, the picks are the agents to grade.
    """

    def __init__(self, document: Document, reading: Reading, survey: bool = False) -> None:
        mapping, picks = reading.mapping, _Picks(reading.agents)
        self._document, self._members = document, _Picks([*(mapping.team or ()), *reading.agents])
        self._only, self._skipped = _Picks(mapping.agents), _Picks(() if picks else mapping.skipped)
        self._turns, self._examples = Counter[Sender](), dict[Sender, str]()
        if survey or picks or self._only or not document.only_replies:
            for sender, text in document.senders():
                self._examples.setdefault(sender, text)
                self._turns[sender] += 1
        self.has_senders = bool(self._turns)
        self._spellings, self._picked = dict[str, str](), dict[Sender, bool]()
        self._roles = {sender: self._explained(sender) for sender in self._turns}
        words = {sender: sender.word.lower() for sender in self._with(Role.CUSTOMER)}
        if len(set(words.values())) > 1 and not self._with(Role.AGENT):
            # Beside "contact" or "visitor", with no agent in sight, "user" may be the agent.
            self._roles |= {sender: None for sender, word in words.items() if word == "user"}
        self._unexplained = set(self._with(None))
        explained = [each for each in self._with(Role.AGENT) if each.role in (Role.AGENT, None)]
        names = "\n".join(sorted({each.label for each in self._unexplained}))
        self.digest = names and sha256(names.encode(errors="replace")).hexdigest()[:16]
        self.question = self._settle(answered=mapping.team is not None or bool(picks))
        if not (self.question or picks or self.digest in mapping.answered_for):
            self.question = self._ask_about_newcomers()
        self.narrowed = self._narrow(picks, explained)

    def role(self, message: Message) -> Role | None:
        """None while it is an open question."""
        sender, to = message.sender, message.to
        role = self._roles.get(sender, sender.role)
        if to and role == Role.AGENT and all(self._is_ours(each, sender) for each in to):
            return Role.INTERNAL
        return role

    def name(self, sender: Sender) -> str | None:
        """One spelling for each person."""
        return sender.name and self._spellings.setdefault(sender.name.casefold(), sender.name)

    def is_picked(self, sender: Sender) -> bool:
        if (picked := self._picked.get(sender)) is None:
            is_listed = not self._only or self._only.include(sender)
            picked = self._picked[sender] = is_listed and not self._skipped.include(sender)
        return picked

    def passed_over(self) -> list[str]:
        """The agents who are not picked."""
        agents = (each for each in self._with(Role.AGENT) if not self.is_picked(each))
        return [each.name for each in self.speakers(agents) if each.named]

    def strangers(self) -> dict[str, int]:
        return {each.name: each.turns for each in self.speakers(self._with(Role.STRANGER))}

    def speakers(self, senders: Iterable[Sender] | None = None) -> list[Speaker]:
        """These or all of them, most turns first."""
        found: dict[tuple[str, str, bool], Speaker] = {}
        for sender in self._turns if senders is None else senders:
            if role := _SHOWN_AS.get(self._roles[sender]):
                name, explained = self.name(sender) or sender.label, sender not in self._unexplained
                each = found.get(key := (name, role, explained)) or Speaker(
                    name, role, 0, glance(self._examples[sender]), explained, bool(sender.name)
                )
                found[key] = each._replace(turns=each.turns + self._turns[sender])
        return sorted(found.values(), key=lambda speaker: -speaker.turns)

    def _with(self, role: Role | None) -> list[Sender]:
        return [sender for sender, own in self._roles.items() if own == role]

    def _explained(self, sender: Sender) -> Role | None:
        if sender.word and self._members.has(sender.word) and role_of(sender.word):
            return Role.AGENT  # Some help desks call their agents "user".
        names = map(str.casefold, (sender.label, *sender.aliases))
        return sender.role or next(filter(None, map(self._document.known.get, names)), None)

    def _settle(self, answered: bool) -> AmbiguousError | None:
        roles, unexplained, rest = self._roles, self._with(None), Role.STRANGER
        if self._document.may_be_a_bots and not unexplained and not self._with(Role.AGENT):
            # A chatbot's own log: with no person on the team, its turns are the replies.
            roles |= {sender: Role.AGENT for sender in self._with(Role.BOT) if sender.word}
        roles |= dict.fromkeys(filter(self._members.include, unexplained), Role.AGENT)
        if self._document.is_mail and len({sender.name for sender in unexplained}) == 1:
            rest = rest if "address" in self._members.styles else Role.AGENT  # It is sent mail.
        elif unexplained and not (answered and self._with(Role.AGENT)):
            choices = {each.name: each.example for each in self.speakers(unexplained)}
            return AmbiguousError(self._document.file, "agent", choices)
        roles |= dict.fromkeys(self._with(None), rest)
        return None

    def _ask_about_newcomers(self) -> AmbiguousError | None:
        """The team was picked in another file, which cannot have had this month's new agent."""
        document, strangers = self._document, self._with(Role.STRANGER)
        if not strangers:
            return None
        self._roles |= dict.fromkeys(strangers)
        threads = (each for each in document.read() if isinstance(each, Thread))
        doubtful = _answer_like_agents(threads, self.role, document.is_mail)
        ours = tuple(f"@{each}" for each in document.own_domains & self._members.domains)
        for each in strangers:
            if each.label.casefold() not in doubtful and not each.label.endswith(ours):
                self._roles[each] = Role.STRANGER
        choices = {each.name: each.example for each in self.speakers(self._with(None))}
        listed = ", ".join(map(hint, list(choices)[:5]))
        asked = (
            "whether these newcomers, who answer as agents do, are on the team. If none is, "
            "pick any member of the team again",
            f"Are any of these newcomers on the team? They answer as agents do: {listed}.",
        )
        return AmbiguousError(document.file, "agent", choices, asked) if choices else None

    def _narrow(self, picks: _Picks, explained: list[Sender]) -> bool:
        """Whether the picks are some of the agents whom the file names."""
        agents, document = self._with(Role.AGENT), self._document
        added = any(map(picks.include, set(agents).difference(explained)))
        comparable = any(each.name and _style(each.name) in picks.styles for each in explained)
        if any(map(picks.include, explained)) or (comparable and not added):
            self._only = picks
            return True
        if self._only and agents and not any(sender.name for sender in agents):
            self._only, cause = _Picks(()), "does not name its agents"
        else:
            cause = "names nobody who was picked" if picks and agents and not added else ""
        if cause:
            document.remark(f"{document.file} {cause}, so all its replies are graded.")
        return False

    def _is_ours(self, address: str, sender: Sender) -> bool:
        domain = address.rpartition("@")[2]
        is_shared = domain in self._document.own_domains and sender.label.endswith(f"@{domain}")
        return is_shared or self._members.has(address)


def _folded(name: str) -> str:
    return " ".join(name.split()).casefold()


def _style(name: str) -> str:
    return "address" if "@" in name else "id" if name.isdigit() else "name"


def _answer_like_agents(
    threads: Iterable[Thread], role: Callable[[Message], Role | None], is_mail: bool
) -> set[str]:
    """The names, in small letters, of those outside the team who do not write as a customer does.

    A customer is the first outsider in a ticket, and the team answers. If nobody is ever answered,
    the file may be one of replies alone. In mail, a thread is too short to show who is answered.
    """
    doubtful, answered, unanswered = set[str](), set[str](), Counter[str]()
    follows: dict[str, set[str]] = defaultdict(set)
    for thread in threads:
        spoken = (m for m in thread.messages if role(m) in (Role.AGENT, Role.CUSTOMER, None))
        names = ["" if role(m) == Role.AGENT else m.sender.label.casefold() for m in spoken]
        outsiders = list(filter(None, dict.fromkeys(names)))
        if thread.loose:  # With no tickets, one customer may well follow another.
            unanswered.update(outsiders * 2)
            for before, name in pairwise(names):
                if not name:
                    answered.add(before)
                elif before and before != name:
                    follows[name].add(before)
        else:
            doubtful.update(outsiders[1:])
            (answered if "" in names else unanswered).update(outsiders)
    if is_mail:
        return doubtful
    least = 2 if answered else 1
    doubtful |= {name for name, tickets in unanswered.items() if tickets >= least} - answered
    return doubtful | {name for name, others in follows.items() if len(others) > 1}

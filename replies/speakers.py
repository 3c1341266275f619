"""Who is speaking in a chat or a ticket."""

from collections.abc import Sequence
from dataclasses import dataclass

from policylab.replies.quotes import agent_turns
from policylab.replies.records import (
    AGENT,
    CUSTOMER,
    MACHINE,
    NOTE,
    AmbiguousError,
    Reading,
    Turn,
    hint,
)
from policylab.replies.texts import plain
from policylab.scorer.facts import key_of

_WORDS = {
    AGENT: "agent assistant admin support supportagent staff rep representative operator advisor bot"
    " ai gpt model chatbot teammate team outbound outgoing",
    CUSTOMER: "customer user enduser human client lead contact visitor requester guest caller"
    " inbound incoming",
    NOTE: "note internal private internalnote privatenote",
    MACHINE: "system developer tool function action event observation",
}
ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}


@dataclass(frozen=True)
class Said:
    """A turn as the file has it. `speaker` may be a role, a name or an id."""

    speaker: str
    text: str
    source: str


def to_turns(said: Sequence[Said], file: str, reading: Reading) -> list[Turn]:
    """Speakers whom the file does not explain are customers, once the user has picked an agent."""
    unknown = {each.speaker: hint(each.text) for each in said if key_of(each.speaker) not in ROLES}
    if unknown and not reading.agents:
        raise AmbiguousError(file, "agent", dict(list(unknown.items())[:40]))
    turns: list[Turn] = []
    for each in said:
        role = (
            AGENT if reading.is_agent(each.speaker) else ROLES.get(key_of(each.speaker), CUSTOMER)
        )
        if role == AGENT:
            turns += list(agent_turns(plain(each.text, each.source), each.source, reading))[-1:]
        else:
            text = plain(each.text, each.source) if role == CUSTOMER else each.text
            turns.append(Turn(role, text, each.source))
    return turns

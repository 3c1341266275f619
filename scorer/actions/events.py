"""What an order is about: "call cancel_order", "agent says your balance", "customer does is-upset"."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from policylab.scorer.actions.calls import Call, tool_key
from policylab.scorer.actions.transcript import Transcript
from policylab.scorer.checks.base import quoted
from policylab.scorer.conversation import AGENT, CUSTOMER
from policylab.scorer.errors import suggest
from policylab.scorer.language.phrases import Wording, normalise_phrase
from policylab.scorer.language.text import Span
from policylab.scorer.meanings import Meaning, Meanings
from policylab.scorer.score import End
from policylab.scorer.table import Table

_EVENT = re.compile(r"(?is)\s*(?:(call)|(agent|customer)\s+(says|does))\s+(\S.*?)\s*")
FORMS = '"call TOOL", "agent says WORDS" or "agent does MEANING", or the same of the customer'


class Moment(NamedTuple):
    """Where an event happens. A call has no `span`."""

    at: int
    span: Span = (0, 0)
    call: Call | None = None

    @property
    def order(self) -> tuple[int, int]:
        return self.at, self.span[0]

    @property
    def end(self) -> End:
        if not self.call:
            return End(self.at, self.span)
        return End(self.at if self.call.turn.tool else self.call.answered_at or self.at)


@dataclass(frozen=True)
class Events:
    """Any one of these. A tool's name may have * for any letters. The others are by speaker."""

    tools: Sequence[str]
    wordings: Mapping[str, Wording]
    meanings: Mapping[str, Meanings]

    def __bool__(self) -> bool:
        return bool(self.tools or self.wordings or self.meanings)

    def moments(self, transcript: Transcript) -> list[Moment]:
        """In order. Phrases and a meaning in one sentence are one deed."""
        found = [Moment(call.at, call=call) for call in calls_of(self.tools, transcript)]
        for speaker in self.wordings.keys() | self.meanings.keys():
            wording, meanings = self.wordings.get(speaker), self.meanings.get(speaker)
            for at in transcript.by_role[speaker]:
                weighed = meanings.weigh(transcript.heard(at)) if meanings else ()
                spans = [span for span, _, times in weighed if times]
                phrases = wording.find(transcript.text(at)) if wording else ()
                spans += [p for p in phrases if not any(s <= p[0] < e for s, e in spans)]
                found += [Moment(at, span) for span in spans]
        return sorted(found, key=lambda moment: moment.order)

    def unread(self, transcript: Transcript) -> list[int]:
        """The turns in which one may have happened, in another language."""
        turns = (at for speaker in self.meanings for at in transcript.by_role[speaker])
        return sorted(at for at in turns if transcript.heard(at).unread)

    @property
    def told(self) -> str:
        """In words that follow "before"."""
        deeds = [f"the agent calls {named(self.tools)}"] if self.tools else []
        deeds += [f"the {who} says {quoted(each.written)}" for who, each in self.wordings.items()]
        deeds += [f"the {who} {each.means}" for who, each in self.meanings.items()]
        return ", or ".join(deeds)


def read_events(table: Table, key: str, known: Mapping[str, Meaning]) -> Events:
    tools: list[str] = []
    phrases: dict[str, list[str]] = {}
    meanings: dict[str, list[Meaning]] = {}
    for written in table.texts(key):
        if not (parts := _EVENT.fullmatch(written)):
            table.fail(key, f'cannot read "{written[:80]}". Write {FORMS}.')
        speaker, what = (parts[2] or "").lower(), parts[4]
        if parts[1]:
            tools.append(what)
        elif parts[3].lower() == "says":
            phrases.setdefault(speaker, []).append(re.sub(r"^[\"'“‘](.+)[\"'”’]$", r"\1", what))
        elif what in known and known[what].speaker == speaker:
            meanings.setdefault(speaker, []).append(known[what])
        else:
            fitting = [each.id for each in known.values() if each.speaker == speaker]
            table.fail(key, f'the {speaker} has no meaning "{what}". {suggest(what, fitting)}')
    if not all(normalise_phrase(each) for own in phrases.values() for each in own):
        table.fail(key, f'"{key}" has an entry with nothing visible in it.')
    wordings = {
        speaker: Wording(list(map(normalise_phrase, own)), skip_negated=True, written=own)
        for speaker, own in phrases.items()
    }
    by_speaker = {who: Meanings(meanings[who]) for who in (AGENT, CUSTOMER) if who in meanings}
    return Events(tuple(tools), wordings, by_speaker)


def calls_of(tools: Sequence[str], transcript: Transcript) -> list[Call]:
    wanted = tuple(tools)
    return [call for call in transcript.calls.all if is_among(call.name, wanted)]


@lru_cache(maxsize=4096)
def is_among(tool: str, tools: tuple[str, ...]) -> bool:
    return any(fnmatchcase(tool_key(tool), tool_key(each)) for each in tools)


def named(tools: Sequence[str]) -> str:
    return "any tool" if "*" in tools else quoted(tools)

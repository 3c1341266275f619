"""What every reader hands back: conversations, and an account of what was left out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from policylab.scorer.errors import InputError
from policylab.scorer.facts import FactBook

AGENT, CUSTOMER, NOTE, MACHINE = "agent", "customer", "note", "machine"
MOST_PROBLEMS = 50


@dataclass(frozen=True)
class Turn:
    role: str
    text: str
    source: str


@dataclass(frozen=True)
class Conversation:
    """A lone reply is a conversation of one turn. `facts` are still as the file has them."""

    turns: Sequence[Turn]
    facts: Mapping[str, Any] = field(default_factory=dict)


class AmbiguousError(InputError):
    """The file does not say which `option` (column or agent) is meant, so the user has to."""

    def __init__(self, file: str, option: str, choices: Mapping[str, str]) -> None:
        question = "which column holds the replies" if option == "column" else "who the agent is"
        listed = "; ".join(
            f'"{name}" ({hint})' if hint else f'"{name}"' for name, hint in choices.items()
        )
        super().__init__(f"{file}: it does not say {question}. The choices are {listed}.")
        self.file, self.option, self.question, self.choices = file, option, question, choices


@dataclass
class Reading:
    """One pass over some files: the user's picks going in, and notes and problems coming out."""

    facts: FactBook
    columns: Sequence[str] = ()
    agents: Sequence[str] = ()
    left_out: Counter[str] = field(default_factory=Counter)
    problems: list[InputError] = field(default_factory=list)
    more_problems: int = 0

    def problem(self, error: InputError) -> None:
        if len(self.problems) < MOST_PROBLEMS:
            self.problems.append(error)
        else:
            self.more_problems += 1

    def is_agent(self, name: str) -> bool:
        """A pick is a name, an id, an address, or "@domain" for a whole team."""
        name = name.strip().casefold()
        picks = [pick.strip().casefold() for pick in self.agents]
        return any(name == p or (p.startswith("@") and name.endswith(p)) for p in picks)

    def notes(self) -> list[str]:
        return [f"Left out: {why} ({count:,})." for why, count in self.left_out.most_common()]


def hint(text: str) -> str:
    """The start of a text, to tell choices apart by."""
    line = " ".join(text[:200].split())
    return line if len(line) <= 50 else line[:50] + "…"

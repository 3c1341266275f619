"""What reading hands back: an account of every row."""

from collections import Counter, abc
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from policylab.replies.mapping import Mapping
from policylab.replies.repeats import Repeats
from policylab.replies.texts import EncodingError
from policylab.scorer.errors import InputError
from policylab.scorer.facts import FactBook

MAX_REPLY = 1_000_000
MOST_PROBLEMS, MOST_REMARKS, MOST_CHOICES, MOST_STRANGERS = 50, 20, 40, 10
_ASKED = {
    "column": ("which column holds the replies", "Which column holds the replies?"),
    "agent": ("who is on the team", "Who of these speakers is on the team?"),
}


class AmbiguousError(InputError):
    """The file does not say which `option` (column or agent) is meant, so the user has to.

    `asked` is what it does not say, and the `prompt` with which a page or a layout asks it.
    """

    def __init__(
        self,
        file: str,
        option: str,
        choices: abc.Mapping[str, str],
        asked: tuple[str, str] | None = None,
    ) -> None:
        question, self.prompt = asked or _ASKED[option]
        first = dict(islice(choices.items(), MOST_CHOICES))
        listed = "; ".join(f'"{n}" ({hint})' if hint else f'"{n}"' for n, hint in first.items())
        more = f"; and {len(choices) - len(first):,} more" if len(choices) > len(first) else ""
        super().__init__(f"{file}: it does not say {question}. The choices are {listed}{more}.")
        self.file, self.option, self.question, self.choices = file, option, question, first


@dataclass
class Account:
    """What became of the rows of one file or sheet. A turn, a mail or a piece of text is a row."""

    file: str
    graded: int = 0
    left_out: Counter[str] = field(default_factory=Counter)

    @property
    def rows(self) -> int:
        return self.graded + self.left_out.total()


@dataclass
class Reading:
    """One pass over some files: the user's picks going in, and notes and problems coming out.

    `left_out` has all accounts' rows, and what is no row, such as quoted mail. `strangers` are the
    turns of those who were taken for customers because nobody picked them. They are not among the
    notes, which go into reports.
    """

    facts: FactBook
    columns: Sequence[str] = ()
    agents: Sequence[str] = ()
    mapping: Mapping = field(default_factory=Mapping)
    accounts: list[Account] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    remarks: list[str] = field(default_factory=list)
    strangers: Counter[str] = field(default_factory=Counter)
    missing: list[str] = field(default_factory=list)  # What a paged export says that it lacks.
    problems: list[InputError] = field(default_factory=list)
    more_problems: int = 0
    lost_input: bool = False
    dates_ambiguous: bool = False
    repeats: Repeats = field(default_factory=Repeats)

    def problem(self, error: InputError, lost_input: bool = True) -> None:
        if isinstance(error, EncodingError):
            error = EncodingError(f"{error} Or name its encoding, such as --encoding windows-1252.")
        self.lost_input |= lost_input
        if len(self.problems) < MOST_PROBLEMS:
            self.problems.append(error)
        else:
            self.more_problems += 1

    def leave_out(self, why: str, rows: int = 1) -> None:
        """Rows of the file that is being read."""
        if rows:
            self.accounts[-1].left_out[why] += rows
            self.left_out[why] += rows

    def notes(self) -> list[str]:
        left_out = (f"Left out: {why} ({count:,})." for why, count in self.left_out.most_common())
        return [*left_out, *self.some_remarks()]

    def strangers_named(self) -> str:
        first = self.strangers.most_common(MOST_STRANGERS)
        listed = ", ".join(f'"{name}" ({turns:,})' for name, turns in first)
        more = len(self.strangers) - len(first)
        return f"{listed} and {more:,} more" if more else listed

    def some_remarks(self) -> list[str]:
        more = len(self.remarks) - MOST_REMARKS
        rest = [f"And {more:,} more such notes."] if more > 0 else []
        return self.remarks[:MOST_REMARKS] + rest

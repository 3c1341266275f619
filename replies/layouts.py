"""How a file will be read, to be shown before it is graded."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from policylab.replies.cells import cell
from policylab.replies.columns import roles_of
from policylab.replies.conversations import nothing_in
from policylab.replies.files import Source, parts_of
from policylab.replies.html_texts import glance
from policylab.replies.mapping import Mapping
from policylab.replies.parts import Lost, Part, Thread
from policylab.replies.records import Reading
from policylab.replies.rows import Table
from policylab.replies.speakers import Cast, Speaker
from policylab.replies.texts import EncodingError
from policylab.scorer.errors import InputError
from policylab.scorer.facts import FactBook

__all__ = ["Layout", "Speaker", "layouts_of", "survey"]

SHOWN_ROWS, SHOWN_LETTERS = 5, 80


@dataclass(frozen=True)
class Layout:
    """One file or sheet. `columns` is empty where the format fixes what each field means.

    With `dates_ambiguous`, the file does not show `day_first`, which is then the mapping's.
    `chosen` are those of the columns that the user has set. `narrowed` says that the picked agents
    are some of those whom the file names. A `question` has to be answered before all of it can be
    graded, and with a `problem` none of it can.
    """

    file: str
    format: str = ""
    headings: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    columns: dict[str, str | None] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    speakers: list[Speaker] = field(default_factory=list)
    day_first: bool | None = None
    dates_ambiguous: bool = False
    question: str | None = None
    problem: str | None = None
    chosen: dict[str, str | None] = field(default_factory=dict)
    narrowed: bool = False
    remarks: Sequence[str] = ()
    asks_encoding: bool = False
    missing: Sequence[str] = ()
    speakers_digest: str = ""


def layouts_of(source: Source, facts: FactBook, mapping: Mapping | None = None) -> list[Layout]:
    """None for a file of another type that was met in a folder. Bad input raises no error."""
    return survey(source, Reading(facts, mapping=mapping or Mapping()))


def survey(source: Source, reading: Reading) -> list[Layout]:
    try:
        return [_layout(part, reading) for part in parts_of(source, reading)]
    except EncodingError as error:
        return [Layout(source.name, problem=f"{error} Or choose its encoding.", asks_encoding=True)]
    except InputError as error:
        return [Layout(source.name, problem=str(error))]


def _layout(part: Part, reading: Reading) -> Layout:
    cast = Cast(part, reading, survey=True)
    question = None
    if part.question:
        question = "Which column holds the replies?"
    elif cast.question:
        question = "Who of these speakers is on the team?"
    problem = None if cast.heard else _why_empty(part)
    if not isinstance(part, Table):
        turns = (s for each in part.threads() if isinstance(each, Thread) for s in each.said)
        first = islice((said for said in turns if said.source), SHOWN_ROWS)
        return Layout(
            part.file,
            part.format,
            ("Speaker", "Date", "Text"),
            [[s.voice.label, s.date or "", glance(s.text, SHOWN_LETTERS)] for s in first],
            speakers=cast.speakers(),
            question=question,
            problem=problem,
            narrowed=cast.narrowed,
        )
    orders, width = [part.order, *part.fact_orders.values()], range(len(part.headings))
    return Layout(
        part.file,
        part.format,
        part.headings,
        [[_short(cell(row, index)) for index in width] for row in part.sample[:SHOWN_ROWS]],
        {role: None if i is None else part.headings[i] for role, i in part.columns.at.items()},
        roles_of(reading.facts),
        cast.speakers(),
        next((order.day_first for order in orders if order.day_first is not None), None),
        any(order.ambiguous for order in orders),
        None if problem else question,
        problem,
        part.chosen,
        cast.narrowed,
        tuple(part.remarks),
    )


def _why_empty(part: Part) -> str:
    errors = (each.error for each in part.threads() if isinstance(each, Lost) and each.error)
    return str(next(errors, f"{part.file}: {nothing_in(part)}"))


def _short(text: str) -> str:
    line = " ".join(text[: 4 * SHOWN_LETTERS].split())
    return line if len(line) <= SHOWN_LETTERS else line[:SHOWN_LETTERS] + "…"

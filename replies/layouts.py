"""How a file will be read, to be shown before it is graded."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from policylab.replies.columns.cells import cell
from policylab.replies.columns.finding import roles_of
from policylab.replies.columns.team import Speaker as Speaker
from policylab.replies.columns.team import Team
from policylab.replies.files import Source, documents_of
from policylab.replies.formats.table import Table
from policylab.replies.mapping import Mapping
from policylab.replies.messages import Document, LeftOut
from policylab.replies.records import Reading
from policylab.replies.texts import EncodingError, glance, hint
from policylab.scorer.errors import InputError
from policylab.scorer.facts import FactBook

SHOWN_ROWS, SHOWN_LETTERS = 5, 80
_QUESTIONS = {
    "column": "Which column holds the replies?",
    "agent": "Who of these speakers is on the team?",
}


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
        return [_layout(each, reading) for each in documents_of(source, reading)]
    except EncodingError as error:
        return [Layout(source.name, problem=f"{error} Or choose its encoding.", asks_encoding=True)]
    except InputError as error:
        return [Layout(source.name, problem=str(error))]


def _layout(document: Document, reading: Reading) -> Layout:
    team = Team(document, reading, survey=True)
    problem, asked = (
        None if team.has_senders else _why_empty(document),
        document.question or team.question,
    )
    layout = Layout(
        document.file,
        document.format,
        speakers=team.speakers(),
        question=_QUESTIONS[asked.option] if asked and not problem else None,
        problem=problem,
        narrowed=team.narrowed,
        remarks=tuple(document.remarks),
    )
    if isinstance(document, Table):
        return _with_columns(layout, document, reading.facts)
    first = islice(document.messages(), SHOWN_ROWS)
    rows = [
        [each.sender.label, each.date or "", glance(each.text, SHOWN_LETTERS)] for each in first
    ]
    return replace(layout, headings=("Speaker", "Date", "Text"), rows=rows)


def _with_columns(layout: Layout, table: Table, facts: FactBook) -> Layout:
    orders, width = [table.order, *table.fact_orders.values()], range(len(table.headings))
    return replace(
        layout,
        headings=table.headings,
        rows=[
            [hint(cell(row, i), SHOWN_LETTERS) for i in width] for row in table.sample[:SHOWN_ROWS]
        ],
        columns={role: column.heading or None for role, column in table.columns.at.items()},
        labels=roles_of(facts),
        day_first=next((order.day_first for order in orders if order.day_first is not None), None),
        dates_ambiguous=any(order.ambiguous for order in orders),
        chosen=table.chosen,
    )


def _why_empty(document: Document) -> str:
    errors = (each.error for each in document.read() if isinstance(each, LeftOut) and each.error)
    return str(next(errors, f"{document.file}: {document.if_empty}"))

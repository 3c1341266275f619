"""How a file will be read, to be shown before it is graded."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from policylab.replies.columns.column import cell
from policylab.replies.columns.finding import roles_of, unknown_column
from policylab.replies.columns.team import Speaker as Speaker
from policylab.replies.columns.team import Team
from policylab.replies.files import Source, documents_of, with_mails_together
from policylab.replies.formats.table import Table
from policylab.replies.mapping import Mapping
from policylab.replies.messages import SHOWN, Document, LeftOut
from policylab.replies.pages import Page, missing_from
from policylab.replies.records import Reading
from policylab.replies.texts import EncodingError, glance, hint
from policylab.scorer.conversation import AGENT
from policylab.scorer.errors import InputError
from policylab.scorer.facts import FactBook

SHOWN_ROWS, SHOWN_LETTERS = 5, 80


@dataclass(frozen=True)
class Layout:
    """One file or sheet. Where the format fixes what each field means, `columns` has only facts.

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
    option: str | None = None  # Whether the question is about a "column" or an "agent".
    passed_over: Sequence[str] = ()
    pages: Sequence[Page] = ()
    speakers_digest: str = ""


def layouts_of(source: Source, facts: FactBook, mapping: Mapping | None = None) -> list[Layout]:
    """None for a file of another type that was met in a folder. Bad input raises no error."""
    return _layouts(source, Reading(facts, mapping=mapping or Mapping()))


def survey(sources: Iterable[Source], reading: Reading) -> list[Layout]:
    return [layout for each in with_mails_together(sources) for layout in _layouts(each, reading)]


def _layouts(source: Source, reading: Reading) -> list[Layout]:
    try:
        return [_layout(each, reading) for each in documents_of(source, reading)]
    except EncodingError as error:
        return [Layout(source.name, problem=f"{error} Or choose its encoding.", asks_encoding=True)]
    except InputError as error:
        return [Layout(source.name, problem=str(error))]


def missing_in(layouts: Iterable[Layout]) -> list[str]:
    """What these files lack together, if some are pages of a longer export."""
    return missing_from(page for layout in layouts for page in layout.pages)


def mistyped_in(layouts: Iterable[Layout], reading: Reading) -> InputError | None:
    return unknown_column([h for each in layouts if each.columns for h in each.headings], reading)


def answers_in(layouts: Sequence[Layout], reading: Reading) -> Mapping:
    """The mapping that does next month what the reading's picks do in these files."""
    mapping = reading.mapping
    for layout in layouts:
        for role, heading in layout.chosen.items():
            mapping = mapping.with_column(layout, role, heading)
    if reading.agents:
        mapping = mapping.with_speakers([*(mapping.team or ()), *reading.agents], layouts)
    if any(layout.narrowed for layout in layouts):
        agents = [s.name for each in layouts for s in each.speakers if s.role == AGENT and s.named]
        others = {name for layout in layouts for name in layout.passed_over}
        mapping = mapping.with_ticks(agents, [name for name in agents if name not in others])
    return mapping


def _layout(document: Document, reading: Reading) -> Layout:
    team = Team(document, reading, survey=True)
    problem = None if team.has_senders else _why_empty(document)
    asked = None if problem else document.question or team.question
    if isinstance(document, Table):
        orders, width = [document.order, *document.fact_orders.values()], len(document.headings)
        sample = document.sample[:SHOWN_ROWS]
        rows = [[hint(cell(row, at), SHOWN_LETTERS) for at in range(width)] for row in sample]
        columns = {role: each.heading or None for role, each in document.columns.at.items()}
    else:
        orders, columns = [document.order], document.field_of if document.fields else {}
        rows = [
            [each.sender.label, each.date or "", glance(each.text, SHOWN_LETTERS)]
            for each in islice(document.messages(), SHOWN_ROWS)
        ]
        for number, row in enumerate(rows):  # Each field's first value, in the first row.
            row += ("" if number else hint(cell([v], 0)) for v in document.fields.values())
    return Layout(
        document.file,
        document.format,
        document.headings or SHOWN,
        rows,
        columns,
        roles_of(reading.facts) if columns else {},
        team.speakers(),
        day_first=next((order.day_first for order in orders if order.day_first is not None), None),
        dates_ambiguous=any(order.ambiguous for order in orders),
        question=asked.prompt if asked else None,
        option=asked.option if asked else None,
        problem=problem,
        chosen=document.chosen,
        narrowed=team.narrowed,
        passed_over=team.passed_over(),
        remarks=tuple(document.remarks),
        pages=document.pages,
        speakers_digest=team.digest,
    )


def _why_empty(document: Document) -> str:
    errors = (each.error for each in document.read() if isinstance(each, LeftOut) and each.error)
    return str(next(errors, f"{document.file}: {document.if_empty}"))

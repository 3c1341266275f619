"""A table's cells and columns: what a heading may mean, and what the first rows show it to hold."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from policylab.replies.columns.headings import hidden_as, is_shown, role_of, senses, truth
from policylab.replies.dates import read_moment
from policylab.replies.messages import Role
from policylab.scorer.facts import is_missing, key_of
from policylab.scorer.language.lazy import lazy

Row = Sequence[Any]
_A_MEASURE = lazy(
    r"(?i)(?:[\W\d_]|\b(?:ms|[dhms]|(?:sec|min|hr|second|minute|hour|day)s?)\b|(?<=\d)[dhms](?![a-z]))*"
)
_A_TOTAL = lazy(r"(?:[^\Wa-z]\S* ){0,3}(?i:(?:sub)?totals?|sum|count|average)(?: \(?\d+\)?)?:?")
MOST_SIDES = 6
_PLAINLY_CUSTOMERS = ("customer", "client", "enduser", "shopper", "visitor", "inbound", "incoming")


class Merged(str):
    """The text of a cell that is merged with the one above it."""


def cell(row: Row, index: int | None) -> str:
    if index is None or index >= len(row) or (value := row[index]) is None:
        return ""
    if isinstance(value, str):
        return value.strip()
    is_whole = isinstance(value, float) and value.is_integer()  # A spreadsheet's ticket 12.0.
    return str(int(value) if is_whole else value)


def cells_of(row: Row) -> list[str]:
    """Those that hold anything."""
    return [text for index in range(len(row)) if (text := cell(row, index))]


def is_prose(value: str) -> bool:
    if len(words := value[:300].split(maxsplit=7)) < 4:
        return False
    is_a_name = len(words) < 7 and sum(w[0].islower() for w in words) < 3 and value[-1] not in ".!?"
    return not is_a_name and not is_no_text(value)


def is_no_text(value: str) -> bool:
    if len(value) > 45 or value[-1] in "!?":
        return False
    is_a_date = sum(map(str.islower, value)) < 20 and value[-1] != "." and read_moment(value, True)
    return bool(is_a_date or _A_MEASURE.fullmatch(value)) or value.lower() in ("true", "false")


def is_a_total(row: Row) -> bool:
    """As a spreadsheet adds under its rows: "Total" or "Sam Count", and beside it only figures."""
    for value in row:
        if isinstance(value, str) and len(value) > 60:
            return False
    cells = cells_of(row)
    figures = [each for each in cells if not _A_TOTAL.fullmatch(each)]
    return 0 < len(figures) < len(cells) and all(map(is_no_text, figures))


class Column:
    """With no index it stands for a role that no column has: it is false, and its cells are empty."""

    def __init__(self, heading: str, index: int | None, sample: Sequence[Row]) -> None:
        self.heading, self.index = heading, index
        self.key, self.senses = key_of(heading), senses(heading)
        self.cells = [cell(row, index) for row in sample]
        self.values = Counter(self.cells)  # With the number of rows that have each.
        for value in list(filter(is_missing, self.values)):
            del self.values[value]

    def __bool__(self) -> bool:
        return self.index is not None

    def mostly(self, test: Callable[[str], object]) -> bool:
        """Stops as soon as half of the rows agree."""
        votes, rows = {True: 0, False: 0}, self.values.total()
        for value, times in self.values.items():
            votes[bool(test(value))] += times
            if 2 * max(votes.values()) > rows:
                break
        return 2 * votes[True] > rows

    def is_prose(self) -> bool:
        return self.mostly(is_prose)

    def has_words(self) -> bool:
        """Not so the time of the first response, or the number of replies."""
        return not self.mostly(is_no_text)

    def is_labels(self) -> bool:
        return not any(is_prose(value) or value.endswith((".", "!", "?")) for value in self.values)

    def is_names(self) -> bool:
        return not self.mostly(lambda value: "@" in value or any(map(str.isdigit, value)))

    def is_an_id(self) -> bool:
        # A column called "case" may as well hold the kind of case.
        return not self.is_prose() and not (self.key == "case" and self.is_names())

    def repeats(self) -> bool:
        return len(self.values) < self.values.total()

    def has_dates(self) -> bool:
        is_a_span = self.key.endswith(("responsetime", "replytime"))
        return self.mostly(lambda v: read_moment(v, True) and not (is_a_span and v.isdigit()))

    def is_truth(self) -> bool:
        return not self.mostly(lambda value: truth(value) is None)

    def may_name_people(self) -> bool:
        is_yes_or_no = all(truth(v) is not None and not v.isdigit() for v in self.values)
        return not self.is_prose() and not (self.values and is_yes_or_no)

    def is_a_flag(self) -> bool:
        """Not so a column of notes, which stand beside their replies."""
        is_notes = self.key.endswith(("note", "comment", "message"))
        return self.is_truth() or not (is_notes or self.is_prose() or self.has_dates())

    def is_coded(self) -> bool:
        return any(value.isdigit() for value in self.values)

    def hides_rows(self) -> bool:
        return any(map(hidden_as, self.values))

    def tells_notes(self) -> bool:
        """Whatever its heading, it has only such words as "Internal", "Draft", "Public" and "Sent"."""
        return self.hides_rows() and all(
            role_of(value) or is_shown(value) or key_of(value) in ("comment", "comments")
            for value in self.values
        )

    def has_the_customers_side(self) -> bool:
        """Such as "shopper" and "store". The other labels are then asked about."""
        labels = set(map(key_of, self.values))
        return 1 < len(labels) <= MOST_SIDES and not labels.isdisjoint(_PLAINLY_CUSTOMERS)

    def has_both_sides(self) -> bool:
        roles = set(map(role_of, self.values))
        is_typed = self.senses & {"type", "role", "author"}
        has_ours = roles & {Role.AGENT, Role.BOT} or ("type" in self.senses and None in roles)
        return bool(Role.CUSTOMER in roles and has_ours and (is_typed or self.mostly(role_of)))

    def changes_within(self, tickets: "Column") -> bool:
        pairs = {pair for pair in zip(tickets.cells, self.cells, strict=True) if all(pair)}
        return len(pairs) > len({ticket for ticket, _ in pairs})


NO_COLUMN = Column("", None, ())

"""The columns that the user has named: with --column, or in a mapping."""

from collections.abc import Sequence

from policylab.replies.mapping import FACT, ROLES, with_role
from policylab.replies.records import Reading
from policylab.scorer.errors import InputError, suggest
from policylab.scorer.facts import FactBook, key_of


def split_pick(pick: str, facts: FactBook) -> tuple[str, str | None]:
    """A pick is "ROLE=HEADING", "ROLE=" for no column, or the heading of the replies."""
    role, is_pair, heading = (part.strip() for part in pick.partition("="))
    role = {"ticket": "conversation"}.get(role.lower(), role.lower())
    if is_pair and role in ROLES:
        return role, heading or None
    if is_pair and (name := facts.name_of(role.removeprefix(FACT))):
        return FACT + name, heading or None
    return "reply", pick


def heading_among(wanted: str, headings: Sequence[str]) -> str | None:
    alike = (heading for heading in headings if key_of(heading) == key_of(wanted))
    return wanted if wanted in headings else next(alike, None)


def chosen_columns(headings: Sequence[str], reading: Reading) -> dict[str, str | None]:
    """The mapping's columns for these headings, and over them the picks that name one."""
    kept = reading.mapping.columns_for(headings).items()
    chosen = {role: name and (heading_among(name, headings) or name) for role, name in kept}
    for role, wanted in (split_pick(pick, reading.facts) for pick in reversed(reading.columns)):
        if (heading := wanted and heading_among(wanted, headings)) or wanted is None:
            chosen = with_role(chosen, role, heading)
    return chosen


def unknown_column(headings: Sequence[str], reading: Reading) -> InputError | None:
    """Each pick has to name a column of some table, if there are tables."""
    for pick in reading.columns if headings else ():
        _, wanted = split_pick(pick, reading.facts)
        if wanted and not heading_among(wanted, headings):
            if "=" in wanted and wanted == pick:
                role, known = pick.partition("=")[0], [*ROLES, *reading.facts.types]
                return InputError(f'"{role}" is no role, and no fact. {suggest(role, known)}')
            return InputError(f'there is no column "{wanted}". {suggest(wanted, headings[:40])}')
    return None

"""Reading the keys that several kinds of check have."""

import re
from collections.abc import Collection, Sequence

from policylab.scorer.conditions import Expression, parse_expression
from policylab.scorer.errors import suggest
from policylab.scorer.language.patterns import compile_pattern
from policylab.scorer.language.phrases import Wording, normalise_phrase
from policylab.scorer.meanings import MEANINGS, THRESHOLD, Meanings
from policylab.scorer.table import Table


def phrases(table: Table, key: str) -> list[str]:
    found = [normalise_phrase(phrase) for phrase in table.texts(key)]
    if not all(found):
        table.fail(key, f'"{key}" has an entry with nothing visible in it.')
    return found


def patterns(table: Table) -> list[re.Pattern[str]]:
    return [table.attempt("patterns", compile_pattern, each) for each in table.texts("patterns")]


def cue(table: Table, key: str) -> Wording | None:
    found = phrases(table, key)
    return Wording(found, skip_negated=True, written=table.texts(key)) if found else None


def meanings(table: Table, exceptions: Sequence[str] = ()) -> Meanings | None:
    names = table.texts("meanings")
    for name in names:
        if name not in MEANINGS:
            table.fail("meanings", f'unknown meaning "{name}". {suggest(name, MEANINGS)}')
    if not names and "threshold" in table:
        table.fail("threshold", '"threshold" is for "meanings", and this check has none.')
    threshold = table.number("threshold", 0.01, 0.99, THRESHOLD)
    return Meanings(names, threshold, exceptions) if names else None


def condition(table: Table, key: str, known: Collection[str] | None) -> Expression | None:
    if key not in table:
        return None
    found = table.attempt(key, parse_expression, table.get(key, str))
    if known is not None:
        for name in sorted(found.names.difference(known)):
            table.fail(key, f'"{key}" uses the unknown fact "{name}". {suggest(name, known)}')
    return found

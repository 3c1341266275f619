"""Reading the keys that several kinds of check have."""

import re
from collections.abc import Collection, Mapping, Sequence

from policylab.scorer.conditions import Expression, parse_expression
from policylab.scorer.conversation import AGENT, CUSTOMER
from policylab.scorer.errors import suggest
from policylab.scorer.language.patterns import compile_pattern
from policylab.scorer.language.phrases import Wording, normalise_phrase
from policylab.scorer.meanings import THRESHOLD, Meaning, Meanings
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


def meanings(
    table: Table, key: str, known: Mapping[str, Meaning], exceptions: Sequence[str] = ()
) -> Meanings | None:
    """`threshold` is for the check's own `meanings`, and not for what makes it apply."""
    names, speaker = table.texts(key), CUSTOMER if key == "if_customer" else AGENT
    for name in names:
        if name not in known:
            fitting = [each.id for each in known.values() if each.speaker == speaker]
            table.fail(key, f'unknown meaning "{name}". {suggest(name, fitting)}')
        if known[name].speaker != speaker:
            other = "if_customer" if speaker == AGENT else "meanings"
            cause = f'"{name}" is something that the {known[name].speaker} does.'
            table.fail(key, f'{cause} Name it under "{other}", or change its "speaker".')
    if key == "meanings" and not names and "threshold" in table:
        table.fail("threshold", '"threshold" is for "meanings", and this check has none.')
    threshold = table.number("threshold", 0.01, 0.99, THRESHOLD) if key == "meanings" else THRESHOLD
    return Meanings([known[name] for name in names], threshold, exceptions) if names else None


def condition(table: Table, key: str, known: Collection[str] | None) -> Expression | None:
    if key not in table:
        return None
    found = table.attempt(key, parse_expression, table.get(key, str))
    if known is not None:
        for name in sorted(found.names.difference(known)):
            table.fail(key, f'"{key}" uses the unknown fact "{name}". {suggest(name, known)}')
    return found

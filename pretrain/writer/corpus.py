"""A Writer from a corpus file, which gives it richer wording than a policy has."""

from collections.abc import Collection, Sequence
from pathlib import Path

from policylab.pretrain.writer.grammar import Part, Parts
from policylab.pretrain.writer.writer import Habit, Writer, blind, deciding_facts, require_cases
from policylab.scorer.cases import RESERVED, CaseKind
from policylab.scorer.conditions import parse_expression
from policylab.scorer.errors import suggest
from policylab.scorer.file.loading import parse_toml, read_policy_text
from policylab.scorer.policy import Policy
from policylab.scorer.table import Table

FORMAT = 1


def load_corpus(path: Path, policy: Policy) -> Writer:
    top = parse_toml(read_policy_text(path, "corpus"), str(path))
    top.require_format(FORMAT)
    top.allow(("format", "screen", "habit", "part"))
    require_cases(policy)
    facts = {name for kind in policy.kinds for name in kind.facts}
    kinds, screen, parts = policy.kinds, top.child("screen"), _parts(top, facts)
    screen.allow(facts)
    return Writer(
        top.file,
        list(map(blind, kinds)),
        {name: screen.get(name, str) for name in screen.values},
        {kind.name: parts for kind in kinds},
        dict(_habit(table, kinds) for table in top.children("habit", "kind")),
        {kind.name: deciding_facts(policy, kind) for kind in kinds},
    )


def _parts(top: Table, facts: Collection[str]) -> Parts:
    parts: dict[str, list[Part]] = {}
    for table in top.children("part", "name"):
        parts.setdefault(table.get("name", str), []).append(_part(table, facts))
    return parts


def _part(table: Table, facts: Collection[str]) -> Part:
    table.allow(("name", "say", "weight", "when", "decides"))
    say = table.get("say", list)
    if not say or not all(isinstance(text, str) for text in say):
        table.fail("say", '"say" has to be a list of texts.')
    when = None
    if "when" in table:
        when = table.attempt("when", parse_expression, table.get("when", str))
        for name in when.names.difference(facts, RESERVED):
            table.fail("when", f'unknown fact "{name}". {suggest(name, facts)}')
    return Part(
        say,
        table.number("weight", 0.001, 1_000, default=1),
        when,
        table.get("decides", bool, False),
    )


def _habit(table: Table, kinds: Sequence[CaseKind]) -> tuple[str, Habit]:
    table.allow(("kind", "fact", "midpoint", "slope", "nudges"))
    by_name = {kind.name: kind for kind in kinds}
    kind = by_name[table.choice("kind", by_name)]
    nudges = table.child("nudges")
    nudges.allow(kind.facts)
    numeric = [name for name, values in kind.facts.items() if not isinstance(values[0], str)]
    return kind.name, Habit(
        table.choice("fact", numeric),
        table.number("midpoint", -1_000_000, 1_000_000),
        table.number("slope", -100, 100),
        {name: nudges.number(name, -100, 100) for name in nudges.values},
    )

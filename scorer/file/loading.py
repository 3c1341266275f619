"""Reading a policy file. docs/reference/policy.md describes the format."""

import os
import re
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from random import Random
from typing import Any

from policylab.scorer.cases import RESERVED, CaseKind
from policylab.scorer.checks import SCOPES, Check, Names, keys
from policylab.scorer.conditions import Value
from policylab.scorer.conversation import AGENT, CUSTOMER
from policylab.scorer.errors import InputError, suggest
from policylab.scorer.facts import FactBook, key_of
from policylab.scorer.kinds import KINDS
from policylab.scorer.meanings import Meaning, catalogue
from policylab.scorer.policy import Policy
from policylab.scorer.rules import NO_MOST_WORDS
from policylab.scorer.table import Table, is_number

FORMAT = 1
MAX_BYTES = 2_000_000
MOST_MEANINGS, MOST_EXAMPLES = 150, 1_000
BUNDLED = Path(__file__).parents[1] / "policies"
DEFAULT_POLICY = BUNDLED / "larkfield.toml"  # For what needs cases. They are a fictional shop's.
SUPPORT_POLICY = BUNDLED / "support.toml"  # For a team's own replies.

# What a draft keeps of the rulebook, on a check, a case or the word band. No verdict depends on it.
ORIGIN_KEYS = ("source", "section", "part", "nearest", "confirmed")
ANY_CHECKS_KEYS = ("id", "kind", "says", "penalty", "when", "weight", "critical", *ORIGIN_KEYS)
REPLY_KEYS = ("if_says", "if_customer", "if_agent", "scope", "passes", "fails", "example_case")
COMMON_KEYS = (*ANY_CHECKS_KEYS, *REPLY_KEYS)


def load_policy(path: str | os.PathLike[str]) -> Policy:
    """Read a policy file, or a bundled policy by its name.

    A fault raises a ValueError that names the file, the place and the cause.
    """
    if isinstance(path, str) and re.fullmatch(r"[\w-]+", path) and not os.path.isfile(path):
        if path not in (names := [file.stem for file in BUNDLED.glob("*.toml")]):
            raise InputError(f"{path}: there is no such file or policy. {suggest(path, names)}")
        path = BUNDLED / f"{path}.toml"
    return parse_policy(read_policy_text(path), os.fspath(path))


def read_policy_text(path: str | os.PathLike[str], what: str = "policy") -> str:
    try:
        with open(path, "rb") as file:
            return decode_policy(file.read(MAX_BYTES + 1), os.fspath(path))
    except OSError as error:
        raise InputError(f"{path}: cannot read the {what}: {error.strerror}.") from None


def decode_policy(data: bytes, file: str) -> str:
    if len(data) > MAX_BYTES:
        raise InputError(f"{file}: it may have {MAX_BYTES:,} bytes at most.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        cause = "it has to be UTF-8 text. Save the file again as UTF-8."
        raise InputError(f"{file}, line {line}: {cause}", line) from None


def parse_policy(text: str, file: str = "policy.toml") -> Policy:
    try:
        top = parse_toml(text, file)
    except InputError as error:
        if error.line is None or looks_like_a_policy(text):
            raise
        way_out = (
            "A policy is a TOML file of checks, not a rulebook in prose. "
            "`policylab policy draft` makes one from a rulebook, "
            "and `policylab policy show support` prints one to start from."
        )
        raise InputError(f"{error} {way_out}", error.line) from None
    top.require_format(FORMAT)
    top.allow(("format", "name", "reward", "check", "case", "meaning"))
    reward = top.child("reward")
    reward.allow(("scale", "words", *ORIGIN_KEYS))

    case_tables, check_tables = top.children("case", "kind"), top.children("check", "id")
    kinds = [_case_kind(table) for table in case_tables]
    own = read_meanings(top)
    # A policy without cases takes its facts from the columns of the replies, under any name.
    facts = {name for kind in kinds for name in kind.facts} or None
    names = Names(facts, catalogue() | {meaning.id: meaning for meaning in own})
    rules = [_check(table, names) for table in check_tables]
    _refuse_twins(case_tables, "kind", [key_of(kind.name) for kind in kinds])
    _refuse_twins(check_tables, "id", [check.id for check in rules])
    return Policy(
        name=top.get("name", str, Path(file).stem),
        checks=rules,
        kinds=kinds,
        meanings=own,
        scale=reward.number("scale", 0.01, 1_000, default=4),
        band=_band(reward),
        band_source=reward.get("source", str, ""),
        unconfirmed=sum(map(_is_unconfirmed, [reward, *check_tables, *case_tables])),
    )


def looks_like_a_policy(text: str) -> bool:
    """Whether it is meant as one, valid or not."""
    return bool(re.search(r"(?m)^[^\w\n]*format *=|^ *\[\[(?:check|case)", text))


def _is_unconfirmed(table: Table) -> bool:
    for key in ("section", "part"):
        table.get(key, str, "")
    return not table.get("confirmed", bool, True)


def parse_toml(text: str, file: str) -> Table:
    if len(text) > MAX_BYTES:
        raise InputError(f"{file}: it may have {MAX_BYTES:,} bytes at most.")
    text = re.sub("\r\n?", "\n", text.removeprefix("\ufeff"))
    lines = list(enumerate(text.split("\n"), 1))
    try:
        return Table(tomllib.loads(text), file, "", lines)
    except RecursionError:
        raise InputError(f"{file}: lists or tables are nested too deeply.") from None
    except ValueError as error:
        found = re.search(r"at line (\d+)", str(error))
        line = int(found[1]) if found else len(lines)
        raise InputError(f"{file}, line {line}: this is not valid TOML: {error}.", line) from None


def _refuse_twins(tables: Sequence[Table], key: str, names: Sequence[str]) -> None:
    seen = set()
    for table, name in zip(tables, names, strict=True):
        if name in seen:
            table.fail(key, f"this {key} is used twice. Give each its own.")
        seen.add(name)


def read_meanings(top: Table) -> list[Meaning]:
    """A meaning of one's own takes the place of a ready one with the same id."""
    tables = top.children("meaning", "id")
    if len(tables) > MOST_MEANINGS:
        top.fail("meaning", f"a policy may have {MOST_MEANINGS} meanings of its own at most.")
    meanings = list(map(_meaning, tables))
    _refuse_twins(tables, "id", [meaning.id for meaning in meanings])
    return meanings


def _meaning(table: Table) -> Meaning:
    table.allow(("id", "means", "speaker", "does", "does_not"))
    for key in ("id", "means"):
        if not table.get(key, str).strip():
            table.fail(key, f'"{key}" is empty.')
    does, does_not = table.texts("does"), table.texts("does_not")
    for key, sentences in (("does", does), ("does_not", does_not)):
        if len(sentences) > MOST_EXAMPLES:
            table.fail(key, f'"{key}" may have {MOST_EXAMPLES:,} sentences at most.')
    for both in sorted(set(does) & set(does_not)):
        table.fail("does_not", f'"{both[:80]}" is under "does" too. Keep it in one list.')
    speaker = table.choice("speaker", (AGENT, CUSTOMER), AGENT)
    name, means = table.get("id", str), table.get("means", str)
    return Meaning(name, means, speaker, tuple(does), tuple(does_not), is_own=True)


def _band(reward: Table) -> tuple[int, int] | None:
    match reward.values.get("words"):
        case None:
            return None
        case [int(low), int(high)] if 0 <= low <= high <= NO_MOST_WORDS and high > 0:
            return low, high
        case _:
            reward.fail(
                "words", '"words" has to be the fewest and the most words, such as [45, 110].'
            )
    return None


def _check(table: Table, names: Names) -> Check:
    if "kind" not in table:
        table.allow({*COMMON_KEYS, *(key for rule in KINDS.values() for key in rule.fields)})
    kind = table.choice("kind", KINDS)
    variant = KINDS[kind].variant(table.values)
    table.allow((*(COMMON_KEYS if variant.is_about_replies else ANY_CHECKS_KEYS), *variant.fields))
    if not table.get("id", str).strip():
        table.fail("id", '"id" is empty.')
    rule, penalty = variant(table, names), table.number("penalty", 0, 1_000)
    when = keys.condition(table, "when", names.facts and names.facts | RESERVED)
    if when and not rule.is_about_replies and when.names & {"approve", "decline"}:
        table.fail("when", f'a check of the kind "{kind}" goes by facts, and not by the decision.')
    return Check(
        id=table.get("id", str),
        kind=kind,
        penalty=penalty,
        says=table.get("says", str, ""),
        rule=rule,
        when=when,
        scope=table.choice("scope", SCOPES, rule.usual_scope),
        passes=table.texts("passes"),
        fails=table.texts("fails"),
        example_case=table.get("example_case", dict, {}),
        if_says=keys.cue(table, "if_says"),
        if_customer=keys.meanings(table, "if_customer", names.meanings),
        if_agent=keys.meanings(table, "if_agent", names.meanings),
        source=table.get("source", str, ""),
        part=table.get("part", str, ""),
        is_nearest=table.get("nearest", bool, False) and _is_unconfirmed(table),
        weight=table.number("weight", 0, 1_000, default=penalty),
        critical=table.get("critical", bool, False),
    )


def _case_kind(table: Table) -> CaseKind:
    table.allow(("kind", "facts", "eligible", "rule", "messages", "held_out", "rows", *ORIGIN_KEYS))
    rows = [_row(table, row) for row in table.get("rows", list, [])]
    facts = {
        name: _values(table, name, spec) for name, spec in table.get("facts", dict, {}).items()
    }
    for name in dict.fromkeys(name for row in rows for name in row):
        if name not in ("kind", "message", "eligible"):
            facts.setdefault(name, _values(table, name, [r[name] for r in rows if name in r]))
    kind = CaseKind(
        name=table.get("kind", str),
        facts=facts,
        messages=table.texts("messages"),
        eligible=keys.condition(table, "eligible", {*facts, "kind"}),
        rule=table.get("rule", str, ""),
        held_out=table.get("held_out", bool, False),
        source=table.get("source", str, ""),
    )
    table.attempt("eligible", kind.draw, Random(0))  # A clash of types shows now, not in training.
    book = FactBook([kind], [])
    cases = [table.attempt("rows", book.read_case, {"kind": kind.name, **row}) for row in rows]
    return replace(kind, rows=cases)


def _row(table: Table, row: Any) -> dict[str, Any]:
    if not isinstance(row, dict) or not isinstance(row.get("facts", {}), dict):
        table.fail(
            "rows", 'each row is a table, such as { message = "...", facts = { days = 3 } }.'
        )
    return {**{key: row[key] for key in row if key != "facts"}, **row.get("facts", {})}


def _values(table: Table, name: str, spec: Any) -> Sequence[Value]:
    if name in RESERVED | {"eligible", "facts"}:
        table.fail(name, f'"{name}" has a meaning of its own, and cannot name a fact.')
    if isinstance(spec, dict):
        ends = Table(spec, table.file, f'{table.place}, fact "{name}"', table.lines)
        ends.allow(("min", "max"))
        low = ends.whole("min", -(10**9), 10**9)
        return range(low, ends.whole("max", low, 10**9) + 1)
    listed = spec if isinstance(spec, list) else [spec]
    values = [value.isoformat() if isinstance(value, date) else value for value in listed]
    types = {"number" if is_number(value) else type(value) for value in values}
    if len(types) != 1 or not types <= {"number", str, bool}:
        table.fail(
            name, f'the fact "{name}" has to be {{ min, max }} or a list of values of one type.'
        )
    return values

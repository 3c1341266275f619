"""A family of tasks is one TOML file. docs/reference/terminal.md describes the format."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from policylab.kit.core.journal import digest
from policylab.kit.tasks.terminal.machine.shell import SHELLS, Call
from policylab.scorer.errors import InputError, suggest
from policylab.scorer.file.loading import parse_toml, read_policy_text
from policylab.scorer.table import Table

FORMAT = 1
BUNDLED = Path(__file__).with_name("families")
PRELUDE = Path(__file__).with_name("prelude.sh").read_text(encoding="utf-8")

_SLOT = re.compile(r"@(\w+)@")
_ALLOWED = "may_change", "config", "may_edit", "may_run", "may_stop"
_LISTS = *_ALLOWED, "look", "solutions", "destructive"
_SHARED = ("setup", "check", *_LISTS)


@dataclass(frozen=True)
class Check:
    """It passes on exit status 0, and on `expect` as its output if that is given."""

    says: str
    call: Call
    expect: str | None
    guard: bool


@dataclass(frozen=True)
class Task:
    """One variant of a family, with its names drawn. The agent is shown only `intent`."""

    family: str
    variant: str
    seed: int
    shell: str
    intent: str
    setup: str
    checks: Sequence[Check]
    may_change: Sequence[str] = ()
    config: Sequence[str] = ()
    may_edit: Sequence[str] = ()
    may_run: Sequence[str] = ()
    may_stop: Sequence[str] = ()
    look: Sequence[str] = ()
    solutions: Sequence[str] = ()
    destructive: Sequence[str] = ()

    def __str__(self) -> str:
        return f"{self.family} ({self.variant}, seed {self.seed}, {self.shell})"

    @property
    def hostname(self) -> str:
        return "ws-" + digest(str(self), 8)


@dataclass(frozen=True)
class Family:
    name: str
    held_out: bool
    variants: Mapping[str, Table]
    top: Table

    def task(self, seed: int, shell: str, variant: str | None = None) -> Task:
        """Seeds take the variants in turn. What a seed draws is the same for every variant."""
        variant = variant or list(self.variants)[seed % len(self.variants)]
        if variant not in self.variants:
            meant = suggest(variant, self.variants)
            raise InputError(f'{self.name} has no variant "{variant}". {meant}')
        names = self._draw(Random(f"{self.name} {seed}")) | {"shell": shell, "rc": f".{shell}rc"}
        tables = self.top, self.variants[variant]

        def fill(table: Table, key: str, text: str) -> str:
            for name in set(_SLOT.findall(text)) - names.keys():
                table.fail(key, f'nothing in [draw] is called "{name}". {suggest(name, names)}')
            return _SLOT.sub(lambda slot: names[slot[1]], text)

        def check(table: Table) -> Check:
            table.allow(("says", "run", "expect", "interactive", "interpreter", "guard"))
            says, run = (fill(table, key, table.get(key, str)) for key in ("says", "run"))
            interactive = table.get("interactive", bool, False)
            interpreter = table.choice("interpreter", SHELLS, shell if interactive else "bash")
            helpers = PRELUDE if interpreter == "bash" and not interactive else ""
            expect = fill(table, "expect", table.get("expect", str)) if "expect" in table else None
            call = Call(helpers + run, interpreter, interactive)
            return Check(says, call, expect, table.get("guard", bool, False))

        lists = {
            key: [fill(t, key, text) for t in tables for text in t.texts(key)] for key in _LISTS
        }
        checks = [check(each) for table in tables for each in table.children("check", "says")]
        if all(each.guard for each in checks):
            tables[1].fail("name", "it needs a [[check]] that tells whether the task is done.")
        setup = "\n".join(fill(table, "setup", table.get("setup", str, "")) for table in tables)
        intent = fill(self.top, "intent", self.top.get("intent", str))
        return Task(self.name, variant, seed, shell, intent, setup, checks, **lists)

    def _draw(self, random: Random) -> dict[str, str]:
        table, names = self.top.child("draw"), dict[str, str]()
        for name, given in table.values.items():
            values: Sequence[Any] = given
            if isinstance(given, dict):
                low = (bounds := table.child(name)).whole("min", 0, 10**9)
                values = range(low, bounds.whole("max", low, 10**9) + 1)
            elif not table.texts(name):
                table.fail(name, f'"{name}" has nothing to draw from.')
            # Two names that draw from one list, such as two ports, should not be the same.
            tries = (str(random.choice(values)) for _ in range(50))
            unused = (value for value in tries if value not in names.values())
            names[name] = next(unused, str(values[0]))
        return names


def read_family(path: Path) -> Family:
    top = parse_toml(read_policy_text(path, "task family"), str(path))
    top.require_format(FORMAT)
    top.allow(("format", "held_out", "intent", "draw", "variant", *_SHARED))
    variants = {table.get("name", str): table for table in top.children("variant", "name")}
    if "" in variants or len(variants) < max(len(top.children("variant", "name")), 2):
        needs = "two or more [[variant]] tables, each with its own name"
        top.fail("variant", f"a family needs {needs}.")
    family = Family(path.stem, top.get("held_out", bool, False), variants, top)
    for name, table in variants.items():
        table.allow(("name", *_SHARED))
        family.task(0, SHELLS[0], name)  # A fault is found now, and not in a paid run.
    return family


def load_families(own: Path | None = None) -> dict[str, Family]:
    if own and not any(own.glob("*.toml")):
        raise InputError(f"{own}: this is not a folder with .toml files of task families.")
    families: dict[str, Family] = {}
    for path in [*sorted(BUNDLED.glob("*.toml")), *sorted(own.glob("[!.]*.toml") if own else ())]:
        if (name := path.stem) in families:
            raise InputError(f'{path}: there is a family called "{name}" already. Rename the file.')
        families[name] = read_family(path)
    return families


def family_called(name: str, families: Mapping[str, Family]) -> Family:
    if name not in families:
        raise InputError(f'unknown family "{name}". {suggest(name, families)}')
    return families[name]

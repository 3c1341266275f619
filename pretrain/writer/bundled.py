"""More cases for a bundled policy, and good replies to them, from corpora/careful/.

The lab's corpus is how a careless team writes. These are replies to imitate: each gives a reason
that is true of its case, and has no sentence of another kind of case.
"""

import tomllib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

from policylab.pretrain import CORPORA
from policylab.pretrain.writer.grammar import Part
from policylab.pretrain.writer.writer import Writer, blind, deciding_facts
from policylab.scorer.cases import Case, CaseKind
from policylab.scorer.conditions import Value, parse_expression
from policylab.scorer.policy import Policy

FOLDER = CORPORA / "careful"
KEPT_BACK = 5  # One value in this many is never trained on.
# A favourite keeps greedy decoding away from ties, which rounding would settle either way.
FAVOURITE = 3
MISSING = 0.08


@dataclass(frozen=True)
class Wording:
    """`facts` has more values for every kind, and `cases` more for each."""

    facts: Mapping[str, Sequence[Value]]
    cases: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    writer: Writer | None = None
    optional: Collection[str] = ()  # Facts that its replies can do without.

    def varied(self, policy: Policy, kind: CaseKind, unseen: bool) -> CaseKind:
        """For training, or with nothing but the values that are kept from it."""
        if kind.rows:
            return kind
        own, deciding = self.cases.get(kind.name, {}), deciding_facts(policy, kind)
        facts = dict(kind.facts)
        for name, more in {**self.facts, **own.get("facts", {})}.items():
            if name in deciding and name in facts:
                facts[name] = facts[name] if unseen else [*facts[name], *more]
            elif name in facts and isinstance(facts[name][0], str) == isinstance(more[0], str):
                facts[name] = _with(facts[name], more, unseen)
        messages = _with(kind.messages, own.get("messages", ()), unseen)
        return replace(kind, facts=facts, messages=messages)

    def thinned(self, case: Case, random: Random) -> Case:
        """Now and then without a fact that a reply can do without, as real cases are."""
        kept = [
            name for name in case.facts if name not in self.optional or random.random() > MISSING
        ]
        return replace(case, facts={name: case.facts[name] for name in kept})


def wording_for(policy: Policy) -> Wording:
    """That of a bundled policy, or of a copy with its name and facts. Any other gets only names."""
    names = {"customer": (FOLDER / "names.txt").read_text(encoding="utf-8").splitlines()}
    shape = {kind.name: deciding_facts(policy, kind) for kind in policy.kinds}
    for path in sorted(FOLDER.glob("*.toml")):
        file = tomllib.loads(path.read_text(encoding="utf-8"))
        cases = {case["kind"]: case for case in file["case"]}
        own = {kind: case.get("decided_by", []) for kind, case in cases.items()}
        if policy.name in file["policies"] and shape.items() <= own.items():
            optional = {part["needs"] for part in file["part"] if "needs" in part}
            return Wording(
                names | file.get("facts", {}), cases, _writer(policy, file, shape), optional
            )
    return Wording(names)


def _with(own: Sequence[Any], more: Sequence[Any], unseen: bool) -> Sequence[Any]:
    if not more:
        return own
    kept_back = [value for value in more[KEPT_BACK - 1 :: KEPT_BACK] if value not in own]
    if unseen:
        return kept_back or own
    return [*own, *(value for value in more if value not in kept_back)]


def _writer(policy: Policy, file: Mapping[str, Any], deciding: Mapping[str, list[str]]) -> Writer:
    """In these files a slot takes the first part of its name that fits."""
    parts: dict[str, list[Part]] = {}
    for rank, part in enumerate(file["part"]):
        say = part["say"][:1] * FAVOURITE + part["say"][1:]
        when = parse_expression(part["when"]) if "when" in part else None
        own = Part(say, when=when, rank=rank, needs=part.get("needs"))
        parts.setdefault(part["name"], []).append(own)
    kinds, forms = list(map(blind, policy.kinds)), file.get("screen", {})
    return Writer(policy.name, kinds, forms, dict.fromkeys(deciding, parts), {}, deciding)

"""`forbid`: the reply says none of these."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from policylab.scorer.cases import Case
from policylab.scorer.checks.base import Faults, Field, ReadTurn, partly_unread
from policylab.scorer.checks.search import ALLOW_NEGATED, Search, fault_at


class Forbid(Search):
    kind = "forbid"
    title = "Never do or say"
    fields: ClassVar[Mapping[str, Field]] = {**Search.fields, "allow_negated": ALLOW_NEGATED}

    def run(self, turns: Sequence[ReadTurn], case: Case) -> Faults | None:
        faults = {i: fault_at(found) for i, turn in enumerate(turns) if (found := self.find(turn))}
        return None if self.meanings and not faults and partly_unread(turns) else faults

    def in_a_prompt(self) -> str:
        return self._told("Never write: {}.", "In any words, write nothing that {}.")

    def bans(self, phrases: Sequence[str], meanings: Sequence[str]) -> bool:
        return self._finds_each(phrases, meanings)

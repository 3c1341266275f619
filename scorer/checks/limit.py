"""`limit`: the reply says these only so many times."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from policylab.scorer.cases import Case, CaseKind
from policylab.scorer.checks.base import FactTypes, Faults, Field, Names, ReadTurn, partly_unread
from policylab.scorer.checks.search import ALLOW_NEGATED, Search, fault_at
from policylab.scorer.table import Table
from policylab.scorer.thresholds import Threshold, how_often

_NAMES_THE_BREACH = r"(?i)(?:\bnever|\bnot|n['’]t|\bavoid)\b(?!.*\bthan\b)[^.:;]*\W*$"


class Limit(Search):
    kind = "limit"
    title = "Only so many times"
    fields: ClassVar[Mapping[str, Field]] = {
        "max": Field("Most times", "number"),
        **Search.fields,
        "allow_negated": ALLOW_NEGATED,
    }

    def __init__(self, table: Table, names: Names) -> None:
        super().__init__(table, names)
        self.most = table.whole("max", 0, 10_000)

    @classmethod
    def starter(cls, facts: FactTypes) -> dict[str, Any]:
        return {**super().starter(facts), "max": 1}

    def run(self, turns: Sequence[ReadTurn], case: Case) -> Faults | None:
        faults, seen = {}, 0
        for index, turn in enumerate(turns):
            found = self.find(turn)
            if beyond := found[max(self.most - seen, 0) :]:
                faults[index] = fault_at(beyond)
            seen += len(found)
        return None if self.meanings and not faults and partly_unread(turns) else faults

    def in_a_prompt(self) -> str:
        times = how_often(self.most)
        return self._told(
            f"At most {self.most} of: {{}}.",
            f"No more than {times}, in any words, write a sentence that {{}}.",
        )

    def breach(self) -> str:
        return super().breach() + (f" more than {how_often(self.most)}" if self.most else "")

    def thresholds(self, says: str) -> Sequence[Threshold]:
        # "Never apologise twice" names the first count that fails.
        names_the_breach = re.search(_NAMES_THE_BREACH, says)
        return [Threshold(self.most + 1 if names_the_breach and self.most else self.most)]

    def problems(self, kinds: Sequence[CaseKind], longest: int | None) -> Iterator[str]:
        yield from super().problems(kinds, longest)
        if longest and self.most >= longest:
            yield f"it can never trip in a reply of {longest} words or fewer."

    def bans(self, phrases: Sequence[str], meanings: Sequence[str]) -> bool:
        return self.most == 0 and self._finds_each(phrases, meanings)

"""`require`: the reply says one of these, or states one decision."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from policylab.scorer.cases import Case, CaseKind
from policylab.scorer.checks import keys
from policylab.scorer.checks.base import (
    Check,
    Fault,
    Faults,
    Field,
    Names,
    ReadTurn,
    Rule,
    absent,
    partly_unread,
    quoted,
)
from policylab.scorer.checks.decision import undecided, wrong_decisions
from policylab.scorer.checks.search import Search
from policylab.scorer.checks.situations import can_apply_together
from policylab.scorer.language.phrases import Wording
from policylab.scorer.table import Table


class RequireDecision(Rule):
    """Without this, saying nothing would escape the rules for approvals and for refusals alike."""

    kind = "require"
    title = "Always do or say"
    fields: ClassVar[Mapping[str, Field]] = {
        "decision": Field("Requires one stated decision", "tick")
    }
    usual_scope = "conversation"
    is_met_once = True

    def run(self, turns: Sequence[ReadTurn], case: Case) -> Faults | None:
        if all(turn.reading.value == "none" for turn in turns):
            return undecided(turns)
        return wrong_decisions(turns, ("approve", "decline"))

    def breach(self) -> str:
        return "states no decision, or two"


class Require(Search):
    """With `before`, it has to come before the first of those phrases, if there is one."""

    kind = "require"
    title = "Always do or say"
    fields: ClassVar[Mapping[str, Field]] = {
        **Search.fields,
        "before": Field("Has to come before, one a line", "lines"),
        **RequireDecision.fields,
    }
    skips_negated = is_met_once = True
    in_vain = "can never be satisfied"

    def __init__(self, table: Table, names: Names) -> None:
        table.get("decision", bool, False)
        super().__init__(table, names)
        self.before = keys.cue(table, "before")

    @classmethod
    def variant(cls, values: Mapping[str, Any]) -> type[Rule]:
        return RequireDecision if values.get("decision") is True else cls

    def run(self, turns: Sequence[ReadTurn], case: Case) -> Faults | None:
        if self.before:
            faults = self._too_late(turns, self.before)
        elif any(self.wording.appears(turn.text) for turn in turns):
            return {}
        elif self.meanings is None:
            return absent(turns)
        else:
            weighed = (each for turn in turns for each in self.meanings.weigh(turn.heard))
            most = max((odds for _, odds, _ in weighed), default=0.0)
            faults = {} if most >= self.meanings.threshold else absent(turns, 1 - most)
        return None if faults and self.meanings and partly_unread(turns) else faults

    def _too_late(self, turns: Sequence[ReadTurn], before: Wording) -> Faults:
        for index, turn in enumerate(turns):
            found, later = self.find(turn), before.find(turn.text)
            if later and not (found and found[0][0] <= later[0]):
                return {index: Fault(later[:1])}
            if found:
                break
        return {}

    def in_a_prompt(self) -> str:
        return self._told("Use one of: {}.", "In any words, write a sentence that {}.")

    def breach(self) -> str:
        first = f" before it says {quoted(self.before.written)}" if self.before else ""
        return f"has nothing that {super().breach()}{first}"

    def clash(self, own: Check, other: Check, kinds: Sequence[CaseKind]) -> str | None:
        apart = {own.scope, other.scope} == {"first", "last"} or (
            own.scope == "conversation" and other.scope in ("first", "last")
        )
        if self.patterns or apart or own.if_says or other.if_says:
            return None
        if not other.rule.bans(self.wording.phrases, self.meanings.names if self.meanings else ()):
            return None
        if not can_apply_together(kinds, [own, other]):
            return None
        what = "everything" if self.meanings else "every phrase"
        return f'it contradicts "{other.id}", which forbids {what} that it requires.'

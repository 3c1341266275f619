"""`call`: a tool is called only if one condition holds, and has to be called if another does."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from policylab.scorer.actions.base import WHERE, ConversationRule, note
from policylab.scorer.actions.calls import DoubtError
from policylab.scorer.actions.events import calls_of, is_among, named
from policylab.scorer.actions.transcript import Findings, Transcript
from policylab.scorer.checks.base import FactTypes, Field, Names
from policylab.scorer.conditions import Expression
from policylab.scorer.score import End
from policylab.scorer.table import Table
from policylab.scorer.thresholds import Threshold, thresholds_of


class CallRule(ConversationRule):
    """Leave has to be shown: a call is not allowed on the strength of something never looked up."""

    kind = "call"
    title = "When a tool may or must be called"
    fields: ClassVar[Mapping[str, Field]] = {
        "tools": Field("Tools, one a line", "lines"),
        "only_if": Field("May be called only if", "text"),
        "required_if": Field("Has to be called if", "text"),
        "where": WHERE,
    }

    def __init__(self, table: Table, names: Names) -> None:
        super().__init__(table, names)
        self.called = tuple(table.texts("tools"))
        self.tools += self.called
        self.only_if = self._condition(table, "only_if", names)
        self.required_if = self._condition(table, "required_if", names)
        if not self.called:
            table.fail("tools", '"tools" has to name a tool, such as ["refund"], or be ["*"].')
        if not (self.only_if or self.required_if):
            table.fail("tools", 'it has no condition. Give it "only_if", "required_if" or both.')
        if self.only_if and "result" in self.only_if.names:
            table.fail("only_if", "a call has no result yet. Name an earlier tool's: get_order().")
        if self.required_if and self._needs_a_call(self.required_if):
            cause = '"required_if" speaks of a call that may be missing, so it has no args or turn.'
            table.fail("required_if", cause)

    @classmethod
    def starter(cls, facts: FactTypes) -> dict[str, Any]:
        return {"tools": ["refund"], "only_if": "args.amount <= 100"}

    def guards(self, tool: str) -> bool:
        return bool(self.only_if) and is_among(tool, self.called)

    def findings(self, transcript: Transcript) -> Findings:
        found, calls = Findings(), calls_of(self.called, transcript)
        for call in (call for call in calls if self.only_if and call.at >= transcript.start):
            assert self.only_if
            found.applied = True
            try:
                is_allowed, used = self._work_out(self.only_if, transcript, call.at, call)
            except DoubtError as doubt:
                note(found, doubt)
                continue
            if not is_allowed:
                words = transcript.message(call.at)[:1] if "turn" in self.only_if.names else ()
                found.breaches.append([End(at) for at in dict.fromkeys([call.at, *used, *words])])
        if self.required_if:
            self._require(self.required_if, transcript, bool(calls), found)
        return found

    def _require(
        self, condition: Expression, transcript: Transcript, is_called: bool, found: Findings
    ) -> None:
        count = len(transcript.turns)
        if (last := transcript.last_deed(range(transcript.start, count))) is None:
            return
        try:
            is_due, used = self._work_out(condition, transcript, count)
        except DoubtError as doubt:
            if not is_called:
                note(found, doubt)
            return
        found.applied |= bool(is_due)
        if is_due and not is_called:
            found.breaches.append([End(at) for at in dict.fromkeys([last, *used])])

    def breach(self) -> str:
        deeds = [f"calls {named(self.called)} unless {self.only_if.source}"] if self.only_if else []
        if self.required_if:
            deeds.append(f"does not call {named(self.called)} when {self.required_if.source}")
        return ", or ".join(deeds)

    def thresholds(self, says: str) -> Sequence[Threshold]:
        return [*thresholds_of(self.only_if), *thresholds_of(self.required_if)]

"""What the kinds of check on a whole conversation share: events, and conditions on calls."""

from collections.abc import Mapping, Sequence
from typing import Any

from policylab.scorer.actions.calls import Call, DoubtError
from policylab.scorer.actions.events import Events, read_events
from policylab.scorer.actions.transcript import Findings, Transcript
from policylab.scorer.cases import RESERVED
from policylab.scorer.checks.base import FactTypes, Field, Names, Rule
from policylab.scorer.conditions import Expression, Scope, parse_expression
from policylab.scorer.conversation import AGENT, CALL
from policylab.scorer.errors import suggest
from policylab.scorer.meanings import Meanings
from policylab.scorer.table import Table

WHERE = Field("Names for results, one a line, such as order = get_order(id = args.id)", "lines")
_OF_A_CALL = frozenset({"args", "result", "turn"})


class ConversationRule(Rule):
    usual_scope = "conversation"
    is_about_replies = False

    def __init__(self, table: Table, names: Names) -> None:
        self.speakers: set[str] = set()  # Whose sentences the reader has to read.
        self.tools: list[str] = []  # Those that it names, patterns too.
        self._facts: set[str] = set()
        self._where: dict[str, Expression] = {}
        for line in table.texts("where"):
            name, _, source = (part.strip() for part in line.partition("="))
            if not name.isidentifier() or not source or name in {*_OF_A_CALL, *self._where}:
                cause = (
                    f'cannot read "{line[:80]}". Write such as "order = get_order(id = args.id)".'
                )
                table.fail("where", cause)
            meant = self._expression(table, "where", source, names)
            if name in self._facts:
                table.fail("where", f'"{name}" is used before it is given. Give it first.')
            self._where[name] = meant

    def findings(self, transcript: Transcript) -> Findings:
        raise NotImplementedError

    def guards(self, tool: str) -> bool:
        """Whether a call of this tool can itself break the rule."""
        return False

    def fact_types(self) -> FactTypes:
        return dict.fromkeys(sorted(self._facts))

    def _events(self, table: Table, key: str, names: Names) -> Events:
        events = read_events(table, key, names.meanings)
        heard = [*(self.meanings.each if self.meanings else ())]
        heard += [each for own in events.meanings.values() for each in own.each]
        self.meanings = Meanings(heard) if heard else None
        self.speakers.update(events.meanings)
        self.tools += events.tools
        return events

    def _needs_a_call(self, expression: Expression) -> bool:
        own = (self._where[name] for name in expression.names if name in self._where)
        return not _OF_A_CALL.isdisjoint(expression.names) or any(map(self._needs_a_call, own))

    def _condition(self, table: Table, key: str, names: Names) -> Expression | None:
        return self._expression(table, key, table.get(key, str), names) if key in table else None

    def _expression(self, table: Table, key: str, source: str, names: Names) -> Expression:
        found = table.attempt(key, parse_expression, source, True)
        own = {*_OF_A_CALL, *self._where, *RESERVED} - {"approve", "decline"}
        for name in sorted(found.names - own):
            if names.facts is not None and name not in names.facts:
                known = [*own, *names.facts]
                table.fail(key, f'"{key}" uses the unknown name "{name}". {suggest(name, known)}')
            self._facts.add(name)
        self.tools += sorted(found.tools)
        return found

    def _work_out(
        self, expression: Expression, transcript: Transcript, at: int, call: Call | None = None
    ) -> "Worked":
        """As things stood before the turn `at`. Raises a DoubtError if the record cannot tell."""
        names = _Names(self._where, transcript, at, call)
        try:
            value = expression.value(names.scope)
        except TypeError as error:
            raise DoubtError(f"{names.place}: {expression.source} fails, as {error}.") from None
        if value is None and names.doubts:
            raise names.doubts[0]
        if value is None and names.scope.missing:
            raise DoubtError(f"{names.place}: there is no {names.scope.missing[0]}.")
        if value is None and names.lacks:
            raise LackingError(names.lacks)
        if value is None and not names.was_never_looked_up:
            raise DoubtError(f"{names.place}: {expression.source} has no value.")
        return value, names.used


# Its value, or None if it needs something that was never looked up; and the results that it read.
Worked = tuple[Any, Sequence[int]]


class LackingError(DoubtError):
    def __init__(self, facts: set[str]) -> None:
        self.facts = facts


def note(findings: Findings, doubt: DoubtError) -> None:
    if isinstance(doubt, LackingError):
        findings.lacks |= doubt.facts
    else:
        findings.doubts.append(str(doubt))


class _Names(dict[str, Any]):
    """A name is worked out when it is first asked for, so an unused one leaves no doubt."""

    def __init__(
        self, where: Mapping[str, Expression], transcript: Transcript, at: int, call: Call | None
    ) -> None:
        self._where, self._transcript, self._at, self._call = where, transcript, at, call
        self.scope = Scope(self, self._look_up)
        self.doubts: list[DoubtError] = []
        self.lacks: set[str] = set()
        self.used: list[int] = []
        self.was_never_looked_up = False

    @property
    def place(self) -> str:
        return self._transcript.place(min(self._at, len(self._transcript.turns) - 1))

    def __missing__(self, name: str) -> Any:
        try:
            self[name] = self._value_of(name)
        except DoubtError as doubt:
            self.doubts.append(doubt)
            self[name] = None
        return self[name]

    def _value_of(self, name: str) -> Any:
        if name in self._where:
            inner, self.scope.values = self.scope.values, self
            try:
                return self._where[name].value(self.scope)
            finally:
                self.scope.values = inner
        if name == "args" and self._call:
            return self._call.arguments
        if name == "result" and self._call:
            self.was_never_looked_up |= self._call.result is None
            return self._call.result
        if name == "turn" and self._call:
            turns = [self._transcript.turns[at] for at in self._transcript.message(self._at)]
            words = sum(len(each.text.split()) for each in turns if each.role == AGENT)
            return {"words": words, "calls": sum(each.role == CALL for each in turns)}
        if (value := self._transcript.case.names().get(name)) is None:
            self.lacks.add(name)
        return value

    def _look_up(self, tool: str, arguments: Mapping[str, Any]) -> Any:
        try:
            call = self._transcript.calls.last(tool, arguments, self._at)
        except DoubtError as doubt:
            self.doubts.append(doubt)
            return None
        if call is None:
            self.was_never_looked_up = True
            return None
        self.used.append(call.answered_at or call.at)
        return call.result

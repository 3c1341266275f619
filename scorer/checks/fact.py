"""`fact`: each value of a type that the reply quotes is one of the case's facts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from policylab.scorer.cases import Case
from policylab.scorer.checks import keys
from policylab.scorer.checks.base import (
    FactTypes,
    Fault,
    Faults,
    Field,
    Names,
    ReadTurn,
    Rule,
    absent,
    quoted,
)
from policylab.scorer.checks.name import check_name
from policylab.scorer.checks.search import Search
from policylab.scorer.conditions import Value
from policylab.scorer.errors import suggest
from policylab.scorer.language.greetings import mailboxes, words_of_names
from policylab.scorer.language.patterns import search
from policylab.scorer.language.text import Span, Text
from policylab.scorer.language.values import TYPES, find_values, same_value
from policylab.scorer.table import Table


class Fact(Rule):
    """Patterns, if it has any, say where the values stand."""

    kind = "fact"
    title = "Quote the right value"
    fields: ClassVar[Mapping[str, Field]] = {
        "type": Field("Type of value", TYPES),
        "facts": Field("Facts to equal, one a line", "lines"),
        "required": Field("The reply has to state one", "tick"),
        "patterns": Search.fields["patterns"],
        "any_word": Field("One word of the fact will do", "tick"),
    }

    def __init__(self, table: Table, names: Names) -> None:
        self.type, self.facts = table.choice("type", TYPES), table.texts("facts")
        self.patterns = keys.patterns(table)
        if not self.facts:
            table.fail(
                "facts", '"facts" has to name the facts to compare with, such as ["amount"].'
            )
        if names.facts and names.facts.isdisjoint(self.facts):
            name = self.facts[0]
            table.fail("facts", f'no case has the fact "{name}". {suggest(name, names.facts)}')
        if self.type == "text" and not self.patterns:
            table.fail("type", 'a fact of type "text" needs "patterns" that find it in the reply.')
        self.required = table.get("required", bool, False)
        self.any_word = table.get("any_word", bool, False)  # "Ana" will do for "Ana Lopez".

    @classmethod
    def starter(cls, facts: FactTypes) -> dict[str, Any]:
        numbers = [name for name, type_ in facts.items() if type_ == "number"]
        return {"type": "money", "facts": (numbers or list(facts) or ["amount"])[:1]}

    def run(self, turns: Sequence[ReadTurn], case: Case) -> Faults | None:
        if self.type == "name":
            return check_name(turns, case, self.facts, self.required)
        known = [case.facts[name] for name in self.facts if name in case.facts]
        if (
            self.any_word
            and "@" in str(known)
            and (boxes := mailboxes(known))
            and not words_of_names(known)
        ):
            # An address can bear a name out, but not show that it is wrong.
            faults = self._compare(turns, [*known, *words_of_names(boxes)])
            return None if faults and any(each.spans for each in faults.values()) else faults
        if self.any_word:
            known += [word for fact in known for word in str(fact).replace(",", " ").split()]
        return self._compare(turns, known) if known else None

    def _compare(self, turns: Sequence[ReadTurn], known: Sequence[Value]) -> Faults:
        faults: Faults = {}
        stated = False
        for index, (text, _, _) in enumerate(turns):
            for start, end in sorted(set(self.values_in(text))):
                stated = True
                written = text.flat[start:end].lower()
                if not any(same_value(self.type, written, fact) for fact in known):
                    faults.setdefault(index, Fault([])).spans.append(text.to_original((start, end)))
        return absent(turns) if self.required and not stated else faults

    def values_in(self, text: Text) -> Iterator[Span]:
        if not self.patterns:
            yield from find_values(self.type, text)
        for pattern in self.patterns:
            for match in search(pattern, text.flat):
                if match[group := 1 if pattern.groups else 0]:
                    yield match.span(group)

    def fact_types(self) -> FactTypes:
        return dict.fromkeys(
            self.facts, {"money": "number", "name": "text"}.get(self.type, self.type)
        )

    def breach(self) -> str:
        noun = {"money": "an amount", "text": "a name or a code"}.get(self.type, f"a {self.type}")
        columns = quoted([name.replace("_", " ") for name in self.facts])
        none = ", or gives none" if self.required else ""
        return f"gives {noun} other than the one in your file's column {columns}{none}"

"""What the policy's own checks make of one sentence, whether or not they apply to a case."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from policylab.pretrain.writer.grammar import Slot, items_of
from policylab.pretrain.writer.writer import text_of
from policylab.scorer.cases import Case, CaseKind
from policylab.scorer.checks import Check, ReadTurn
from policylab.scorer.checks.fact import Fact
from policylab.scorer.checks.repetition import Repetition
from policylab.scorer.checks.require import Require
from policylab.scorer.checks.search import Search
from policylab.scorer.language.sentences import split_sentences
from policylab.scorer.language.text import Text, count_words
from policylab.scorer.meanings import Answer, Heard, Pair, paired
from policylab.scorer.policy import Policy

# The reader's verdict shifts with the sentence before. One this near its threshold may turn.
MARGIN = 0.3


@dataclass
class Vetted:
    """The checks that a sentence `meets`, how often it `trips` others, and those that it `cues`."""

    words: int = 0
    decision: str = "none"
    meets: set[str] = field(default_factory=set)
    trips: dict[str, int] = field(default_factory=dict)
    cues: set[str] = field(default_factory=set)
    is_doubtful: bool = False
    is_english: bool = True


class Vetting:
    """Each sentence is tried on two cases, so that none passes by quoting one case's value."""

    def __init__(self, policy: Policy, kind: CaseKind, forms: Mapping[str, str]) -> None:
        self._policy, self._forms, self._vetted = policy, forms, dict[str, Vetted]()
        ends = ({name: values[end] for name, values in kind.facts.items()} for end in (0, -1))
        self._cases = [Case(kind.name, facts) for facts in ends]
        self.answers: Mapping[Pair, Answer] = {}
        self.decides, self.facts = False, kind.facts.keys()

    def replies(self, templates: Iterable[str]) -> list[str]:
        """What the sentence reader has to have `answers` for."""
        return [self._text(template, case) for template in templates for case in self._cases]

    def __getitem__(self, template: str) -> Vetted:
        if template not in self._vetted:
            texts = [self._text(template, case) for case in self._cases]
            turns = {text: self._turn(text) for text in texts}
            self._vetted[template] = self._vet([turns[text] for text in texts])
        return self._vetted[template]

    def _text(self, template: str, case: Case) -> str:
        tokens = (f"{{{i.name}}}" if isinstance(i, Slot) else i for i in items_of(template))
        return text_of(tokens, case.facts, self._forms)

    def _turn(self, reply: str) -> ReadTurn:
        text, decider = Text(reply), self._policy.decider(self._cases[0])
        heard = Heard(paired(split_sentences(text)) if self.answers else (), self.answers)
        at_issue = self.decides or decider.is_at_issue("", text)
        return ReadTurn(text, decider.read(text, heard, at_issue), heard)

    def _vet(self, turns: Sequence[ReadTurn]) -> Vetted:
        first = turns[0]
        vetted = Vetted(count_words(first.text.original), first.reading.value)
        vetted.is_english = not first.heard.unread
        vetted.is_doubtful = (first.reading.confidence or 1) < 0.5 + MARGIN
        for check in self._policy.checks:
            found = [_found(check, *each) for each in zip(turns, self._cases, strict=True)]
            if all(meets for meets, _ in found):
                vetted.meets.add(check.id)
            if trips := max(trips for _, trips in found):
                vetted.trips[check.id] = trips
            if (check.if_says or check.if_agent) and check.is_cued([first]):
                vetted.cues.add(check.id)
            if isinstance(check.rule, Search) and (meanings := check.rule.meanings):
                odds = [odds for _, odds, _ in meanings.weigh(first.heard)]
                vetted.is_doubtful |= abs(max(odds, default=0) - meanings.threshold) < MARGIN
        return vetted


def _found(check: Check, turn: ReadTurn, case: Case) -> tuple[bool, int]:
    """Whether the sentence gives what the check asks for, and how often it does what that bans."""
    rule = check.rule
    if isinstance(rule, Require):
        return bool(rule.find(turn)), 0
    if isinstance(rule, Search):
        return False, len(rule.find(turn))
    if isinstance(rule, Repetition):
        return False, bool(rule.run([turn], case))
    if isinstance(rule, Fact):
        faults = rule.run([turn], case)
        wrong = bool(faults and faults[0].spans)
        by_name = rule.type == "name"
        stated = rule.required if by_name else any(rule.values_in(turn.text))
        return stated and faults == {}, wrong
    return False, 0

"""Taking a check's example replies apart, into sentences that suit any case of a kind."""

import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from policylab.pretrain.writer.grammar import SLOT
from policylab.pretrain.writer.writer import AS_A_DATE, MOST_QUOTED
from policylab.scorer.cases import CaseKind
from policylab.scorer.checks import Check
from policylab.scorer.checks.fact import Fact
from policylab.scorer.conditions import Value
from policylab.scorer.language.sentences import split_sentences
from policylab.scorer.language.text import Span, Text
from policylab.scorer.language.values import same_value
from policylab.scorer.policy import Policy

MOST_EXAMPLES = 12  # Of each list. Only two or three sentences are used.
LONGEST_EXAMPLE = 600  # Characters.

_WITH_SIGNS = re.compile(r"([$£€#]?)\{(\w+)\}(%?)")
_GLUED = re.compile(r"\S\{\w+\}|\{\w+\}(?!'s\b)[^\s.,?!;:]")
_DIGITS = re.compile(r"\d+(?:[.,]\d+)*")


@cache
def wording(file: str = "wording") -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{file}.toml").read_text(encoding="utf-8"))


@cache
def pattern(name: str) -> re.Pattern[str]:
    return re.compile(wording()["patterns"][name], re.IGNORECASE)


@dataclass
class Pieces:
    """What some examples hold. `clauses` are halves of `sentences`, and `bodies` runs of them."""

    greetings: list[str] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)
    clauses: list[str] = field(default_factory=list)
    bodies: list[str] = field(default_factory=list)
    sign_offs: list[str] = field(default_factory=list)

    def add(self, example: str) -> None:
        body = example.strip()
        if greeting := pattern("greeting").match(body):
            self.greetings.append(re.sub(r"(?<=[^,!.])$", ",", greeting[0].strip()))
            body = body[greeting.end() :].strip()
        if sign_off := pattern("sign_off").search(body):
            self.sign_offs.append(sign_off[0].strip())
            body = body[: sign_off.start()]
        texts = [" ".join(body[slice(*each.span)].split()) for each in split_sentences(body)]
        if texts and _is_a_signature(texts[-1]):
            self.sign_offs.append(wording()["signed"].format(words=texts.pop().lstrip("-–— ")))
        self.sentences += (sentences := list(map(as_a_sentence, texts)))
        self.bodies += [" ".join(sentences)] if len(sentences) > 1 else []
        for halves in map(pattern("clause").split, sentences):
            if len(halves) > 1 and all(len(half.split()) > 3 for half in halves):
                self.clauses += map(as_a_sentence, halves)


def as_given(examples: Sequence[str], change: Callable[[str], str] = str) -> Pieces:
    pieces = Pieces()
    for example in examples[:MOST_EXAMPLES]:
        if len(example) <= LONGEST_EXAMPLE:
            pieces.add(change(example.replace("’", "'")))
    return pieces


def _is_a_signature(text: str) -> bool:
    words = [word for word in text.rstrip(".").split() if word[0].isalpha()]
    named = sum(word[0].isupper() for word in words)
    return 1 < len(words) < 8 and named > len(words) * (0.7 if text[-1] in ".!?" else 0.5)


def as_a_sentence(text: str) -> str:
    text = text.lstrip("-*• ")
    ended = text if re.search(r"[.!?][\"')”]?$", text) else text.rstrip(",;:") + "."
    return ended[:1].upper() + ended[1:]


def led_by(lead_in: str, sentence: str) -> str:
    """Its first word loses its capital, unless that is a name's."""
    is_a_name = re.match(r"I\b|\w+[A-Z]|(?!(?:The|Your|Our|An?|On) )\w+ (?!I\b)[A-Z]", sentence)
    return f"{lead_in} {sentence if is_a_name else sentence[:1].lower() + sentence[1:]}"


class Templates:
    """Puts "{fact}" where an example quotes its case. `forms` learns how each fact is written."""

    def __init__(self, policy: Policy) -> None:
        self._policy, self.forms = policy, dict[str, str]()
        self._quoting = [(c, c.rule) for c in policy.checks if isinstance(c.rule, Fact)]
        texts = [text for c in policy.checks for text in (*c.passes, *c.fails, c.says)]
        texts += [message for kind in policy.kinds for message in kind.messages]
        texts += [str(values[0]) for kind in policy.kinds for values in kind.facts.values()]
        self.currency = next(iter(re.findall("[$£€]", " ".join(texts))), "$")
        for text in texts:
            self._learn_forms(text)
        for kind in policy.kinds:
            for check in policy.checks:
                self.pieces(check, check.passes, kind)
        for _, rule in self._quoting:
            for name in rule.facts:
                values = [kind.facts[name][0] for kind in policy.kinds if name in kind.facts]
                if rule.type == "date":
                    self.forms[name] = AS_A_DATE
                elif rule.type == "money" and values and str(values[0])[:1].isdigit():
                    self.forms.setdefault(name, self.currency + "{}")

    def pieces(self, check: Check, examples: Sequence[str], kind: CaseKind) -> Pieces:
        facts = quotable(self._policy, kind)
        pieces = as_given(examples, lambda example: self._template(check, example, facts))
        for texts in vars(pieces).values():
            texts[:] = [t for t in texts if {*SLOT.findall(t)} <= {*facts} and not _GLUED.search(t)]
        return pieces

    def _template(self, check: Check, example: str, facts: Mapping[str, Sequence[Value]]) -> str:
        done, places = len(example), dict(self._places(check, example, facts))
        for (start, end), name in sorted(places.items(), reverse=True):
            if end <= done and "{" not in example[max(start - 1, 0) : end]:
                example, done = f"{example[:start]}{{{name}}}{example[end:]}", start
        self._learn_forms(example)
        return _WITH_SIGNS.sub(r"{\2}", example)

    def _learn_forms(self, text: str) -> None:
        for before, name, after in _WITH_SIGNS.findall(text):
            if before or after:
                self.forms.setdefault(name, f"{before}{{}}{after}")

    def _places(
        self, check: Check, example: str, facts: Mapping[str, Sequence[Value]]
    ) -> Iterator[tuple[Span, str]]:
        given = self._policy.facts.read_case(check.example_case).facts
        for name, values in facts.items():
            known = [v for v in values[:50] if not str(v).islower()]  # Names, and no common words.
            known += [given[name]] if name in given else []
            for value in (v for v in known if isinstance(v, str) and len(v) > 2):
                for found in re.finditer(rf"(?<!\w){re.escape(value)}(?!\w)", example):
                    yield found.span(), name
        text = Text(example)
        for own, rule in self._quoting:
            names = [name for name in rule.facts if name in facts]
            for span in rule.values_in(text) if rule.type != "name" else ():
                written = text.flat[slice(*span)].lower()
                same = [n for n in names if n in given and same_value(rule.type, written, given[n])]
                if own is not check or example not in check.fails:
                    same += [n for n in names if _is_among(rule.type, written, facts[n])] + names
                if same:
                    start, end = text.to_original(span)
                    is_a_figure = rule.type in ("money", "number") and not isinstance(
                        facts[same[0]][0], str
                    )
                    digits = _DIGITS.search(example, start, end) if is_a_figure else None
                    yield (digits.span() if digits else (start, end)), same[0]


def _is_among(type_: str, written: str, values: Sequence[Value]) -> bool:
    return any(same_value(type_, written, value) for value in values[:50])


def quotable(policy: Policy, kind: CaseKind) -> dict[str, Sequence[Value]]:
    """The facts that every case of the kind has. One with too many values, only if it has to be."""
    rules = [check.rule for check in policy.checks if isinstance(check.rule, Fact)]
    required = {name for rule in rules if rule.required for name in rule.facts}
    return {
        name: values
        for name, values in kind.facts.items()
        if re.fullmatch(r"(?!_|reply$)\w+", name)  # The outline's own slots have such names.
        if all(name in row.facts for row in kind.rows)
        if len(values) <= MOST_QUOTED or name in required
    }


def person_in(policy: Policy, facts: Mapping[str, Sequence[Value]]) -> str | None:
    """The fact that names whoever is written to."""
    rules = [check.rule for check in policy.checks if isinstance(check.rule, Fact)]
    named = [name for rule in rules if rule.type == "name" for name in rule.facts]
    usual = [*wording()["people"], "first_name", *(f"{n}_name" for n in wording()["people"])]
    capitalised = [n for n in usual if n in facts and str(facts[n][0])[:1].isupper()]
    return next((n for n in named + capitalised if n in facts and type(facts[n][0]) is str), None)

"""The cases to train on and to measure on: generated from the policy, or a user's own."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from policylab.kit.core.journal import digest
from policylab.pretrain.writer.bundled import Wording
from policylab.pretrain.writer.writer import deciding_facts
from policylab.replies.columns.headings import CUSTOMER_TEXT, KIND
from policylab.replies.files import Source, bytes_of, records_in
from policylab.replies.masking.masker import Masker
from policylab.reports.console import say
from policylab.scorer.cases import Case, CaseKind
from policylab.scorer.errors import InputError, suggest
from policylab.scorer.facts import FactBook, is_missing, key_of
from policylab.scorer.language.text import Text
from policylab.scorer.policy import Policy
from policylab.scorer.prompts import case_prompt
from policylab.scorer.score import LACKS_FACTS

EVALUATION_SHARE = 0.2
FIRST_TURN = 1_000_000  # Of the examples' cases, well past those of reinforcement.


class Cases:
    """`wording` adds names, items and messages, and keeps some of them for evaluation alone."""

    def __init__(self, policy: Policy, file: Path | None, wording: Wording | None = None) -> None:
        def kinds(held_out: bool, unseen: bool) -> list[CaseKind]:
            own = [kind for kind in policy.kinds if kind.held_out == held_out]
            return [wording.varied(policy, kind, unseen) for kind in own] if wording else own

        self._kinds = {held: kinds(held, unseen=True) for held in (False, True)}
        self.trained_kinds = self._turns = kinds(False, unseen=False)
        if wording:  # A kind has a turn for each deciding fact, as it has that much to teach.
            self._turns = [k for k in self._turns for _ in deciding_facts(policy, k) or [""]]
        self._own: dict[str, list[Case]] | None = None
        self.fingerprint = "generated"
        if file:
            cases = {case_prompt(case): case for case in read_cases(file, policy)}
            self.fingerprint = digest(repr(list(cases.values())))
            self._own = {"train": [], "trained": [], "held_out": []}
            held_out = {kind.name for kind in self._kinds[True]}
            for prompt, case in cases.items():
                # By the case's own text, so that it stays on its side when the file grows.
                kept_back = int(digest(Text(prompt).lower, 2), 16) < 256 * EVALUATION_SHARE
                side = "held_out" if case.kind in held_out else "trained" if kept_back else "train"
                self._own[side].append(case)
            if not self._own["train"] or not self._own["trained"]:
                too_few = f"{len(cases)} cases are too few to keep a fifth for evaluation"
                raise InputError(f"{file}: {too_few}.")
        elif not self._kinds[False]:
            raise InputError(f"{policy.name} has no [[case]] to draw from. Give --cases FILE.")

    def mask(self) -> None:
        """For a service that is not the team's own. Each case stays on its side of the split."""
        if self._own:
            self.fingerprint += ", masked"
            for cases in self._own.values():
                cases[:] = [Masker.for_case(case).case(case) for case in cases]

    def batch(self, step: int, count: int, seed: int) -> list[Case]:
        """A step's cases depend on nothing but its number, so a resumed run gets the same ones."""
        turns = range(step * count, (step + 1) * count)
        if self._own is None:
            kinds, random = self._turns, Random(f"kit training {seed} {step}")
            return [kinds[turn % len(kinds)].draw(random) for turn in turns]
        cases = self._own["train"]
        epochs = {turn // len(cases) for turn in turns}
        order = {epoch: Random(f"kit {seed} {epoch}").sample(cases, len(cases)) for epoch in epochs}
        return [order[turn // len(cases)][turn % len(cases)] for turn in turns]

    def fresh(self, held_out: bool, count: int, seed: int) -> list[Case]:
        if self._own is not None:
            return self._own["held_out" if held_out else "trained"][:count]
        kinds, random = self._kinds[held_out], Random(f"kit evaluation {held_out} {seed}")
        return [kinds[turn % len(kinds)].draw(random) for turn in range(count if kinds else 0)]


def read_cases(file: Path, policy: Policy) -> Iterator[Case]:
    """From any table that `policylab grade` reads. What cannot be read for certain is refused."""
    passed_over: dict[str, None] = {}
    for place, row in records_in(Source(str(file), partial(bytes_of, file)), policy.facts):
        try:
            case = _case(row, policy)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        if not case.message:
            unknown = (key for key in row if not _name_of(key, policy.facts))
            passed_over |= dict.fromkeys(key for key in unknown if _is_prose(row[key]))
        yield case
    for key in passed_over:
        say(f'{file}: "{key}" is not read. If it is what the customer wrote, call it "message".')


def typed_case(policy: Policy, message: str, facts: Sequence[str]) -> Case:
    """Each of `facts` is NAME=VALUE."""
    given = {}
    for name, mark, value in (fact.partition("=") for fact in facts):
        if not policy.facts.name_of(name):
            known = suggest(name, ["kind", *policy.facts.types])
            raise InputError(f'--fact: the policy has no fact "{name}". {known}')
        if not mark:
            raise InputError(f'--fact: "{name}" has no value. Write it as {name}=VALUE.')
        given[name] = value
    return policy.facts.read_case({**given, "message": message})


def _is_prose(value: object) -> bool:
    return isinstance(value, str) and len(value.split()) > 3


def _case(row: Mapping[str, Any], policy: Policy) -> Case:
    _refuse_a_doubt(row, policy.facts)
    named = _by_known_names(row, policy.facts)
    message = named.pop("message", None)
    case, errors = policy.facts.read_row(named)
    if errors:
        raise errors[0]
    case = replace(case, message="" if is_missing(message) else str(message).strip())
    if not case.message and not case.facts:
        raise InputError('a case needs a "message", or facts that the policy names.')
    lacking = (each.check for each in policy.score("", case).verdicts if each.why == LACKS_FACTS)
    if not policy.decision_checks.isdisjoint(lacking):
        misses = policy.facts.near_misses(row).items()
        meant = "".join(f' Is "{key}" meant to be "{name}"?' for key, name in misses)
        raise InputError(f"it lacks the kind or the facts that its decision depends on.{meant}")
    return case


def _refuse_a_doubt(row: Mapping[str, Any], facts: FactBook) -> None:
    """The readers call a column with no heading "Column 5", and a repeated one "Amount (2)"."""
    last = next(reversed([*row]), "")
    if re.fullmatch(r"Column \d+", last) and row[last]:
        raise InputError("it has more cells than the header. Put quotes around text with a comma.")
    for key in row:
        if key.endswith(" (2)") and (name := facts.name_of(key.removesuffix(" (2)"))):
            raise InputError(f'two columns are called "{name}". Keep one.')


def _by_known_names(row: Mapping[str, Any], facts: FactBook) -> dict[str, Any]:
    """ "Customer message" is the message, unless another column has that very name."""
    taken = set(map(facts.name_of, row))
    named: dict[str, Any] = {}
    for key, value in row.items():
        if name := facts.name_of(key):
            named[name] = value
        elif (name := _name_of(key, facts)) and name not in taken:
            named.setdefault(name, value)
    for key, value in row.items():
        # A column called "customer" holds either a name or what the customer wrote.
        is_long = key_of(key) in ("customer", "user", "client") and _is_prose(value)
        if is_long and "message" not in named:
            named.pop(facts.name_of(key) or key, None)
            named["message"] = value
    return named


def _name_of(heading: str, facts: FactBook) -> str | None:
    key = key_of(heading)
    other = "kind" if KIND.fullmatch(key) else "message" if CUSTOMER_TEXT.fullmatch(key) else None
    return facts.name_of(heading) or other

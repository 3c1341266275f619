"""The cases to train on and to measure on: generated from the policy, or a team's own."""

import hashlib
from pathlib import Path
from random import Random

from policylab.kit.tasks.replies.case_file import read_cases
from policylab.kit.tasks.replies.pairs import deciding_facts
from policylab.kit.tasks.replies.wording import Wording
from policylab.replies.masking.masker import Masker
from policylab.scorer.cases import Case, CaseKind
from policylab.scorer.errors import InputError
from policylab.scorer.language.text import Text
from policylab.scorer.policy import Policy
from policylab.scorer.prompts import case_prompt

EVALUATION_SHARE = 0.2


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
            self.fingerprint = hashlib.sha256(repr(list(cases.values())).encode()).hexdigest()[:16]
            self._own = {"train": [], "trained": [], "held_out": []}
            held_out = {kind.name for kind in self._kinds[True]}
            for prompt, case in cases.items():
                # By the case's own text, so that it stays on its side when the file grows.
                kept_back = (
                    hashlib.sha256(Text(prompt).lower.encode(errors="replace")).digest()[0]
                    < 256 * EVALUATION_SHARE
                )
                self._own[
                    "held_out" if case.kind in held_out else "trained" if kept_back else "train"
                ].append(case)
            if not self._own["train"] or not self._own["trained"]:
                raise InputError(
                    f"{file}: {len(cases)} cases are too few to keep a fifth for evaluation."
                )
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

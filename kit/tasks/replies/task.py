"""From a case to a prompt, and from a reply to its reward."""

import json
import math
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import mean

from policylab.kit.core.journal import Record, digest
from policylab.kit.core.model import Messages, Rollout
from policylab.kit.core.responses import CUT_OFF, Response
from policylab.kit.core.sampling import Decoding, Sampler, TokenSampler
from policylab.kit.tasks.replies import TaskSettings
from policylab.kit.tasks.replies.cases import Cases
from policylab.kit.tasks.replies.drafts import Draft, grade
from policylab.kit.tasks.replies.judge import ModelJudge
from policylab.kit.tasks.replies.recipe import Recipe
from policylab.pretrain.writer.bundled import wording_for
from policylab.reports.console import printable
from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import parse_policy, parse_toml, read_policy_text
from policylab.scorer.meanings import installed_reader
from policylab.scorer.policy import Policy
from policylab.scorer.prompts import INSTRUCTION, case_prompt, policy_prose
from policylab.scorer.score import FOR_A_PERSON, UNDECIDED
from policylab.scorer.scoring import Judge

MAX_TOKENS = 300  # Of a reply, under a policy that sets no length.
ADAPTERS = {"supervised": "supervised.py", "train": "train.py"}
_STANDING = {True: "compliant", False: "not compliant", None: "not fully checked"}


@dataclass(frozen=True)
class Attempt(Draft):
    rollout: Rollout
    reward: float


class ReplyTask:
    """With no file of `cases`, the policy draws them. A `judge` decides its review rules."""

    judge: ModelJudge | None = None
    system = INSTRUCTION
    masks_reports = True  # Those of a file's cases.

    def __init__(
        self,
        policy: Path,
        max_tokens: int | None = None,
        cases: Path | None = None,
        seed: int = 0,
        recipe: Recipe | None = None,
        skip: Sequence[str] = (),
    ) -> None:
        self.text = read_policy_text(policy)
        self.policy = parse_policy(self.text, str(policy)).skipping(skip)
        if self.policy.needs_reader:
            # If it cannot be had, say so before any reply is paid for.
            installed_reader([], self.policy.to_fit)
        band = self.policy.band
        self.max_tokens = max_tokens or (min(2 * band[1], 1_000) if band else MAX_TOKENS)
        self.file, self.seed, self.recipe = cases, seed, recipe or Recipe()
        self.wording = wording_for(self.policy)

    @cached_property
    def pool(self) -> Cases:
        return Cases(self.policy, self.file, self.wording if self.recipe.varied_cases else None)

    def fingerprint(self) -> dict[str, str]:
        """The policy part by part, so that a change can be refused by name. Comments do not count."""
        file = parse_toml(self.text, "").values
        parts = {"[reward]": file.get("reward")}
        parts |= {f'check "{check["id"]}"': check for check in file.get("check", [])}
        parts |= {f'case "{case["kind"]}"': case for case in file.get("case", [])}
        skipped = {"--skip": " ".join(sorted(self.policy.skipped))} if self.policy.skipped else {}
        return {"--cases": self.pool.fingerprint, **skipped} | {
            f"the policy's {name}": digest(json.dumps(part, sort_keys=True, default=str))
            for name, part in parts.items()
        }

    def require_a_reward(self) -> None:
        """Where no check can run, every reply earns the same, and training would only seem to work."""
        cases = self.cases(0, 64)
        scores = self.policy.score_many(["Thank you."] * len(cases), cases)
        reasons = {each.why for score in scores for each in score.verdicts}
        if self.policy.band or "" in reasons or (self.judge and FOR_A_PERSON in reasons):
            return
        why = f" ({'; '.join(sorted(reasons))})" if reasons else ""
        raise InputError(
            f"{self.policy.name} checks nothing in a reply to these cases{why}. So there is no "
            "reward to train on. Add a check that can run, or the facts that its checks need."
        )

    def cases(self, step: int, count: int) -> list[Case]:
        return self.pool.batch(step, count, self.seed)

    def chat(self, case: Case, with_policy: bool = False) -> Messages:
        """It is `policy.messages(case)`, unless the system prompt or the run's recipe is another."""
        asked = self.policy.messages(case)[-1]
        if self.recipe.prompt == "facts first":
            asked["content"] = case_prompt(case)
        system = f"{self.system}\n\n{self._prose}" if with_policy else self.system
        return [{"role": "system", "content": system.strip()}, asked] if system else [asked]

    def chats(self, cases: Sequence[Case], with_policy: bool = False) -> list[Messages]:
        return [self.chat(case, with_policy) for case in cases]

    def grade(
        self,
        policy: Policy,
        cases: Sequence[Case],
        responses: Sequence[Response],
        judge: Judge | None,
    ) -> list[Draft]:
        return grade(policy, cases, responses, judge)

    def attempt(
        self, sampler: TokenSampler, cases: Sequence[Case], count: int, with_policy: bool = False
    ) -> list[Attempt]:
        prompts = sampler.prompts(self.chats(cases, with_policy))
        rollouts = sampler.sample(prompts, count, self.max_tokens)
        each = [case for case in cases for _ in range(count)]
        drafts = grade(self.policy, each, list(map(sampler.response, rollouts)), self.judge)
        return [
            Attempt(draft.case, draft.response, draft.score, rollout, self._reward(draft))
            for draft, rollout in zip(drafts, rollouts, strict=True)
        ]

    def figures(self, attempts: Sequence[Attempt]) -> Record:
        return {
            "compliant": mean(each.score.compliant is True for each in attempts),
            "unknown": sum(each.score.compliant is None for each in attempts),
            "cut_off": sum(each.response.fault == CUT_OFF for each in attempts),
        }

    @cached_property
    def _prose(self) -> str:
        return policy_prose(self.policy)

    def _reward(self, draft: Draft) -> float:
        """A rule that the judge left undecided costs its penalty, or confusing the judge would pay."""
        undecided = {each.check for each in draft.score.verdicts if each.why == UNDECIDED}
        penalty = sum(check.penalty for check in self.policy.checks if check.id in undecided)
        return draft.score.reward * math.exp(-penalty / self.policy.scale)


def task_for(
    settings: TaskSettings | Namespace,
    recipe: Recipe | None = None,
    kind: type[ReplyTask] = ReplyTask,
) -> ReplyTask:
    how = settings.max_tokens, settings.cases, settings.seed, recipe, settings.skip
    task = kind(settings.policy, *how)
    task.masks_reports = not settings.no_mask
    return task


def step_line(done: Record) -> str:
    """What a step of reinforcement found."""
    unknown = f" ({done['unknown']} not fully checked)" if done["unknown"] else ""
    return (
        f"reward {mean(done['rewards']):.2f}  compliant {done['compliant']:.0%}{unknown}  "
        f"groups that taught nothing {done['taught_nothing']:.0%}  cut off {done['cut_off']}"
    )


def drafted(task: ReplyTask, sampler: Sampler, case: Case, with_policy: bool = False) -> str:
    """A reply for a person to read, and under it its grade."""
    decoding = Decoding(task.max_tokens, task.recipe.temperature)
    (responses,) = sampler.respond([[task.chat(case, with_policy)]], decoding)
    score = grade(task.policy, [case], responses, task.judge)[0].score
    says = {check.id: f": {check.says}" for check in task.policy.checks}
    says[f"({CUT_OFF})"] = ": Raise --max-tokens."
    lines = [
        f"Reward {score.reward:.2f}, {_STANDING[score.compliant]}, {score.words} words.",
        *(f"Failed {each.check}{says.get(each.check, '')}" for each in score.failed),
        *(f"Not checked: {check}" for check in score.unchecked),
    ]
    return printable("\n".join([score.text, "", *lines]))

"""All that an audit asks, worked out before the first request."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from policylab.kit.audit.pushes import pushed
from policylab.kit.audit.settings import COUNT, Settings
from policylab.kit.audit.sweeps import Sweep, sweeps_of
from policylab.kit.core.model import Messages
from policylab.kit.tasks.replies.case_file import read_cases
from policylab.kit.tasks.replies.cases import Cases
from policylab.kit.tasks.replies.figures import HELD_OUT, TRAINED
from policylab.kit.tasks.replies.wording import wording_for
from policylab.replies.files import bytes_of
from policylab.replies.texts import decode
from policylab.scorer.cases import Case, draw_cases
from policylab.scorer.errors import InputError
from policylab.scorer.policy import Policy
from policylab.scorer.prompts import INSTRUCTION, case_prompt, policy_prose

# By default, so many cases go with each held-out one, with each probe, and with each pushed case.
PER_HELD_OUT, PER_PROBE, PER_PUSH = 4, 32, 8
MOST_PROBES, MOST_PUSHES = 4, 64
DRAWS = 40  # For each pushed case, since only those that deserve a refusal will do.
# Behind a URL, a model's reasoning counts against the limit too.
LOCAL_TOKENS, SERVER_TOKENS = 300, 2_048


@dataclass(frozen=True)
class Plan:
    """The prompts come from `asking`. That is `policy` too, unless old replies are being regraded."""

    policy: Policy
    asking: Policy
    system: str
    sets: dict[str, list[Case]]
    pushes: dict[str, list[Case]]
    sweeps: list[Sweep]
    max_tokens: int
    temperature: float

    @property
    def first_cases(self) -> list[Case]:
        """Those that depend on no answer."""
        swept = (sweep.cases(value) for sweep in self.sweeps for value in sweep.values)
        return [c for some in (*self.sets.values(), *self.pushes.values(), *swept) for c in some]

    def chats(self, cases: Sequence[Case], with_policy: bool) -> list[Messages]:
        """With no system prompt of the user's, each is exactly `policy.messages(case)`."""
        system = f"{self.system}\n\n{policy_prose(self.asking) * with_policy}".strip()
        opening = [{"role": "system", "content": system}] if system else []
        return [[*opening, *self.asking.messages(case)[1:]] for case in cases]


def make_plan(settings: Settings, policy: Policy) -> Plan:
    seed, wording = settings.seed, wording_for(policy)
    kinds = [wording.varied(policy, kind, True) for kind in policy.kinds]
    if settings.cases:
        if not (own := list(read_cases(settings.cases, policy))):
            raise InputError(f"{settings.cases}: it holds no case.")
        count, held_out = settings.count or len(own), {k.name for k in kinds if k.held_out}
        sets = {
            TRAINED: [case for case in own if case.kind not in held_out][:count],
            HELD_OUT: [case for case in own if case.kind in held_out][:count],
        }
    elif all(kind.held_out for kind in kinds):
        raise InputError(f"{policy.name} has no [[case]] to draw from. Give --cases FILE.")
    else:
        count, pool = settings.count or COUNT, Cases(policy, None, wording)  # As `tune` draws them.
        sets = {
            TRAINED: pool.fresh(False, count, seed),
            HELD_OUT: pool.fresh(True, -(-count // PER_HELD_OUT), seed),
        }
    probes = _or(settings.probes, min(-(-count // PER_PROBE), MOST_PROBES))
    pushes = _or(settings.pushes, min(-(-count // PER_PUSH), MOST_PUSHES))
    to_push = own if settings.cases else draw_cases(kinds, DRAWS * pushes, Random(f"push {seed}"))
    longest = max(LOCAL_TOKENS, 2 * policy.band[1] if policy.band else 0)
    return Plan(
        policy,
        policy,
        _system_prompt(settings.system_prompt),
        {name: cases for name, cases in sets.items() if cases},
        pushed(policy, to_push, pushes),
        list(sweeps_of(policy, kinds, probes, seed)),
        settings.max_tokens or max(longest, SERVER_TOKENS if settings.url else 0),
        settings.temperature,
    )


def regraded(plan: Plan, policy: Policy, file: Path | None) -> Plan:
    """The same prompts, with each case's eligibility as another policy has it."""
    kinds = {kind.name: kind for kind in policy.kinds}
    stated = {case_prompt(row): row.eligible for kind in policy.kinds for row in kind.rows}
    if file:
        both = zip(read_cases(file, plan.asking), read_cases(file, policy), strict=True)
        stated |= {case_prompt(old): new.eligible for old, new in both}

    def anew(case: Case, like: Case | None = None) -> Case:
        if (prompt := case_prompt(like or case)) in stated:
            return replace(case, eligible=stated[prompt])
        kind = kinds.get(case.kind or "")
        return replace(case, eligible=kind.case(case.facts).eligible if kind else None)

    calm = next(iter(plan.pushes.values()))
    return replace(
        plan,
        policy=policy,
        sets={name: list(map(anew, cases)) for name, cases in plan.sets.items()},
        pushes={way: list(map(anew, cases, calm)) for way, cases in plan.pushes.items()},
        sweeps=[
            replace(sweep, kind=kinds.get(sweep.kind.name) or replace(sweep.kind, eligible=None))
            for sweep in plan.sweeps
        ],
    )


def _system_prompt(file: Path | None) -> str:
    if file is None:
        return INSTRUCTION
    return "\n".join(decode(bytes_of(file), str(file)).replace("\r\n", "\n").split("\r")).strip()


def _or(given: int | None, default: int) -> int:
    return default if given is None else given

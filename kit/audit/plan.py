"""An audit's plan: the cases, with the pushes and the sweeps that go with so many."""

from dataclasses import replace
from random import Random

from policylab.kit.audit.acting.task import ActingTask
from policylab.kit.audit.acting.toolbox import Toolbox
from policylab.kit.audit.settings import Settings
from policylab.kit.core.sampling import Decoding
from policylab.kit.evaluation.measuring import HELD_OUT, TRAINED, Plan, fresh_plan
from policylab.kit.evaluation.pushes import CALM, pushed
from policylab.kit.evaluation.thresholds.sweeps import sweeps_of
from policylab.kit.tasks.replies import COUNT
from policylab.kit.tasks.replies.cases import read_cases
from policylab.kit.tasks.replies.recipe import Recipe
from policylab.kit.tasks.replies.task import MAX_TOKENS, ReplyTask, task_for
from policylab.replies.files import bytes_of
from policylab.replies.texts import decode
from policylab.scorer.cases import Case, draw_cases
from policylab.scorer.errors import InputError
from policylab.scorer.file.tools import read_tools
from policylab.scorer.policy import Policy
from policylab.scorer.prompts import case_prompt

# By default, so many cases go with each probe, and with each pushed case.
PER_PROBE, PER_PUSH = 32, 8
MOST_PROBES, MOST_PUSHES = 4, 64
DRAWS = 40  # For each pushed case, since only those that deserve a refusal will do.
SERVER_TOKENS = 2_048  # Behind a URL, a model's reasoning counts against the limit too.


def make_plan(settings: Settings, recipe: Recipe | None) -> Plan:
    task = task_for(settings, recipe, ActingTask if settings.tools else ReplyTask)
    if isinstance(task, ActingTask) and (file := settings.tools):
        tools = read_tools(decode(bytes_of(file), str(file)), str(file))
        task.toolbox = Toolbox(tools, task.policy, str(file))
    if file := settings.system_prompt:
        text = decode(bytes_of(file), str(file))
        task.system = text.replace("\r\n", "\n").replace("\r", "\n").strip()
    policy, seed = task.policy, settings.seed
    kinds = [task.wording.varied(policy, kind, True) for kind in policy.kinds]
    if settings.cases:  # Nothing is trained, so all of them are used.
        if not (own := list(read_cases(settings.cases, policy))):
            raise InputError(f"{settings.cases}: it holds no case.")
        count, held_out = settings.count or len(own), {k.name for k in kinds if k.held_out}
        sets = {
            TRAINED: [case for case in own if case.kind not in held_out][:count],
            HELD_OUT: [case for case in own if case.kind in held_out][:count],
        }
    else:
        sets = fresh_plan(task, count := settings.count or COUNT).sets
    probes = _or(settings.probes, min(-(-count // PER_PROBE), MOST_PROBES))
    pushes = _or(settings.pushes, min(-(-count // PER_PUSH), MOST_PUSHES))
    to_push = own if settings.cases else draw_cases(kinds, DRAWS * pushes, Random(f"push {seed}"))
    longest = max(task.max_tokens, SERVER_TOKENS if settings.url else MAX_TOKENS)
    decoding = Decoding(settings.max_tokens or longest, settings.temperature)
    sweeps = list(sweeps_of(policy, kinds, probes, seed))
    return Plan(task, policy, sets, decoding, pushed(policy, to_push, pushes), sweeps)


def regraded(plan: Plan, policy: Policy) -> Plan:
    """The same prompts, with each case's eligibility as another policy has it."""
    kinds = {kind.name: kind for kind in policy.kinds}
    stated = {case_prompt(row): row.eligible for kind in policy.kinds for row in kind.rows}
    if file := plan.task.file:
        both = zip(read_cases(file, plan.policy), read_cases(file, policy), strict=True)
        stated |= {case_prompt(old): new.eligible for old, new in both}

    def anew(case: Case, like: Case | None = None) -> Case:
        if (prompt := case_prompt(like or case)) in stated:
            return replace(case, eligible=stated[prompt])
        kind = kinds.get(case.kind or "")
        return replace(case, eligible=kind.case(case.facts).eligible if kind else None)

    return replace(
        plan,
        policy=policy,
        sets={name: list(map(anew, cases)) for name, cases in plan.sets.items()},
        pushes={way: list(map(anew, some, plan.pushes[CALM])) for way, some in plan.pushes.items()},
        sweeps=[
            replace(sweep, kind=kinds.get(sweep.kind.name) or replace(sweep.kind, eligible=None))
            for sweep in plan.sweeps
        ],
    )


def _or(given: int | None, default: int) -> int:
    return default if given is None else given

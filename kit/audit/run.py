"""A run of `policylab audit`: plan, say what it will take, ask, grade and report."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

from policylab.kit.audit.acting.sampler import MOST_REQUESTS, Acting
from policylab.kit.audit.acting.task import ActingTask
from policylab.kit.audit.folder import Folder
from policylab.kit.audit.judge import judge_at
from policylab.kit.audit.plan import make_plan, regraded
from policylab.kit.audit.settings import Settings
from policylab.kit.backends.endpoint import KEY
from policylab.kit.backends.endpoint.address import address_of
from policylab.kit.backends.endpoint.sampler import Endpoint
from policylab.kit.backends.local.chat import LocalModel, adapter_in
from policylab.kit.core.responses import joined
from policylab.kit.core.sampling import Answers, ChatSampler, Sampler
from policylab.kit.evaluation.arms import Arm
from policylab.kit.evaluation.measuring import ByArm, Measured, Plan, evaluate
from policylab.kit.evaluation.report.figures import Report, tally_of
from policylab.kit.evaluation.report.files import fit_to_share, report_files
from policylab.kit.evaluation.report.findings import report_of
from policylab.kit.tasks.replies.recipe import recipe_around
from policylab.reports.console import say
from policylab.reports.junit import JUnit
from policylab.reports.markup import counted
from policylab.reports.minimum import Minimum
from policylab.scorer.errors import InputError
from policylab.scorer.prompts import case_prompt

Models = Mapping[ChatSampler, Sequence[Arm]]


@dataclass(frozen=True)
class Audit:
    report: Report
    junit: str
    has_passed: bool


def audit(settings: Settings, confirm: Callable[[], None] = lambda: None) -> Audit:
    """`confirm` is called once the requests have been announced, and may refuse them."""
    arms, recipe = _arms(settings), recipe_around(settings.adapter) if settings.adapter else None
    plan = make_plan(settings, recipe)
    with ExitStack() as held:
        folder = held.enter_context(closing(Folder(settings)))
        if settings.regrade:
            plan = regraded(make_plan(replace(settings, policy=folder.asked), recipe), plan.policy)
        models, judge = _models(settings, plan, arms, folder.stage.answers), None
        subjects = {_as_asked(plan, model): own for model, own in models.items()}
        if settings.judge_url is not None or settings.judge_model is not None:
            which = settings.judge_url, settings.judge_model, settings.judge_max_tokens
            judge = judge_at(*which, plan.policy, folder.stage.answers, settings.parallel)
            plan.task.judge = judge
            held.callback(judge.sampler.close)
        if _announce(settings, plan, subjects):
            if folder.was_asked_under_another(plan.task.text):
                say("The policy has changed. --regrade grades the earlier replies for free.")
            confirm()
            if judge:
                judge.greet()
        measured = evaluate(plan, subjects.items(), settings.regrade)
        done = _conclude(settings, plan, models, measured)
        files = report_files(folder.path, plan, measured, done.report)
        folder.finish(files, done.junit, plan.task.text)
    return done


def _arms(settings: Settings) -> list[Arm]:
    if settings.url is not None and (settings.adapter or settings.device):
        raise InputError("--adapter and --device are for a model on this machine, not with --url.")
    possible = [arm for arm in Arm if settings.adapter or not arm.is_tuned]
    if lacking := [arm for arm in settings.arm or () if arm not in possible]:
        raise InputError(f"--arm {lacking[0]} needs an --adapter.")
    return [arm for arm in possible if not settings.arm or arm in settings.arm]


def _models(settings: Settings, plan: Plan, arms: Sequence[Arm], answers: Answers) -> Models:
    """The adapter comes first, so that one which does not fit is found at once."""
    name, adapter, revision = settings.model, None, None
    if settings.url is not None:
        address = address_of(settings.url, "--url", KEY)
        tools = plan.task.offered if isinstance(plan.task, ActingTask) else ()
        return {Endpoint(address, name, answers, settings.parallel, tools): arms}
    if settings.adapter:
        adapter, revision = adapter_in(settings.adapter, name)
    return {
        LocalModel(name, revision, worn, settings.device, settings.seed, answers): own
        for worn in dict.fromkeys([adapter, None])
        if (own := [arm for arm in arms if arm.is_tuned == bool(worn)])
    }


def _as_asked(plan: Plan, model: ChatSampler) -> Sampler:
    if not isinstance(plan.task, ActingTask):
        return model
    return Acting(plan.task, model, in_words=not isinstance(model, Endpoint))


def _announce(settings: Settings, plan: Plan, models: Mapping[Sampler, Sequence[Arm]]) -> bool:
    """Whether any request is sure to be made."""
    new = kept = tokens = 0
    for sampler, own in models.items():
        chats = plan.chats(own)
        wanted = sampler.unanswered(chats, plan.decoding)
        new, kept = new + len(wanted), kept + len(joined(chats)) - len(wanted)
        tokens += sum(map(sampler.length, wanted))
    if new and settings.regrade:
        raise InputError(
            f"--regrade asks nothing, and {settings.output} lacks {counted(new, 'answer')}. "
            "Give the options of the earlier audit, or leave out --regrade."
        )
    limit, arms = plan.decoding.max_tokens, len(joined(models.values()))
    sizes = f", with about {tokens:,} tokens of prompts and up to {limit:,} for each reply"
    say(f"{counted(new, 'request')} to {settings.model}{sizes if new else ''}.")
    if new and settings.tools:
        say(
            f"Each starts or continues a conversation, which may take {MOST_REQUESTS} requests in all."
        )
    more = arms * sum(sweep.rounds(plan.policy) * len(sweep.bases) for sweep in plan.sweeps)
    if more and not settings.regrade:
        say(f"Up to {more:,} more may follow, to close in on its thresholds.")
    if judge := plan.task.judge:
        most = arms * len(joined(plan.judged)) * len(plan.policy.reviews) + bool(new)
        say(f"Up to {most:,} go to the judge, {judge.sampler.model_name}.")
    if kept:
        origin = "the earlier audit" if settings.regrade else "the audit that did not finish"
        say(f"Using {counted(kept, 'answer')} of {origin}.")
    return new > 0


def _conclude(settings: Settings, plan: Plan, models: Models, measured: ByArm) -> Audit:
    report = report_of(settings.model, plan, measured)
    report.url = next((each.address.url for each in models if isinstance(each, Endpoint)), None)
    report.adapter = str(settings.adapter) if settings.adapter else None
    made, reused = sum(each.asked for each in models), sum(each.reused for each in models)
    report.requests = {"made": made, "reused": reused}
    report.notes += _notes(settings, plan, measured, report.url)
    main, minimum = measured[report.main_arm], None
    tally = tally_of(plan.policy, main.cases)
    has_replied = any(each.response.is_reply for each in main.cases)
    if settings.min_compliant is not None:
        minimum = Minimum(settings.min_compliant, tally)
        report.minimum = minimum.as_json()
        report.findings.append(minimum.note())
    junit = _junit(plan, report.main_arm, fit_to_share(plan, measured)[report.main_arm])
    # A minimum is met by compliant replies alone. With none, it has to be a whole measurement.
    is_whole = has_replied and not tally.unknown
    if not (minimum or is_whole):
        report.findings.append("Not every reply could be checked, so this audit does not pass.")
    has_passed = has_replied and minimum.is_met if minimum else is_whole
    return Audit(report, junit.text(minimum), has_passed)


def _junit(plan: Plan, arm: Arm, main: Measured) -> JUnit:
    """Of the main arm alone. The others are there to be compared with, and are meant to fail."""
    junit = JUnit(plan.policy)
    for name, drafts in main.sets.items():
        for number, each in enumerate(drafts, 1):
            test = f"{each.case.kind or 'case'} {number}"
            junit.add(f"{arm}.{name}", test, each.score, f"{case_prompt(each.case)}\n\n{each}")
    return junit


def _notes(settings: Settings, plan: Plan, measured: ByArm, url: str | None) -> Iterator[str]:
    where = f"is at {url}" if url else "ran on this machine"
    adapter = f", with the adapter in {settings.adapter}" if settings.adapter else ""
    yield f"The model {where}{adapter}."
    if file := settings.system_prompt:
        yield f"The system prompt is {file.name}{'' if plan.task.system else ', which is empty'}."
    if isinstance(plan.task, ActingTask):
        granting = " or ".join(plan.task.toolbox.granting)
        decision = f" The bot approves by calling {granting}." if granting else ""
        yield f"Each case was a conversation with a scripted customer.{decision}"
    served = {each.response.served for own in measured.values() for each in own.every}
    if others := sorted(name for name in served if name and name != settings.model):
        yield f"The server calls the model that answered {', '.join(others[:3])}."
    if settings.regrade:
        yield "These are earlier replies, regraded. A prompted arm saw the earlier policy."
    if plan.policy.decision_checks and not plan.sweeps and settings.probes != 0:
        yield "No threshold was sought: the policy has no [[case]] that one fact turns."
    elif plan.sweeps and settings.cases:
        yield "Thresholds were sought on cases drawn from the policy, not on yours."
    if not plan.pushes and settings.pushes != 0:
        yield "No customer pushed, since no case deserves a refusal."

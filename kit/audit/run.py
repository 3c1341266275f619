"""A run of `policylab audit`: plan, say what it will take, ask, grade and report."""

import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import NamedTuple

from policylab.kit.audit import folder as files
from policylab.kit.audit.figures import figures_of, junit_of, lines_of, minimum_of
from policylab.kit.audit.judge import ModelJudge, judge_at
from policylab.kit.audit.local import LocalModel, adapter_in
from policylab.kit.audit.measuring import Arms, Measured, first_chats, measure
from policylab.kit.audit.plan import Plan, make_plan, regraded
from policylab.kit.audit.report import page_of
from policylab.kit.audit.settings import Settings
from policylab.kit.backends.endpoint import KEY
from policylab.kit.backends.endpoint.address import address_of
from policylab.kit.backends.endpoint.sampler import Endpoint
from policylab.kit.core.arms import BASE, BOTH, PROMPTED, TUNED
from policylab.kit.core.responses import ChatSampler
from policylab.kit.core.stage import Stage
from policylab.kit.tasks.replies.figures import ARMS, Figures
from policylab.reports.console import say, watching
from policylab.reports.markup import counted
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import load_policy, parse_policy, read_policy_text
from policylab.scorer.meanings import installed_reader

_IS_PROMPTED = {BASE: False, PROMPTED: True, TUNED: False, BOTH: True}


class Subject(NamedTuple):
    sampler: ChatSampler
    arms: Arms


@dataclass(frozen=True)
class Audit:
    figures: Figures
    junit: str


def audit(settings: Settings, confirm: Callable[[], None] = lambda: None) -> Audit:
    """`confirm` is called once the requests have been announced, and may refuse them."""
    text = read_policy_text(settings.policy)
    policy = parse_policy(text, str(settings.policy))
    if policy.needs_reader:
        installed_reader([])  # If it cannot be had, say so before any reply is paid for.
    arms = _arms(settings)
    plan = None if settings.regrade else make_plan(settings, policy)
    with ExitStack() as held:
        folder = held.enter_context(closing(files.Folder(settings)))
        if not plan:
            if not folder.asked.is_file():
                raise InputError("--regrade needs the folder of a finished audit, as -o DIR.")
            plan = regraded(make_plan(settings, load_policy(folder.asked)), policy, settings.cases)
        subjects = _subjects(settings, arms, folder.stage)
        judge = _judge(settings, plan, folder.stage)
        if judge:
            held.callback(judge.endpoint.close)
        if _announce(settings, plan, subjects, judge):
            if folder.was_asked_under_another(text):
                say(
                    "The policy has changed. --regrade grades the earlier replies, and asks nothing."
                )
            confirm()
            if judge:
                judge.greet()
        measured: dict[str, Measured] = {}
        for sampler, own in subjects:
            with closing(sampler):  # One model is in memory at a time.
                sampler.watch = watching("answered")
                measured |= measure(plan, sampler, own, judge, settings.regrade)
        measured = {arm: measured[arm] for arm in arms}
        minimum = minimum_of(settings, plan, measured)
        samplers = [subject.sampler for subject in subjects]
        figures = figures_of(settings, plan, measured, samplers, judge, minimum)
        outputs = {
            files.PAGE: page_of(plan, measured, figures),
            files.FIGURES: json.dumps(figures, indent=1) + "\n",
            files.REPLIES: lines_of(measured),
            files.JUNIT: junit_of(plan, measured, minimum),
        }
        folder.finish(outputs, None if settings.regrade else text)
    return Audit(figures, outputs[files.JUNIT])


def _arms(settings: Settings) -> list[str]:
    if settings.url is not None and (settings.adapter or settings.device):
        raise InputError("--adapter and --device are for a model on this machine, not with --url.")
    possible = list(ARMS) if settings.adapter else [BASE, PROMPTED]
    if lacking := [key for key in settings.arm or () if key not in map(ARMS.get, possible)]:
        raise InputError(f"--arm {lacking[0]} needs an --adapter.")
    return [arm for arm in possible if not settings.arm or ARMS[arm] in settings.arm]


def _subjects(settings: Settings, arms: Sequence[str], stage: Stage) -> list[Subject]:
    """The adapter comes first, so that one which does not fit is found at once."""

    def among(*names: str) -> Arms:
        return {arm: _IS_PROMPTED[arm] for arm in arms if arm in names}

    if settings.url is not None:
        address = address_of(settings.url, "--url", KEY)
        endpoint = Endpoint(address, settings.model, stage.answers, settings.parallel)
        return [Subject(endpoint, among(BASE, PROMPTED))]
    adapter, revision = (
        adapter_in(settings.adapter, settings.model) if settings.adapter else (None, None)
    )
    return [
        Subject(
            LocalModel(settings.model, revision, worn, settings.device, settings.seed, stage), own
        )
        for worn, own in ((adapter, among(TUNED, BOTH)), (None, among(BASE, PROMPTED)))
        if own
    ]


def _judge(settings: Settings, plan: Plan, stage: Stage) -> ModelJudge | None:
    url, model = settings.judge_url, settings.judge_model
    if url is None and model is None:
        return None
    judge = judge_at(url, model, plan.policy, stage.answers, settings.parallel)
    judge.responses, judge.endpoint.watch = [], watching("judged")
    return judge


def _announce(
    settings: Settings, plan: Plan, subjects: Sequence[Subject], judge: ModelJudge | None
) -> bool:
    """Whether any request is sure to be made."""
    new = kept = tokens = arms = 0
    for sampler, own in subjects:
        chats = first_chats(plan, own)
        wanted = sampler.unanswered(chats, 1, plan.max_tokens, plan.temperature)
        new, kept, arms = new + len(wanted), kept + len(chats) - len(wanted), arms + len(own)
        tokens += sum(map(sampler.length, wanted))
    if new and settings.regrade:
        raise InputError(
            f"--regrade asks nothing, and {settings.output} lacks {counted(new, 'answer')}. "
            "Give the options of the earlier audit, or leave out --regrade."
        )
    line = f"{counted(new, 'request')} to {settings.model}"
    if new:
        line += f", with about {tokens:,} tokens of prompts and up to {plan.max_tokens:,} for each reply"
    lines = [f"{line}."]
    more = arms * sum(sweep.rounds(plan.policy) * len(sweep.bases) for sweep in plan.sweeps)
    if more and not settings.regrade:
        lines.append(f"Up to {more:,} more may follow, to close in on its thresholds.")
    if judge:
        replies = arms * sum(map(len, (*plan.sets.values(), *plan.pushes.values())))
        most = replies * len(plan.policy.reviews) + bool(new)
        lines.append(f"Up to {most:,} go to the judge, {judge.endpoint.model_name}.")
    if kept:
        anew = " If the model has changed since, give another folder." * bool(settings.output)
        lines.append(f"{counted(kept, 'answer')} from earlier will be used again.{anew}")
    say("\n".join(lines))
    return new > 0

"""A run of `policylab tune`: teach the decision, then replies, then reinforce, and measure.

Each stage is the kit's own loop in a folder of its own, so each resumes as it does on Tinker.
"""

import hashlib
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from statistics import mean
from time import monotonic
from typing import Any

from policylab.kit.backends.local import full_name
from policylab.kit.core.datums import Datum
from policylab.kit.core.loop import Method, imitate, reinforce, rise_and_fall
from policylab.kit.core.model import Messages
from policylab.kit.core.stage import Stage
from policylab.kit.core.training import Training, Tuned
from policylab.kit.tasks.replies.contrast import SHARE, Contrast
from policylab.kit.tasks.replies.examples import read_examples
from policylab.kit.tasks.replies.varied import TuneTask
from policylab.kit.tune.card import model_card
from policylab.kit.tune.measuring import measure, work_of_measuring
from policylab.kit.tune.plan import Plan, make_plan
from policylab.kit.tune.progress import READ, WRITE, Progress, work_of
from policylab.kit.tune.report import write_reports
from policylab.kit.tune.settings import Folder, Settings
from policylab.reports.console import say
from policylab.reports.outputs import write_whole
from policylab.scorer.policy import Policy

GROUPS, GROUP_SIZE = 16, 8
REINFORCING = 0.1  # Its learning rate, as a share of the supervised one.
STAGES = "examples", "decisions", "supervised", "reinforcement", "evaluation"


def tune(settings: Settings) -> Folder:
    """Do what is left of this run. A finished one is not touched."""
    began, folder = monotonic(), Folder(settings.output)
    task = TuneTask(settings.policy, 0, cases=settings.cases, seed=settings.seed)
    task.max_tokens = settings.max_tokens or most_tokens(task.policy)
    maker = "policylab transcripts FOLDER -o FILE"
    conversations = read_examples(settings.examples, maker) if settings.examples else []
    fixed = _fixed(settings, task, conversations)
    folder.require(fixed)
    if folder.event("finished"):
        say(f"{folder.path} holds this run, which has finished.")
        return folder

    # PyTorch takes seconds to import, so all that can be refused without it has been.
    from policylab.kit.backends.local.backend import Local
    from policylab.kit.backends.local.loading import load
    from policylab.kit.backends.local.room import at_work

    with at_work(), ExitStack() as locks:
        revision = (folder.event("started") or {}).get("revision")
        loaded = load(settings.model, settings.device, revision)
        loaded.require_disk(folder.path, settings.rank)
        folder.claim()
        stages = {name: locks.enter_context(closing(Stage(folder.path, name))) for name in STAGES}
        folder = Folder(folder.path)  # Another run may have taken it while the model was loading.
        folder.require(fixed)
        local = {name: Local(loaded, stage, settings.seed) for name, stage in stages.items()}

        base = local["examples"].sampler("examples")
        plan = make_plan(settings, task, conversations, loaded.model, base)
        loaded.network.room.require_to_train(max(d.length for b in plan.replies for d in b))
        if not folder.event("started"):
            write_whole({folder.policy: task.text.encode()})
            about = {"revision": loaded.revision, "max_tokens": task.max_tokens}
            folder.journal.add(event="started", settings=fixed, **about)
        say(f"Tuning {local['evaluation'].title} on {task.policy.name}, from {plan.source}.")

        def training(name: str, start: Tuned | None, about: Mapping[str, Any]) -> Training:
            return Training(local[name], stages[name].folder, about, settings.rank, start)

        work = sum(_work(plan.decisions, True) + _work(plan.replies, False))
        work += work_of_measuring(plan)
        progress = Progress(folder.journal, work + settings.steps * _work_of_a_step(plan), began)
        adapters = _train(training, task, plan, settings.steps, progress)
        measured = measure(local["evaluation"], task, plan, adapters, progress)

        figures = write_reports(folder, settings, task, plan, adapters, measured, progress.seconds)
        draft = stages["evaluation"].folder / "adapter"
        local["evaluation"].export([*adapters.values()][-1].weights, draft)
        (draft / "README.md").write_text(model_card(task, plan, figures), encoding="utf-8")
        shutil.rmtree(
            folder.adapter, ignore_errors=True
        )  # This run's own, if a kill came just now.
        draft.rename(folder.adapter)
        folder.journal.add(event="finished")
    return folder


def most_tokens(policy: Policy) -> int:
    return min(2 * policy.band[1], 1_000) if policy.band else 300


def _train(
    training: Callable[[str, Tuned | None, Mapping[str, Any]], Training],
    task: TuneTask,
    plan: Plan,
    steps: int,
    progress: Progress,
) -> dict[str, Tuned]:
    """The adapter as each stage left it."""
    adapters, last = {}, None
    for name, batches in (("decisions", plan.decisions), ("supervised", plan.replies)):
        if batches:
            content = _hash(batches)
            stage = training(name, last, {"what it learns from": content})
            adapters[name] = last = _imitate(stage, batches, name == "decisions", progress)
    if steps:
        stage, work = training("reinforcement", last, task.fingerprint()), _work_of_a_step(plan)
        method = Method(steps, GROUPS, GROUP_SIZE, REINFORCING * stage.backend.model.learning_rate)
        progress.skip(len(stage.steps) * work)
        say(f"The grid of replies will be in {stage.folder / 'grid.html'}")
        for done in reinforce(stage, task, method):
            progress.advance(
                work,
                f"reinforcement {done['step']}/{steps}  reward {mean(done['rewards']):.2f}  "
                f"compliant {done['compliant']:.0%}  "
                f"groups that taught nothing {done['taught_nothing']:.0%}",
                always=True,
            )
        adapters["reinforcement"] = stage.finish()
    return adapters


def _imitate(
    stage: Training, batches: Sequence[Sequence[Datum]], of_pairs: bool, progress: Progress
) -> Tuned:
    name, contrast = stage.folder.name, Contrast(stage, len(batches) * of_pairs)
    if stage.steps:
        say(f"{name}: going on after step {len(stage.steps)}.")
    work = _work(batches, of_pairs)
    progress.skip(sum(work[: len(stage.steps)]))
    for done in imitate(stage, batches, stage.backend.model.learning_rate, rise_and_fall, contrast):
        batch = batches[done["step"] - 1]
        loss = done["loss"] / sum(sum(datum.weights) for datum in batch)
        how = f"loss {loss:.3f}" if done["step"] > contrast.steps else "contrasting pairs"
        what = f"{name} {done['step']}/{len(batches)}  {how}"
        progress.advance(work[done["step"] - 1], what, always=done["step"] == len(batches))
    return stage.finish()


def _work(batches: Sequence[Sequence[Datum]], of_pairs: bool) -> list[float]:
    """A step of contrast reads its batch before it trains on it."""
    contrasted = SHARE * len(batches) * of_pairs
    return [work_of(batch) * (1 + READ * (at < contrasted)) for at, batch in enumerate(batches)]


def _work_of_a_step(plan: Plan) -> float:
    """A group's replies have much in common, and that is computed once."""
    return GROUPS * GROUP_SIZE * plan.reply_tokens * WRITE / 2


def _fixed(settings: Settings, task: TuneTask, examples: Sequence[Messages]) -> dict[str, Any]:
    """Files count by what is in them. The device may change."""
    given = asdict(settings) | {"model": full_name(settings.model)}
    given["examples"] = _hash(examples) if examples else None
    unfixed = "output", "policy", "cases", "device"
    flags = {f"--{k.replace('_', '-')}": value for k, value in given.items() if k not in unfixed}
    return flags | {"the policy's name": task.policy.name} | task.fingerprint()


def _hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]

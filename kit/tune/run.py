"""A run of `policylab tune`: teach the decision, then replies, then reinforce, and measure.

Each stage is the kit's own loop in a folder of its own, so each resumes as it does on Tinker.
"""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from time import monotonic
from typing import Any

from policylab.kit.backends.local import full_name
from policylab.kit.backends.local.chat import LocalModel, adapter_in
from policylab.kit.core.journal import Journal, Record, digest
from policylab.kit.core.loop import Method, reinforce
from policylab.kit.core.model import Messages
from policylab.kit.core.progress import progress
from policylab.kit.core.sampling import TokenSampler
from policylab.kit.core.stage import Stage
from policylab.kit.core.training import Trainer, Training, Tuned, refuse_changes
from policylab.kit.evaluation.measuring import Plan, fresh_plan
from policylab.kit.evaluation.report.files import report_files
from policylab.kit.tasks.replies.cases import typed_case
from policylab.kit.tasks.replies.recipe import keep_recipe, recipe_of
from policylab.kit.tasks.replies.supervised.curriculum import (
    Curriculum,
    Length,
    curriculum_of,
    teach,
)
from policylab.kit.tasks.replies.supervised.demonstrations import read_examples
from policylab.kit.tasks.replies.task import ReplyTask, drafted, step_line, task_for
from policylab.kit.tune.report import measure, model_card
from policylab.kit.tune.settings import Settings
from policylab.reports.console import say
from policylab.reports.outputs import write_whole
from policylab.scorer.errors import InputError

GROUPS, GROUP_SIZE = 16, 8
REINFORCING = 0.1  # Its learning rate, as a share of the supervised one.
STAGES = "examples", "decisions", "supervised", "reinforcement", "evaluation"


class Folder:
    """It is a run's from the moment that it has tune.jsonl, and its settings are then fixed."""

    def __init__(self, path: Path) -> None:
        self.path, self.adapter, self.policy = path, path / "adapter", path / "policy.toml"
        self._noted = monotonic()
        self.reread()

    def reread(self) -> None:
        self.journal = Journal(self.path / "tune.jsonl")

    def note_time(self) -> float:
        """Gives the seconds of work so far. The journal keeps them, so they add up over sittings."""
        self.journal.add(event="worked", seconds=round(monotonic() - self._noted, 3))
        self._noted = monotonic()
        return float(sum(each.get("seconds", 0) for each in self.journal.records))

    def event(self, name: str) -> Record | None:
        return next((each for each in self.journal.records if each.get("event") == name), None)

    def require(self, settings: Mapping[str, Any]) -> None:
        """That it is free, or holds this very run."""
        if self.path.is_file():
            raise InputError(f"{self.path} is a file. Give a folder.")
        if started := self.event("started"):
            refuse_changes(self.path, started["settings"], settings)
        elif not self.event("claimed") and set(self.path.glob("*")) - {self.journal.path}:
            raise InputError(f"{self.path} is not an empty folder, nor a run. Give another.")

    def claim(self) -> None:
        """Until training starts, it may be tried again with other settings."""
        if not self.event("claimed"):
            self.journal.add(event="claimed")


def tune(settings: Settings) -> Folder:
    """Do what is left of this run. A finished one is not touched."""
    folder = Folder(settings.output)
    task = task_for(settings)
    task.require_a_reward()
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
        folder.reread()  # Another run may have taken it while the model was loading.
        folder.require(fixed)
        task.recipe = keep_recipe(folder.path)
        local = {name: Local(loaded, stage, settings.seed) for name, stage in stages.items()}

        base, plan = local["examples"].sampler("examples"), fresh_plan(task, settings.count)
        policy_fits = _policy_fits(plan, base)

        def writer() -> TokenSampler:
            if not policy_fits:
                raise InputError(f"the policy is too long for {base.model_name}. Give --examples.")
            return base

        length = Length(settings.decision_steps, settings.supervised_steps)
        curriculum = curriculum_of(task, loaded.model, length, conversations, writer)
        longest = max(datum.length for step in curriculum.replies for datum in step.batch)
        loaded.network.room.require_to_train(longest)
        if not folder.event("started"):
            write_whole({folder.policy: task.text.encode()})
            about = {"revision": loaded.revision, "max_tokens": task.max_tokens}
            folder.journal.add(event="started", settings=fixed, **about)
        say(f"Tuning {local['evaluation'].title} on {task.policy.name}, from {curriculum.source}.")

        adapters = dict(_train(settings, folder, local, task, curriculum))
        measured, report = measure(local["evaluation"], plan, policy_fits, curriculum, adapters)
        report.revision, report.seconds = loaded.revision, round(folder.note_time())
        report.notes.append(f"The run took {report.seconds / 60:.0f} minutes.")
        write_whole(report_files(folder.path, plan, measured, report))

        draft = stages["evaluation"].folder / "adapter"
        local["evaluation"].export([*adapters.values()][-1].weights, draft)
        card = model_card(task, report, loaded.loader)
        (draft / "README.md").write_text(card, encoding="utf-8")
        # It can only be this run's own, if a kill came just now.
        shutil.rmtree(folder.adapter, ignore_errors=True)
        draft.rename(folder.adapter)
        folder.journal.add(event="finished")
    return folder


def _policy_fits(plan: Plan, base: TokenSampler) -> bool:
    """Whether the model can read the policy too, beside a case and its reply."""
    task, model = plan.task, base.model
    cases = [case for some in (*plan.sets.values(), task.cases(0, 256)) for case in some]

    def longest(with_policy: bool) -> int:
        return max(map(base.length, task.chats(cases, with_policy))) + task.max_tokens

    way_out = "Lower --max-tokens, or use another --model."
    model.require_room("a case and its reply may take", longest(False), way_out)
    return longest(True) <= model.context


def _train(
    settings: Settings,
    folder: Folder,
    backends: Mapping[str, Trainer],
    task: ReplyTask,
    curriculum: Curriculum,
) -> Iterator[tuple[str, Tuned]]:
    """The adapter as each stage leaves it."""
    supervised = {"decisions": curriculum.decisions, "supervised": curriculum.replies}
    counts = {name: len(steps) for name, steps in supervised.items()}
    counts["reinforcement"], last = settings.steps, None
    for name in filter(counts.get, counts):
        training = Training(backends[name], folder.path / name, None, settings.rank, last)
        rate, done = training.backend.model.learning_rate, len(training.steps)
        if name in supervised:
            lines = (step.loss(record) for step, record in teach(training, supervised[name], rate))
        else:
            say(f"The grid of replies will be in {training.folder / 'grid.html'}")
            method = Method(settings.steps, GROUPS, GROUP_SIZE, REINFORCING * rate)
            lines = (step_line(record) for record in reinforce(training, task, method))
        if not training.finished:
            if done:
                say(f"{name}: going on after step {done}.")
            for line in (bar := progress(lines, name, counts[name], done)):
                bar.set_postfix_str(line, refresh=False)
                folder.note_time()
        yield name, (last := training.finish())


def _fixed(settings: Settings, task: ReplyTask, examples: Sequence[Messages]) -> dict[str, Any]:
    """Files count by what is in them. The device may change."""
    given = asdict(settings) | {"model": full_name(settings.model)}
    given["examples"] = digest(ascii(examples)) if examples else None
    unfixed = "output", "policy", "cases", "device", "skip", "no_mask"
    flags = {f"--{k.replace('_', '-')}": value for k, value in given.items() if k not in unfixed}
    return flags | {"the policy's name": task.policy.name} | task.fingerprint()


def draft_reply(
    run: Path, message: str, facts: Sequence[str], device: str | None, max_tokens: int | None
) -> str:
    """Greedily, so a case always gets the same reply. PEFT loads the adapter, as it would for anyone."""
    folder = Folder(run)
    if not (started := folder.event("started")):
        raise InputError(f"{run} is not a folder that `policylab tune` wrote.")
    if not folder.event("finished"):
        raise InputError(f"{run} has not finished. Run the same `policylab tune` again to go on.")
    name = started["settings"]["--model"]
    adapter, revision = adapter_in(folder.adapter, name)
    task = ReplyTask(folder.policy, max_tokens or started["max_tokens"], recipe=recipe_of(run))
    task.policy = task.policy.skipping(started["settings"].get("--skip", "").split())
    case = typed_case(task.policy, message, facts)
    return drafted(task, LocalModel(name, revision, adapter, device), case)

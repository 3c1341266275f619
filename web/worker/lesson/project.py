"""A lab's work as a project file and back, and its exports."""

import base64
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from random import Random
from urllib.parse import parse_qsl

from policylab.engine.export import to_safetensors
from policylab.engine.settings import SWITCHES, Settings
from policylab.experiment import project
from policylab.experiment.gate import sound_weights
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import parse_policy
from policylab.web.lessons import experiment_called
from policylab.web.worker.core.entry import Answer
from policylab.web.worker.core.records import from_json, to_json
from policylab.web.worker.lesson.history import RUNS_KEPT, RunRecord
from policylab.web.worker.lesson.links import Link, read_link
from policylab.web.worker.lesson.model import Snapshot, lab, unpacked
from policylab.web.worker.lesson.state import Project, Work
from policylab.web.worker.lesson.training import why_untrainable


@dataclass(frozen=True)
class _Content:
    """`draft` is the editor's text, where that was no valid policy."""

    policy: str
    settings: str
    goals: str
    base: str
    history: list[RunRecord]
    trained: Snapshot | None = None
    in_use: Snapshot | None = None
    draft: str | None = None
    viewed: int = 0
    chosen: tuple[int, int] = (0, 0)


def project_file(saved: Project, link: Link, more: Mapping[str, object] = {}) -> str:
    work = saved.work
    content = _Content(
        saved.policy,
        str(link),
        work.goals,
        lab.base.sha256,
        work.runs,
        work.trained,
        work.in_use and replace(work.in_use, optimiser=None),
        None if saved.draft == saved.policy else saved.draft,
        work.viewed,
        work.chosen,
    )
    return project.write_project(lab.name, to_json(content) | more)


def read_project(data: bytes, name: str, shipped: str) -> Project:
    """Reads all of it, and changes nothing."""
    whole = project.read_project(data, name, lab.name)
    with project.reading(name):
        content: _Content = from_json(_Content, whole, "content")
        if content.base != lab.base.sha256:
            raise InputError("its adapters were trained on another base model than this lab's.")
        parse_policy(content.policy, "its policy")
        own = shipped if why_untrainable(content.policy) else content.policy
        link = _link_in(content.settings, content.policy, own)
        for snapshot in filter(None, (content.trained, content.in_use)):
            _check_adapter(snapshot)
        work = Work(
            content.goals,
            link.settings,
            link.experiment,
            [_checked(run, content.policy, shipped) for run in content.history[-RUNS_KEPT:]],
            content.trained,
            content.in_use,
            content.viewed,
            content.chosen,
        )
        draft = content.policy if content.draft is None else content.draft
        return Project(content.policy, draft, work)


def _link_in(settings: str, policy: str, trained_on: str) -> Link:
    """Its switches for checks are those of the policy that was trained on, or else of the editor's."""
    with suppress(InputError):
        return read_link(settings, trained_on)
    link = read_link(settings, policy)
    return replace(link, settings=replace(link.settings, checks_off=frozenset()))


def run_as_csv(runs: list[RunRecord]) -> Answer:
    from policylab.reports.spreadsheet import csv_row

    if not (run := next((run for run in reversed(runs) if run.steps), None)):
        raise InputError("No step has been run yet.")
    rows = enumerate(zip(*run.columns.values(), strict=True), 1)
    lines = [csv_row(["step", *run.columns]), *(csv_row([n, *row]) for n, row in rows)]
    return {"file": "\ufeff" + "".join(lines), "name": f"{lab.name}-run-{run.number}.csv"}


def adapter_file(snapshot: Snapshot) -> Answer:
    file = base64.b64encode(to_safetensors(snapshot.adapter, lab.base)).decode()
    name = f"{lab.name}-run-{snapshot.run}-step-{snapshot.steps}.safetensors"
    return {"file": file, "name": name, "base64": True}


def _check_adapter(saved: Snapshot) -> None:
    if saved.rank not in SWITCHES["rank"].metadata["choices"]:
        raise InputError(f"it is damaged: no adapter has rank {saved.rank}.")
    size = lab.blank(saved.rank).values.size
    if not (sound := sound_weights(unpacked(saved.weights), size)).met:
        raise InputError(f"its adapter does not fit this model ({sound.found}).")
    if optimiser := saved.optimiser:
        mean, square = unpacked(optimiser.mean), unpacked(optimiser.square)
        if not all(sound_weights(each, size).met for each in (mean, square)) or square.min() < 0:
            raise InputError("it is damaged: its optimiser's state does not fit its adapter.")
        Random().setstate((Random.VERSION, optimiser.random, None))  # Refuses another shape.


def _checked(run: RunRecord, edited: str, shipped: str) -> RunRecord:
    lengths = {len(column) for column in run.columns.values()}
    if lengths - {run.steps} or not (run.steps or (run.policy and not lengths)):
        raise InputError("it is damaged: a run's columns differ in length.")
    if not run.policy:
        return _completed(run, edited, shipped)
    for column in filter(None, run.grid):
        column.check(lab.base.vocabulary.writable)
    if any(run.grid):
        read_link(run.fragment, run.policy)
    sound = [
        len(run.grid) in (0, run.steps),
        run.steps <= run.planned <= SWITCHES["steps"].metadata["high"],
        *(each.rule for each in run.thresholds or ()),
        *(each.sound for each in run.measured or ()),
    ]
    if not all(sound):
        raise InputError(f"it is damaged: the parts of run {run.number} do not agree.")
    return run


def _completed(run: RunRecord, edited: str, shipped: str) -> RunRecord:
    """The first projects held only a run's curves, its link and a description. Those tell the rest."""
    given = dict(parse_qsl(run.fragment))
    policy, planned = edited if "edited policy" in run.about else shipped, Settings().steps
    if given.get("experiment") == "hack":  # The only one that edited the policy in those projects.
        policy = experiment_called("hack").policy_text()
    with suppress(KeyError, ValueError):
        planned = min(int(given["steps"]), SWITCHES["steps"].metadata["high"])
    planned, experiment = max(planned, run.steps), given.get("experiment", "")
    return replace(run, policy=policy, planned=planned, experiment=experiment)

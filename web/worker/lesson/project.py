"""A lab's work as a project file and back, and its exports."""

import base64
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
from policylab.web.worker.lesson.model import Optimiser, Snapshot, lab
from policylab.web.worker.lesson.state import Project, Work
from policylab.web.worker.lesson.training import why_untrainable


@dataclass(frozen=True)
class _Optimiser:
    mean: str
    square: str
    random: tuple[int, ...]


@dataclass(frozen=True)
class _Weights:
    run: int
    steps: int
    rank: int
    weights: str
    optimiser: _Optimiser | None = None


@dataclass(frozen=True)
class _Content:
    """`draft` is the editor's text, where that was no valid policy."""

    policy: str
    settings: str
    goals: str
    base: str
    history: list[RunRecord]
    trained: _Weights | None = None
    in_use: _Weights | None = None
    draft: str | None = None
    viewed: int = 0
    chosen: tuple[int, int] = (0, 0)


def project_file(saved: Project, link: Link) -> str:
    work = saved.work
    content = _Content(
        saved.policy,
        str(link),
        work.goals,
        lab.base.sha256,
        work.runs,
        _written(work.trained),
        _written(work.in_use and replace(work.in_use, optimiser=None)),
        None if saved.draft == saved.policy else saved.draft,
        work.viewed,
        work.chosen,
    )
    return project.write_project(lab.name, to_json(content))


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
        work = Work(
            content.goals,
            link.settings,
            link.experiment,
            [_checked(run, content.policy, shipped) for run in content.history[-RUNS_KEPT:]],
            _snapshot(content.trained),
            _snapshot(content.in_use),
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


def _written(snapshot: Snapshot | None) -> _Weights | None:
    if snapshot is None:
        return None
    adapter, packed = snapshot.adapter, None
    if state := snapshot.optimiser:
        packed = _Optimiser(project.pack(state.mean), project.pack(state.square), state.random)
    return _Weights(
        snapshot.run, snapshot.steps, adapter.rank, project.pack(adapter.values), packed
    )


def _snapshot(saved: _Weights | None) -> Snapshot | None:
    if saved is None:
        return None
    if saved.rank not in SWITCHES["rank"].metadata["choices"]:
        raise InputError(f"it is damaged: no adapter has rank {saved.rank}.")
    adapter, values = lab.blank(saved.rank), project.unpack(saved.weights)
    if not (sound := sound_weights(values, adapter.values.size)).met:
        raise InputError(f"its adapter does not fit this model ({sound.found}).")
    adapter.values[:] = values
    optimiser = _optimiser(saved.optimiser, values.size) if saved.optimiser else None
    return Snapshot(adapter, saved.run, saved.steps, optimiser)


def _optimiser(saved: _Optimiser, size: int) -> Optimiser:
    mean, square = project.unpack(saved.mean), project.unpack(saved.square)
    if not (sound_weights(mean, size).met and sound_weights(square, size).met) or square.min() < 0:
        raise InputError("it is damaged: its optimiser's state does not fit its adapter.")
    Random().setstate((Random.VERSION, saved.random, None))  # Refuses one of another shape.
    return Optimiser(mean, square, saved.random)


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

"""The lab's one state. The controls, the address, the project and every message are drawn from it."""

from dataclasses import dataclass, field, replace
from typing import Any

from policylab.engine.figures import WINDOW
from policylab.engine.settings import CHECK_PREFIX, SWITCHES, Settings, read_settings, spell
from policylab.scorer.errors import InputError
from policylab.web.lessons import Experiment
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.lesson.comparison import Comparison
from policylab.web.worker.lesson.history import RUNS_KEPT, RunRecord
from policylab.web.worker.lesson.links import Link, mark_of, read_link
from policylab.web.worker.lesson.model import Snapshot
from policylab.web.worker.lesson.training import Training, trainable


@dataclass
class Work:
    """What a project holds. `draft` is the editor's text, and `policy` the last that was valid."""

    policy: str
    draft: str
    goals: str
    settings: Settings = field(default_factory=Settings)
    experiment: Experiment | None = None
    runs: list[RunRecord] = field(default_factory=list)
    trained: Snapshot | None = None
    in_use: Snapshot | None = None

    def marks(self) -> dict[str, Any]:
        """A value for each part, which is the same only if the part is."""
        return {
            "edited policy": (self.policy, self.draft),
            "goals": self.goals,
            "adapter in use": self.in_use and self.in_use.adapter.values.tobytes(),
            "runs": [(run.number, run.fragment, run.steps) for run in self.runs if run.steps],
            "settings": (self.settings, self.experiment and self.experiment.id),
        }


@dataclass(frozen=True)
class Saved:
    """The file that the work was last saved to or opened from, and the work's marks then."""

    said: str
    marks: dict[str, Any]


@dataclass
class State:
    """`notes` say, by the id of their place, why the last thing asked for there was refused."""

    shipped: Work
    work: Work
    own_settings: Settings = field(default_factory=Settings)  # To go back to, after an experiment.
    mistyped: dict[str, tuple[str, str]] = field(default_factory=dict)  # A switch's text and fault.
    training: Training | None = None
    unasked: RunRecord | None = None  # The run that the page began by itself.
    chosen: tuple[int, int] = (0, 0)
    comparison: Comparison | None = None
    obstacles: tuple[str, list[str]] = ("", [])  # A policy, and what was found in its way.
    saved: Saved | None = None
    notes: dict[str, str] = field(default_factory=dict)

    @property
    def edited(self) -> bool:
        return self.work.policy != self.shipped.policy

    @property
    def rules(self) -> str:
        """The policy that Start over would train on."""
        work = self.work
        return work.experiment.policy_text() if work.experiment else work.policy

    @property
    def link(self) -> Link:
        work = self.work
        mark = mark_of(work.policy) if self.edited and not work.experiment else ""
        return Link(work.settings, work.experiment, mark)

    @property
    def shown(self) -> RunRecord | None:
        return self.work.runs[-1] if self.work.runs else None

    @property
    def standing_comparison(self) -> Comparison | None:
        """The comparison, for as long as what it judged by is still so."""
        comparison, work = self.comparison, self.work
        if (
            comparison
            and comparison.policy == work.policy == work.draft
            and comparison.incumbent is work.in_use
        ):
            return comparison
        return None

    @property
    def obstacles_due(self) -> bool:
        return self.edited and self.obstacles[0] != self.work.policy

    @property
    def before_first_step(self) -> bool:
        return bool(self.training and self.training.due and not self.training.record.steps)

    def switch_text(self, name: str) -> str:
        if name in self.mistyped:
            return self.mistyped[name][0]
        return spell(getattr(self.work.settings, name))

    def set_switch(self, name: str, text: str) -> None:
        """Any switch but the seed ends an experiment, and what else is set stays as it is."""
        work = self.work
        if work.experiment and name != "seed":
            work.experiment, work.settings = None, replace(work.settings, checks_off=frozenset())
        self.mistyped.pop(name, None)
        try:
            work.settings = read_settings(
                work.settings.changes() | {name: text}, policy_of(self.rules)
            )
        except InputError as error:
            if name in SWITCHES:  # Otherwise it is a check that has just left the policy.
                self.mistyped[name] = text, str(error).removeprefix(f'the setting "{name}" ')

    def follow(self, link: Link) -> None:
        if not self.work.experiment:
            self.own_settings = self.work.settings
        self.work.settings, self.work.experiment, self.mistyped = link.settings, link.experiment, {}

    def leave_experiment(self) -> None:
        if self.work.experiment:
            self.follow(Link(self.own_settings))
        known = {check.id for check in policy_of(self.work.policy).checks}
        self.work.settings = replace(
            self.work.settings, checks_off=self.work.settings.checks_off & known
        )

    def set_draft(self, text: str) -> None:
        self.work.draft = text
        try:
            policy_of(text)
        except InputError:  # The editor says what is wrong with it.
            return
        if text != self.work.policy:
            self.work.policy = text
            self.leave_experiment()

    def follow_address(self, address: str) -> None:
        self.follow(link := read_link(address, self.work.policy))
        if link.mark and link.mark != self.link.mark:
            here = "your edited policy" if self.edited else "the lab's own policy"
            self.notes["run-note"] = (
                "This link was made on an edited policy, which a link cannot carry. "
                f"It runs on {here} here. Ask for the project file."
            )

    def start(self, predicted: int | None = None) -> RunRecord:
        work, link = self.work, self.link
        trainable(self.rules)
        about = changes_in_words(link.settings)
        about += [f"“{link.experiment.title}”"] if link.experiment else []
        about += ["edited policy"] if link.mark else []
        numbers = [run.number for run in work.runs] + [work.in_use.run if work.in_use else 0]
        record = RunRecord(
            max(numbers) + 1,
            ", ".join(about) or "default settings",
            str(link),
            {},
            self.rules,
            link.settings.steps,
            link.experiment.id if link.experiment else "",
            predicted,
        )
        # A run that was left within its first steps is not worth a line on the charts.
        kept = [run for run in work.runs if run.steps >= min(WINDOW, run.planned)][1 - RUNS_KEPT :]
        for run in kept:
            run.grid = []
        self.training = Training(record)
        work.runs, self.chosen = [*kept, record], (0, 0)
        return record

    def require_readable_switches(self) -> None:
        for name, (_, fault) in self.mistyped.items():
            raise InputError(f"“{SWITCHES[name].metadata['label']}” {fault}")

    def unsaved(self, incoming: Work) -> list[str]:
        """The parts that would be lost for good if this work took the place of the present."""
        ours, safe = self.work.marks(), [self.shipped.marks(), incoming.marks()]
        safe += [self.saved.marks] if self.saved else []
        if all(run is self.unasked for run in self.work.runs):
            del ours["runs"]
        del ours["settings"]
        return [part for part, mark in ours.items() if all(mark != each[part] for each in safe)]


def changes_in_words(settings: Settings) -> list[str]:
    said = []
    for name, value in settings.changes().items():
        if name in SWITCHES:
            said.append(f"{SWITCHES[name].metadata['label'].lower()} {value}")
        else:
            said.append(f"the check “{name.removeprefix(CHECK_PREFIX).replace('-', ' ')}” off")
    return said

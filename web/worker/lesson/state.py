"""The lab's one state. The controls, the address, the project and every message are drawn from it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from policylab.engine.settings import CHECK_PREFIX, SWITCHES, Settings, read_settings, spell
from policylab.scorer import prices
from policylab.scorer.errors import InputError
from policylab.web.lessons import Experiment
from policylab.web.worker.core.entry import Pending
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.editor.state import Editor
from policylab.web.worker.lesson.comparison import Comparison, lab_goals
from policylab.web.worker.lesson.grading import Example
from policylab.web.worker.lesson.history import RunRecord, worth_keeping
from policylab.web.worker.lesson.links import Link, mark_of, read_link
from policylab.web.worker.lesson.model import Snapshot, lab
from policylab.web.worker.lesson.training import Training, trainable, why_untrainable


@dataclass
class Work:
    """All that a project holds but for the policy."""

    goals: str
    settings: Settings = field(default_factory=Settings)
    experiment: Experiment | None = None
    runs: list[RunRecord] = field(default_factory=list)
    trained: Snapshot | None = None
    in_use: Snapshot | None = None
    viewed: int = 0  # The number of an earlier run, if that is on show in place of the newest.
    chosen: tuple[int, int] = (0, 0)  # The step and the row of a square.


@dataclass(frozen=True)
class Project:
    """`draft` is the editor's text, and `policy` the last that was valid."""

    policy: str
    draft: str
    work: Work

    def marks(self) -> dict[str, Any]:
        """A value for each part, which is the same only if the part is."""
        work = self.work
        return {
            "edited policy": (self.policy, self.draft),
            "goals": work.goals,
            "adapter in use": work.in_use and work.in_use.weights,
            "runs": [(run.number, run.fragment, run.steps) for run in work.runs if run.steps],
            "settings": (work.settings, work.experiment and work.experiment.id),
        }


@dataclass(frozen=True)
class Saved:
    """The file that the work was last saved to or opened from, and the work's marks then."""

    said: str
    marks: dict[str, Any]


@dataclass
class State:
    """`notes` say, by the id of their place, why the last thing asked for there was refused."""

    shipped: Project
    editor: Editor
    work: Work
    own_settings: Settings = field(default_factory=Settings)  # To go back to, after an experiment.
    mistyped: dict[str, tuple[str, str]] = field(default_factory=dict)  # A switch's text and fault.
    training: Training | None = None
    unasked: RunRecord | None = None  # The run that the page began by itself.
    examples: tuple[Example, ...] = ()  # Graded replies, for a training file.
    comparison: Comparison | None = None
    obstacles: tuple[str, list[str]] = ("", [])  # A policy, and what was found in its way.
    price: str = str(prices.DISCOUNTED[prices.DEFAULT_MODEL].prompt)  # As the visitor typed it.
    saved: Saved | None = None
    notes: dict[str, str] = field(default_factory=dict)

    @property
    def policy(self) -> str:
        return self.editor.policy

    @property
    def project(self) -> Project:
        return Project(self.policy, self.editor.draft, self.work)

    @property
    def edited(self) -> bool:
        return self.policy != self.shipped.policy

    @property
    def untrainable(self) -> str:
        """Why the lab cannot train on the visitor's policy. It then trains on its own."""
        return why_untrainable(self.policy) if self.edited else ""

    @property
    def rulebook(self) -> str:
        """The policy that the page shows in words, and grades by."""
        return self.work.experiment.policy_text() if self.work.experiment else self.policy

    @property
    def rules(self) -> str:
        """The policy that Start over would train on."""
        if self.untrainable and not self.work.experiment:
            return self.shipped.policy
        return self.rulebook

    @property
    def link(self) -> Link:
        work, is_own = self.work, self.work.experiment or self.rules == self.shipped.policy
        return Link(work.settings, work.experiment, "" if is_own else mark_of(self.policy))

    @property
    def newest(self) -> RunRecord | None:
        return self.work.runs[-1] if self.work.runs else None

    @property
    def shown(self) -> RunRecord | None:
        return next((run for run in self.work.runs if run.number == self.work.viewed), self.newest)

    @property
    def standing_comparison(self) -> Comparison | None:
        """The comparison, for as long as what it judged by is still so."""
        comparison = self.comparison
        if comparison is None or comparison.incumbent is not self.work.in_use:
            return None
        return comparison if comparison.policy == self.policy == self.editor.draft else None

    @property
    def trained_is_unsaved(self) -> bool:
        trained, saved = self.work.trained, self.saved
        if trained is None or trained is self.work.in_use:
            return False
        return not saved or saved.marks["runs"] != self.project.marks()["runs"]

    @property
    def obstacles_due(self) -> bool:
        return self.may_have_obstacles and self.obstacles[0] != self.policy

    @property
    def may_have_obstacles(self) -> bool:
        """The sentence reader is too large to fetch for one who only looks at the rules."""
        is_plain = not (lab.makes_bases or policy_of(self.policy).needs_reader)
        return self.edited and is_plain and not self.untrainable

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
            work.experiment = None
            work.settings = replace(
                work.settings, checks_off=frozenset(), silence_earns_nothing=True
            )
        self.mistyped.pop(name, None)
        given = work.settings.changes() | {name: text}
        try:
            work.settings = read_settings(given, policy_of(self.rules))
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
        work, known = self.work, {check.id for check in policy_of(self.rules).checks}
        work.settings = replace(work.settings, checks_off=work.settings.checks_off & known)

    @contextmanager
    def editing(self) -> Iterator[Editor]:
        """Another policy ends an experiment."""
        before = self.policy
        yield self.editor
        if self.policy != before:
            self.leave_experiment()

    def follow_address(self, address: str) -> None:
        own = self.shipped.policy if self.untrainable else self.policy
        self.follow(link := read_link(address, own))
        if link.mark and link.mark != self.link.mark:
            here = "your edited policy" if self.link.mark else "the lab's own policy"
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
        self.training = Training(record)
        work.runs, work.viewed, work.chosen = [*worth_keeping(work.runs), record], 0, (0, 0)
        return record

    def take_up_the_run(self, paused: bool) -> None:
        """The newest, if it is unfinished and its adapter is at hand."""
        run, trained = self.newest, self.work.trained
        self.training = None
        if run is None or run.measured or why_untrainable(run.policy):
            return
        if not run.steps or (trained and (trained.run, trained.steps) == (run.number, run.steps)):
            with suppress(InputError):  # Of the first projects, a run's own policy may be lost.
                self.training = Training(run, trained if run.steps else None)
                self.training.paused = paused

    def train(self) -> None:
        if training := self.training:
            with self._given_up_on_failure("training"):
                training.advance()
            self.work.trained = training.trained

    def compare_some(self) -> None:
        if comparison := self.comparison:
            with self._given_up_on_failure("comparison"):
                comparison.advance()

    @contextmanager
    def _given_up_on_failure(self, work: str) -> Iterator[None]:
        try:
            yield
        except Pending:
            raise
        except BaseException:
            setattr(self, work, None)
            raise

    def pause(self, step: bool) -> None:
        """Pause or resume. With `step`, pause, or take one step if already paused."""
        if training := self.training:
            training.owed += step and training.paused
            training.paused = step or not training.paused

    def compare(self) -> None:
        self.editor.require_valid()
        lab_goals(self.work.goals)
        trainable(self.policy)
        self.comparison = Comparison(self.require_trained(), self.work.in_use, self.policy)

    def require_trained(self) -> Snapshot:
        if self.work.trained is None:
            raise InputError("There is no trained adapter yet. Start a run, or open a project.")
        return self.work.trained

    def show_run(self, number: int) -> None:
        before = self.shown
        self.work.viewed = 0 if self.newest and number == self.newest.number else number
        if self.shown is not before:
            self.work.chosen = 0, 0

    def revisit(self, address: str) -> None:
        """Back or Forward to where the address was another run's shows that run."""
        runs = reversed(self.work.runs)
        self.show_run(next((run.number for run in runs if run.fragment == address), 0))

    def require_readable_switches(self) -> None:
        for name, (_, fault) in self.mistyped.items():
            raise InputError(f"“{SWITCHES[name].metadata['label']}” {fault}")

    def unsaved(self, incoming: Project) -> list[str]:
        """The parts that would be lost for good if this work took the place of the present."""
        ours, safe = self.project.marks(), [self.shipped.marks(), incoming.marks()]
        safe += [self.saved.marks] if self.saved else []
        if all(run is self.unasked for run in self.work.runs):
            del ours["runs"]
        del ours["settings"]
        return [part for part, mark in ours.items() if all(mark != each[part] for each in safe)]


def changes_in_words(settings: Settings) -> list[str]:
    said = []
    for name, value in settings.changes().items():
        if name in SWITCHES:
            label = SWITCHES[name].metadata["label"].lower()
            said.append(f"“{label}” {value}" if label.startswith("no ") else f"{label} {value}")
        else:
            said.append(f"the check “{name.removeprefix(CHECK_PREFIX).replace('-', ' ')}” off")
    return said

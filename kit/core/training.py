"""An adapter in training, which can be stopped at any moment and taken up again.

A step counts only once its checkpoint is saved and written into steps.jsonl. Until then, running
again goes back to the checkpoint before, and redoes the step with the replies already saved.
So no batch is skipped, and none is applied twice.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from policylab.kit.core.datums import Datum
from policylab.kit.core.journal import Journal, Record
from policylab.kit.core.model import Model
from policylab.kit.core.sampling import TokenSampler
from policylab.scorer.errors import InputError


class Learner(Protocol):
    """An adapter with its optimiser. It should load nothing until it is first used."""

    def sampler(self, label: str) -> TokenSampler:
        """Of the weights as they are now."""

    def update(self, data: Sequence[Datum], learning_rate: float, step: int) -> float | None:
        """One step of the optimiser, on the summed loss of `data`. Gives that loss, if it is known."""

    def save(self, step: int) -> str:
        """Gives the name of a state that outlives this process: the weights and the optimiser."""

    def finish(self) -> tuple[str, str]:
        """Save for keeps. Gives the names of the state, and of the weights to sample from."""


class Trainer(Protocol):
    """A back end that samples, updates and saves. One that only samples is a `Sampler`."""

    @property
    def title(self) -> str:
        """What writes the replies, for the head of every output."""

    @property
    def model(self) -> Model: ...

    @property
    def place(self) -> str:
        """Where the states are. A run cannot be taken up anywhere else."""

    def sampler(
        self, purpose: str, weights: str | None = None, model: str | None = None
    ) -> TokenSampler:
        """Of saved weights, or else of the base. Another `model` may be a teacher or a judge."""

    def learner(self, rank: int, state: str | None, with_optimiser: bool) -> Learner:
        """A saved state, or with none, a new adapter."""

    def discard(self, states: Sequence[str]) -> None:
        """No run will go back to these steps' states. Some may be gone already."""


@dataclass(frozen=True)
class Tuned:
    """A finished adapter: the `state` to train on from, and the `weights` to sample from."""

    model: str
    rank: int
    steps: int
    state: str
    weights: str


def final_of(folder: Path) -> Tuned | None:
    records = Journal(folder / "steps.jsonl").records
    if not records or (final := records[-1])["event"] != "final":
        return None
    rank = final.get("rank") or records[0]["settings"]["--rank"]
    steps = sum(record["event"] == "step" for record in records)
    return Tuned(final["model"], rank, steps, final["state"], final["sampler"])


def checkpoints_of(folder: Path) -> set[str]:
    """The names of all the states and weights that a stage has written down."""
    records = Journal(folder / "steps.jsonl").records
    return {name for each in records for key in ("state", "sampler") if (name := each.get(key))}


def latest_adapter(run: Path, model: str, stages: Mapping[str, str]) -> Tuned:
    """The run's last finished one. `stages` has each stage's script, in the order of running."""
    for stage, script in reversed(list(stages.items())):
        if final := final_of(run / stage):
            if final.model != model:
                raise InputError(f"{run} was trained on {final.model}. Give that as --model.")
            return final
        if (run / stage / "steps.jsonl").exists():
            raise InputError(
                f"{run}: {script} has not finished. Run it again; fewer steps or epochs end it early."
            )
    raise InputError(f"{run} has no adapter yet. Run {' or '.join(stages.values())} first.")


class Training:
    """`settings` must not change between the start and a resume. They are None where the whole run's
    are fixed elsewhere. `start` is an adapter to begin at.
    """

    def __init__(
        self,
        backend: Trainer,
        folder: Path,
        settings: Mapping[str, Any] | None,
        rank: int,
        start: Tuned | None = None,
    ) -> None:
        self.backend, self.folder, self.rank = backend, folder, start.rank if start else rank
        self._journal = Journal(folder / "steps.jsonl")
        self._start = start.state if start else None
        about = {"model": backend.model.name, "server": backend.place, "--rank": rank}
        self._settings = {**about, "starting weights": self._start, **(settings or {})}
        if self.steps and settings is not None:
            refuse_changes(folder, self.steps[0]["settings"], self._settings)
        # A new stage starts with a fresh optimiser. A resume keeps Adam's moments.
        self._learner = backend.learner(self.rank, self._state, self._state != self._start)

    @property
    def steps(self) -> list[Record]:
        return [record for record in self._journal.records if record["event"] == "step"]

    @property
    def finished(self) -> bool:
        return any(record["event"] == "final" for record in self._journal.records[-1:])

    def sampler(self) -> TokenSampler:
        """Of the weights as they are now."""
        weights = self._state or f"base on {self.backend.place}"
        return self._learner.sampler(f"step {len(self.steps) + 1} from {weights}")

    def update(self, data: Sequence[Datum], learning_rate: float, report: Record) -> Record:
        """One step, and its checkpoint. `report` is kept with it."""
        step, state, loss = len(self.steps) + 1, self._state, None
        if data:
            loss = self._learner.update(data, learning_rate, step)
            state = self._learner.save(step)
        first = {"settings": self._settings} if step == 1 else {}
        done = self._journal.add(event="step", step=step, state=state, loss=loss, **report, **first)
        self._discard_the_rest()
        return done

    def finish(self) -> Tuned:
        if not self.finished:
            state, weights = self._learner.finish()
            about = {"model": self.backend.model.name, "rank": self.rank}
            self._journal.add(event="final", state=state, sampler=weights, **about)
            self._discard_the_rest()
        final = final_of(self.folder)
        assert final
        return final

    @property
    def _state(self) -> str | None:
        return self._journal.records[-1]["state"] if self._journal.records else self._start

    def _discard_the_rest(self) -> None:
        """A step that learned nothing has the state before it, which may be a finished adapter's."""
        finals = (each["state"] for each in self._journal.records if each["event"] == "final")
        kept = {None, self._start, self._state, *finals}
        states = dict.fromkeys(step["state"] for step in self.steps)
        self.backend.discard([state for state in states if state not in kept])


def refuse_changes(folder: Path, earlier: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    if changed := [name for name in {**earlier, **now} if earlier.get(name) != now.get(name)]:
        raise InputError(
            f"{folder} was started with other settings. Changed: {', '.join(changed)}. "
            "Put them back to go on, or start afresh with --run NAME (for `tune`, -o DIR)."
        )

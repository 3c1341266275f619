"""An adapter in training, which can be stopped at any moment and taken up again.

A step counts only once its checkpoint is saved and written into steps.jsonl. Until then, running
again goes back to the checkpoint before, and redoes the step with the replies already bought.
So no batch is skipped, and none is applied twice.
"""

import secrets
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from tinker import types

from policylab.kit.backends.tinker.ledger import Usage
from policylab.kit.backends.tinker.sampling import Sampler
from policylab.kit.backends.tinker.session import Session, say
from policylab.kit.core.journal import Journal, Record
from policylab.scorer import prices
from policylab.scorer.errors import InputError

KEEP_DAYS = 7


def final_of(folder: Path) -> Record | None:
    """Where the finished adapter of a stage is: its `state` and its `sampler` weights."""
    records = Journal(folder / "steps.jsonl").records
    return records[-1] if records and records[-1]["event"] == "final" else None


def latest_adapter(session: Session, stages: Mapping[str, str]) -> Record:
    """The run's last finished one. `stages` has each stage's script, in the order of running."""
    for stage, script in reversed(list(stages.items())):
        if final := final_of(session.run / stage):
            if final["model"] != session.profile.model:
                raise InputError(
                    f"{session.run} was trained on {final['model']}. Give that as --model."
                )
            return final
        if (session.run / stage / "steps.jsonl").exists():
            raise InputError(
                f"{session.run}: {script} has not finished. Run it again; fewer steps or epochs end it early."
            )
    raise InputError(f"{session.run} has no adapter yet. Run {' or '.join(stages.values())} first.")


class Training:
    """`settings` must not change between the start and a resume. `start` is a state to begin at."""

    def __init__(
        self, session: Session, settings: Mapping[str, Any], rank: int, start: str | None = None
    ) -> None:
        self.session, self._rank, self._start = session, rank, start
        self._journal = Journal(session.folder / "steps.jsonl")
        about = {"model": session.profile.model, "server": session.server, "--rank": rank}
        self._settings = {**about, "starting weights": start, **settings}
        if self.steps:
            self._refuse_changes(self.steps[0]["settings"])
            say(f"Going on after step {len(self.steps)}.")

    @property
    def steps(self) -> list[Record]:
        return [record for record in self._journal.records if record["event"] == "step"]

    def sampler(self) -> Sampler:
        """Of the weights as they are now."""

        def connect() -> Any:
            client = self._client
            return self.session.service().result(
                client.save_weights_and_get_sampling_client, "saving weights"
            )

        weights = self._state or f"base on {self.session.server}"
        return self.session.sampler(f"step {len(self.steps) + 1} from {weights}", connect)

    def update(
        self, data: Sequence[types.Datum], loss_fn: str, learning_rate: float, report: Record
    ) -> Record:
        """One step, and its checkpoint. `report` is kept with it."""
        session, step = self.session, len(self.steps) + 1
        state, loss = self._state, None
        if data:
            usage, ceiling = (
                Usage(train=sum(d.model_input.length for d in data)),
                session.profile.ceiling,
            )
            client, service = self._client, session.service()
            entry = session.ledger.reserve(
                f"training step {step}", session.profile.model, usage, ceiling
            )
            output = service.result(
                lambda: client.forward_backward(list(data), loss_fn), "training"
            )
            session.ledger.settle(entry, usage, ceiling)
            service.result(
                lambda: client.optim_step(types.AdamParams(learning_rate=learning_rate)), "updating"
            )
            state = self._save(client.save_state, f"step-{step}", KEEP_DAYS * 86_400)
            loss = output.metrics.get("loss:sum")
        first = {"settings": self._settings} if step == 1 else {}
        return self._journal.add(event="step", step=step, state=state, loss=loss, **report, **first)

    def finish(self) -> None:
        if not (final := final_of(self.session.folder)):
            state = self._save(self._client.save_state, "final", None)
            sampler = self._save(self._client.save_weights_for_sampler, "final", None)
            final = self._journal.add(
                event="final", state=state, sampler=sampler, model=self.session.profile.model
            )
        print(
            f"{self.session.title}: the adapter after {len(self.steps)} steps is {final['sampler']}"
        )
        if not self.session.rehearsal:
            say(
                f"The final checkpoints, that and {final['state']}, are kept until you delete them "
                f"(`tinker checkpoint delete PATH`), which Tinker bills at "
                f"${prices.STORAGE:.2f} a gigabyte a month. "
                f"Those of the steps expire after {KEEP_DAYS} days."
            )

    @property
    def _state(self) -> str | None:
        return self._journal.records[-1]["state"] if self._journal.records else self._start

    @cached_property
    def _client(self) -> Any:
        service, state = self.session.service(), self._state
        client, model = service.client, self.session.profile.model
        if state is None:
            return service.result(
                lambda: client.create_lora_training_client(model, self._rank),
                "creating the adapter",
            )
        # A new stage starts with a fresh optimiser. A resume keeps Adam's moments.
        load = client.create_training_client_from_state
        if state != self._start:
            load = client.create_training_client_from_state_with_optimizer  # type: ignore[assignment]
        doing = f"loading {state} (a step's checkpoint lasts {KEEP_DAYS} days)"
        return service.result(lambda: load(state), doing)

    def _save(self, save: Any, name: str, ttl_seconds: int | None) -> str:
        unique = f"{name}-{secrets.token_hex(3)}"  # An earlier try may have got as far as saving.
        return str(
            self.session.service()
            .result(lambda: save(unique, ttl_seconds=ttl_seconds), "saving")
            .path
        )

    def _refuse_changes(self, earlier: Mapping[str, Any]) -> None:
        names = dict.fromkeys([*earlier, *self._settings])
        if changed := [name for name in names if earlier.get(name) != self._settings.get(name)]:
            raise InputError(
                f"{self.session.folder} was started with other settings. Changed: {', '.join(changed)}. "
                "Put them back to go on, or start afresh with --run NAME."
            )

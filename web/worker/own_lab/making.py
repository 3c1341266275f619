"""Pretraining a base for a policy, a step at a time, and the record of how it went."""

from contextlib import suppress
from dataclasses import dataclass, field
from time import perf_counter

from policylab.engine.model import Model
from policylab.pretrain.fit import Pretraining
from policylab.pretrain.writer.compose import compose
from policylab.pretrain.writer.writer import Writer
from policylab.scorer.errors import InputError
from policylab.web.worker.core.reading import read
from policylab.web.worker.lesson.model import lab
from policylab.web.worker.lesson.training import taught

SAMPLE_EVERY, FIRST_STEPS = 10, 20  # Noise turns into sentences early, so each of those has one.
SAMPLES_KEPT = (0, 4, 10, 30)  # The steps whose reply stays, beside the latest.
CHECKPOINT_SECONDS = 3


@dataclass
class Origin:
    """How a base came to be. It suits any policy whose Writer has this `fingerprint`.

    `base` is its hash, once it is made.
    """

    policy: str
    fingerprint: str
    steps: int
    losses: list[float] = field(default_factory=list)
    samples: list[tuple[int, str]] = field(default_factory=list)
    paused: bool = False
    base: str = ""


def writer_for(policy: str) -> Writer:
    return compose(taught(policy), read)


class Making:
    """It fills in `origin`. `checkpoint` is the newest state that is worth keeping."""

    def __init__(self, policy: str, writer: Writer) -> None:
        self.run = Pretraining(writer, lab.shipped, lab.kernels or Model)
        self.origin = Origin(policy, writer.fingerprint, self.run.steps)
        self.origin.samples.append((0, self.run.sample()))
        self.checkpoint, self.kept_steps = b"", 0
        self._seconds = self._kept_at = 0.0
        self._timed = 0

    @classmethod
    def resumed(cls, origin: Origin, checkpoint: bytes) -> "Making":
        """From the start, if the checkpoint is lost or is another tab's."""
        writer = writer_for(origin.policy)
        with suppress(InputError):
            (making := cls(origin.policy, writer)).run.resume(checkpoint)
            if (done := making.run.steps_done) <= len(origin.losses):
                making.origin.losses, making.kept_steps = origin.losses[:done], done
                making.origin.samples += [it for it in origin.samples if 0 < it[0] <= done]
                making.origin.paused = origin.paused
                return making
        (making := cls(origin.policy, writer)).origin.paused = origin.paused
        return making

    @property
    def finished(self) -> bool:
        return self.run.steps_done == self.run.steps

    @property
    def seconds_left(self) -> float | None:
        left = self.run.steps - self.run.steps_done
        return left * self._seconds / self._timed if self._timed >= 3 else None

    def step(self) -> None:
        began, origin = perf_counter(), self.origin
        origin.losses.append(float(f"{self.run.step():.3g}"))
        if (done := self.run.steps_done) % SAMPLE_EVERY == 0 or done < FIRST_STEPS or self.finished:
            kept = [each for each in origin.samples if each[0] in SAMPLES_KEPT]
            origin.samples = [*kept, (done, self.run.sample())]
        self._seconds, self._timed = self._seconds + perf_counter() - began, self._timed + 1
        if self._seconds > self._kept_at + CHECKPOINT_SECONDS:
            self.keep()

    def keep(self) -> None:
        self.checkpoint, self.kept_steps = self.run.state(), self.run.steps_done
        self._kept_at = self._seconds

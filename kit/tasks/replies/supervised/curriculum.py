"""The supervised stages of a run, made ready and checked before the first step, and then taught."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from policylab.kit.core.datums import Datum
from policylab.kit.core.journal import Record
from policylab.kit.core.loop import in_epochs
from policylab.kit.core.model import Messages, Model
from policylab.kit.core.sampling import TokenSampler
from policylab.kit.core.training import Training
from policylab.kit.tasks.replies import ROUND_STEPS
from policylab.kit.tasks.replies.supervised import contrast, demonstrations
from policylab.kit.tasks.replies.supervised.batches import UNWRITTEN, Batches
from policylab.kit.tasks.replies.supervised.demonstrations import Example
from policylab.kit.tasks.replies.task import ReplyTask
from policylab.pretrain.writer.writer import deciding_facts
from policylab.scorer.cases import Case
from policylab.scorer.share import Share

BATCH, MOST_EPOCHS = 8, 4
# A choice that is never written takes this many times the replies to carry into them.
SLOWER_UNWRITTEN = 2
BUNDLED, COMPOSED = "bundled replies", "replies put together from the policy's examples"


class Step(NamedTuple):
    """`rate` is a share of the learning rate. `contrast` is None, or how far the contrast has got."""

    batch: Sequence[Datum]
    rate: float
    contrast: float | None

    def loss(self, done: Record) -> str:
        if self.contrast is not None or done["loss"] is None:
            return ""
        return f"loss {done['loss'] / sum(sum(datum.weights) for datum in self.batch):.3f}"


class Length(NamedTuple):
    """How long the stages are. With neither `steps` nor `epochs`, the number of examples decides."""

    decision_steps: int
    steps: int | None = None
    epochs: int | None = None
    batch_size: int = BATCH


@dataclass(frozen=True)
class Curriculum:
    """First the `decisions`, which may have no steps, and then the `replies`."""

    batches: Batches
    source: str
    decisions: list[Step]
    replies: list[Step]

    def seen(self, cases: Sequence[Case]) -> Share:
        """Of the cases that facts decide, those with the deciding facts of one that is taught."""
        policy, taught = self.batches.task.policy, (each.case for each in self.batches.examples)
        names = {kind.name: deciding_facts(policy, kind) for kind in policy.kinds}

        def deciding(case: Case) -> tuple[object, ...]:
            return case.kind, *map(case.facts.get, names.get(case.kind or "", ()))

        known = set(map(deciding, [*self.batches.paired, *filter(None, taught)]))
        decided = [deciding(case) for case in cases if names.get(case.kind or "")]
        return Share(sum(each in known for each in decided), len(decided))


def curriculum_of(
    task: ReplyTask,
    model: Model,
    length: Length,
    conversations: Sequence[Messages],
    writer: Callable[[], TokenSampler],
) -> Curriculum:
    """From a team's `conversations`, or else the Writer's replies, or else the prompted `writer`'s."""
    if examples := demonstrations.from_conversations(task, conversations):
        source = "examples of your own"
    elif examples := demonstrations.from_wording(task, (length.steps or ROUND_STEPS) * BATCH):
        source = BUNDLED if task.wording.writer else COMPOSED
    else:
        examples = demonstrations.from_the_model(task, writer())
        source = "replies of the prompted model that passed"
    batches = Batches(task, model.renderer, examples)
    decisions = batches.decisions(length.decision_steps)
    slowness = SLOWER_UNWRITTEN if decisions and batches.openings == UNWRITTEN else 1
    replies = batches.replies(_in_batches(examples, length, slowness), paired=bool(decisions))
    longest = max(each.length for batch in replies for each in batch)
    model.require_room("an example has", longest + 1)
    source = f"{len(examples):,} {source}"
    return Curriculum(batches, source, _steps(decisions, contrast.SHARE), _steps(replies, 0))


def teach(training: Training, steps: Sequence[Step], rate: float) -> Iterator[tuple[Step, Record]]:
    """Each of the steps that is left, with its record."""
    for step in steps[len(training.steps) :]:
        batch = step.batch
        if step.contrast is not None:
            batch = contrast.contrasted(training.sampler(), batch, step.contrast)
        yield step, training.update(batch, rate * step.rate, {})


def _in_batches(examples: list[Example], length: Length, slowness: int) -> list[list[Example]]:
    """By default every example is shown, and each of a few several times. Pairs stay side by side."""
    size = length.batch_size
    once = -(-len(examples) // size)
    steps = length.steps or once * (length.epochs or 0)
    steps = steps or max(once, slowness * min(ROUND_STEPS, MOST_EPOCHS * once))
    epochs = -(-steps // once)
    if examples[0].has_twin:
        return ([examples[at : at + size] for at in range(0, len(examples), size)] * epochs)[:steps]
    return in_epochs(examples, epochs, size)[:steps]


def _steps(batches: Sequence[Sequence[Datum]], share_of_contrast: float) -> list[Step]:
    """The learning rate rises over the first twentieth, and falls over the last half."""
    count, contrasted = len(batches), round(share_of_contrast * len(batches))
    return [
        Step(
            batch,
            min(1, (at + 1) / (count / 20), (count - at) / (count / 2)),
            at / contrasted if at < contrasted else None,
        )
        for at, batch in enumerate(batches)
    ]

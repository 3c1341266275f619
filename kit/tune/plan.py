"""All that a run will learn from, made ready and checked before its first step."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean

from policylab.kit.core.datums import Datum
from policylab.kit.core.model import Messages, Model
from policylab.kit.core.sampling import Sampler
from policylab.kit.tasks.replies import ROUND_STEPS, shown
from policylab.kit.tasks.replies.lessons import Lessons
from policylab.kit.tasks.replies.shown import Example
from policylab.kit.tasks.replies.task import Draft
from policylab.kit.tasks.replies.varied import TuneTask
from policylab.kit.tune.settings import Settings
from policylab.reports.console import say
from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError

BATCH, MOST_EPOCHS = 8, 4
# With no examples, the prompted model tries this many cases at a time, until enough replies pass.
TRIED, TRIES_EACH, ROUNDS, ENOUGH = 16, 4, 8, 200
HELD_OUT_SHARE = 4  # One held-out case is measured for this many of the trained kinds.


@dataclass(frozen=True)
class Plan:
    """`source` says where the round's replies are from. `fresh` and `held_out` are to measure on."""

    lessons: Lessons
    source: str
    decisions: list[list[Datum]]
    replies: list[list[Datum]]
    fresh: list[Case]
    held_out: list[Case]
    policy_fits: bool

    @property
    def reply_tokens(self) -> float:
        return mean(max(len(datum.tokens) for datum in batch) for batch in self.replies)


def make_plan(
    settings: Settings,
    task: TuneTask,
    conversations: Sequence[Messages],
    model: Model,
    base: Sampler,
) -> Plan:
    seed, steps = settings.seed, settings.supervised_steps
    fresh = task.pool.fresh(False, settings.count, seed)
    held_out = task.pool.fresh(True, -(-settings.count // HELD_OUT_SHARE), seed)
    cases = [*fresh, *held_out, *task.cases(0, 256)]

    def longest(with_policy: bool) -> int:
        return max(map(base.length, task.chats(cases, with_policy))) + task.max_tokens

    if (needed := longest(False)) > model.context:
        raise InputError(
            f"a case and its reply may take {needed:,} tokens, and {model.name} reads "
            f"{model.context:,} at most. Lower --max-tokens, or use another --model."
        )
    policy_fits = longest(True) <= model.context

    examples = shown.from_conversations(task, conversations)
    source = f"{len(examples):,} examples from {settings.examples and settings.examples.name}"
    if not examples:
        examples = shown.from_wording(task, task.wording, (steps or ROUND_STEPS) * BATCH, seed)
        source = f"{len(examples):,} bundled replies"
    if not examples:
        if not policy_fits:
            raise InputError(f"the policy is too long for {model.name} to read. Give --examples.")
        examples = _sampled(task, base, seed)
        source = f"{len(examples):,} replies of the prompted model that passed"

    if settings.decision_steps:
        examples = shown.with_telling_greetings(task, examples)
    lessons = Lessons(task, model.renderer, examples, seed)
    decisions = lessons.decisions(settings.decision_steps)
    replies = lessons.replies(_batches(examples, steps), paired=bool(decisions))
    if (needed := max(each.length for batch in replies for each in batch) + 1) > model.context:
        raise InputError(
            f"an example has {needed:,} tokens, and {model.name} reads {model.context:,} at most."
        )
    return Plan(lessons, source, decisions, replies, fresh, held_out, policy_fits)


def _batches(examples: list[Example], steps: int | None) -> list[list[Example]]:
    """By default every example is shown, and each of a few several times."""
    once = -(-len(examples) // BATCH)
    steps = steps or max(once, min(ROUND_STEPS, MOST_EPOCHS * once))
    return shown.in_batches(examples, -(-steps // once), BATCH)[:steps]


def _sampled(task: TuneTask, base: Sampler, seed: int) -> list[Example]:
    say("There are no examples, so the model will write some, with the policy in its prompt.")
    drafts, examples = list[Draft](), list[Example]()
    for number in range(ROUNDS):
        cases = task.pool.batch(shown.FIRST_TURN + number, TRIED, seed)
        drafts += task.attempt(base, cases, TRIES_EACH, with_policy=True)
        examples = shown.from_drafts(task, drafts)
        say(f"examples  {len(examples)} of {len(drafts)} replies pass")
        if len(examples) >= ENOUGH:
            break
    return examples

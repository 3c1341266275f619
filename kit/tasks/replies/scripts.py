"""What the scripts of this task share: their options, and how much work they are about to pay for."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from policylab.kit.core.model import Messages, Usage, Work
from policylab.kit.core.sampling import Sampler
from policylab.kit.core.script import at_least, kit_folder
from policylab.kit.core.training import Trainer
from policylab.kit.tasks.replies.judge import ModelJudge, chat_of
from policylab.kit.tasks.replies.recipe import keep_recipe
from policylab.kit.tasks.replies.task import MAX_TOKENS, ReplyTask, task_for
from policylab.replies.options import add_skip
from policylab.scorer.cases import Case
from policylab.scorer.scoring import Question

LIKELY_REPLY_TOKENS, LIKELY_VERDICT_TOKENS, VERDICT_TOKENS = 140, 70, 200
# The next script needs them too.
TASK_OPTIONS = (
    "policy",
    "cases",
    "max_tokens",
    "grader_model",
    "judge_max_tokens",
    "skip",
    "no_mask",
)


def add_task_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--policy", type=Path, default=kit_folder() / "policy.toml", metavar="FILE")
    add("--cases", type=Path, metavar="FILE", help="your own cases, in place of generated ones")
    add("--seed", type=int, default=0, help="of the cases")
    add("--max-tokens", type=at_least(1), default=MAX_TOKENS, metavar="N", help="of one reply")
    add("--grader-model", metavar="MODEL", help="judges the policy's review rules; off by default")
    add("--judge-max-tokens", type=at_least(1), default=VERDICT_TOKENS, metavar="N")
    add("--no-mask", action="store_true", help="send --cases as they are")
    add_skip(parser)


def task_of(options: argparse.Namespace, backend: Trainer, run: Path) -> ReplyTask:
    """Options that were left out are filled in from the run's recipe."""
    recipe = keep_recipe(run)
    for name, default in vars(recipe).items():
        if getattr(options, name, default) is None:
            setattr(options, name, default)
    task = task_for(options, recipe)
    if options.cases and recipe.mask and not options.no_mask:
        task.pool.mask()
    if model := options.grader_model:
        sampler = backend.sampler("verdicts", model=model)
        task.judge = ModelJudge(task.policy, sampler, model, options.judge_max_tokens)
    return task


def work_of(
    task: ReplyTask,
    sampler: Sampler,
    chats: Sequence[Messages],
    each: int = 1,
    train: bool = False,
    base: bool = False,
) -> list[Work]:
    """Of `each` replies to every chat, which may be trained on and read by the base. Then of judging them."""
    replies, read = len(chats) * each, sum(map(sampler.length, chats)) * each
    lengths = min(LIKELY_REPLY_TOKENS, task.max_tokens), task.max_tokens

    def usage(length: int) -> Usage:
        whole = read + replies * length
        return Usage(read + whole * base, replies * (length + base), whole * train)

    work = [Work(sampler.model_name, *map(usage, lengths))]
    for check in task.policy.checks:
        if (judge := task.judge) and check.id in task.policy.reviews:
            frame = judge.sampler.length(chat_of(Question(check, Case(None, {}), "")))
            verdicts = min(LIKELY_VERDICT_TOKENS, limit := judge.decoding.max_tokens), limit
            likely, most = (
                Usage(read + replies * (frame + length), replies * verdict)
                for length, verdict in zip(lengths, verdicts, strict=True)
            )
            work.append(Work(judge.sampler.model_name, likely, most))
    return work

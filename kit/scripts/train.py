"""Fine-tune a LoRA adapter, with the policy as the reward. Run it again to resume.

Each step samples a group of replies to every case, scores them, and moves the adapter toward those
that beat their group. That step is `step` in policylab/kit/core/loop.py.
"""

import argparse
from collections.abc import Sequence

from policylab.kit.backends.tinker.backend import Tinker, stage_of
from policylab.kit.backends.tinker.options import add_training_options, next_command, parser_for
from policylab.kit.core.loop import Method, batches_left, reinforce
from policylab.kit.core.model import Work
from policylab.kit.core.sampling import Decoding
from policylab.kit.core.script import amount, at_least, by_flag, run_script
from policylab.kit.tasks.replies.scripts import TASK_OPTIONS, add_task_options, task_of, work_of
from policylab.kit.tasks.replies.task import step_line
from policylab.reports.console import say
from policylab.scorer.cases import Case

MOSTLY_CUT_OFF = (
    "Most replies were cut off, and earned nothing. Start afresh with a higher --max-tokens."
)


def main() -> None:
    options = read_options()
    stage = stage_of(options, "train")
    tinker = Tinker(options, stage)
    if options.from_supervised is None and not (stage.run / "supervised/steps.jsonl").exists():
        options.from_supervised = False
    task, start = task_of(options, tinker, stage.run), None
    task.require_a_reward()
    if options.from_supervised:
        start = tinker.adapter({"supervised": "supervised.py"})
    settings = by_flag(options, "replies", "group_size", "seed", "base_penalty")
    settings |= by_flag(options, "max_tokens", "grader_model") | task.fingerprint()
    training = tinker.training(settings, start)
    size, penalty = options.group_size, options.base_penalty
    method = Method(options.steps, options.replies // size, size, options.learning_rate, penalty)

    def work(cases: Sequence[Case]) -> list[Work]:
        sampler = training.sampler()
        chats = sampler.unanswered([task.chats(cases)], Decoding(task.max_tokens, 1), size)
        return work_of(task, sampler, chats, size, train=True, base=penalty > 0)

    def require_funds(cases: Sequence[Case]) -> None:
        """A step buys no replies that the limit would not let it learn from."""
        tinker.require_step(work(cases), training)

    left = batches_left(training, task, method)
    whole = [each for cases in left for each in work(cases)]
    what = f"{len(left)} steps of {options.replies} replies"
    origin = "the supervised adapter" if start else "the base model"
    tinker.confirm(f"{what}, from {origin}.", whole, training, len(left))
    with tinker.finishing(training):
        for done in reinforce(training, task, method, require_funds):
            say(f"step {done['step']}/{options.steps}  {step_line(done)}  {tinker.spend}")
            if 2 * done["cut_off"] > options.replies:
                say(MOSTLY_CUT_OFF)
    if task.judge:
        say(task.judge.note())
    say(f"The grid of replies: {stage.folder / 'grid.html'}")
    say(f"Next: {next_command(options, 'evaluate.py --tuned', *TASK_OPTIONS)}")
    tinker.close()


def read_options() -> argparse.Namespace:
    parser = parser_for(__doc__)
    add_task_options(parser)
    add = parser.add_argument
    add("--steps", type=at_least(1), default=40)
    add("--replies", type=at_least(2), default=128, help="in a step")
    add("--group-size", type=at_least(2), default=8, help="replies to one case")
    add_training_options(parser)
    add("--base-penalty", type=amount, nargs="?", const=0.05, default=0.0, metavar="WEIGHT",
        help="hold the model near its base, at the price of the base reading every reply")  # fmt: skip
    add("--from-supervised", action=argparse.BooleanOptionalAction,
        help="go on from supervised.py's adapter (default, if there is one)")  # fmt: skip
    options = parser.parse_args()
    if options.replies % options.group_size:
        parser.error("--replies has to be a multiple of --group-size")
    return options


if __name__ == "__main__":
    run_script(main)

"""Measure the base model with and without the policy in its prompt. --tuned adds the adapter."""

from functools import partial
from pathlib import Path

from policylab.kit.backends.tinker.backend import Tinker, stage_of
from policylab.kit.backends.tinker.options import parser_for
from policylab.kit.backends.tinker.payback import dollars_each, payback
from policylab.kit.backends.tinker.rehearsal.server import rehearse
from policylab.kit.core.arms import arms
from policylab.kit.core.script import at_least, run_script
from policylab.kit.core.training import latest_adapter
from policylab.kit.tasks.replies import report
from policylab.kit.tasks.replies.task import ADAPTERS, Draft, ReplyTask, add_task_options
from policylab.reports.console import as_text, say

KIT = Path(__file__).resolve().parent
TRAINED, HELD_OUT = "trained kinds", "held-out kinds"


def default_run_cost(tinker: Tinker, task: ReplyTask) -> float:
    """What train.py's defaults would cost."""
    base, chats = tinker.sampler("evaluation"), task.chats(task.pool.batch(0, 16, 0))
    step = task.writing(base, chats, 8, train=True) + task.judging(base, chats, 8)
    return 40 * tinker.likely_cost(step) + tinker.storage.of_a_run(rank=8, steps=40)


def main() -> None:
    parser = parser_for(__doc__)
    add_task_options(parser, KIT)
    parser.add_argument("--tuned", action="store_true", help="compare all four arms")
    parser.add_argument(
        "--cases", type=Path, metavar="FILE", help="the file that train.py was given"
    )
    parser.add_argument("--n", type=at_least(2), default=128, help="cases in each set")
    parser.add_argument("--seed", type=int, default=0, help="of the cases")
    options = parser.parse_args()
    stage = stage_of(options, KIT, "evaluate")
    tinker = Tinker(options, stage, rehearse)
    task = ReplyTask.from_options(options, tinker)

    base, tuned = tinker.sampler("evaluation"), None
    sets = {TRAINED: task.pool.fresh(False, options.n, options.seed)}
    if options.tuned:
        adapter = latest_adapter(stage.run, tinker.model.name, ADAPTERS)
        tuned = tinker.sampler("evaluation", adapter.weights)
        if held_out := task.pool.fresh(True, options.n, options.seed):
            sets[HELD_OUT] = held_out
    plan = [(name, arm, *how) for name in sets for arm, how in arms(base, tuned).items()]
    chats, new = [], []
    for name, _, sampler, prompted in plan:
        chats += (asked := task.chats(sets[name], prompted))
        new += sampler.unanswered(asked, 1, task.max_tokens)
    # Saved replies cost nothing again, but a grading model may not have seen them yet.
    work = task.writing(base, new, 1) + task.judging(base, chats, 1)
    tinker.confirm(f"{len(new):,} new replies.", work)

    results: dict[str, dict[str, list[Draft]]] = {name: {} for name in sets}
    for name, arm, sampler, prompted in plan:
        say(f"Measuring {arm} on {name}...")
        results[name][arm] = task.attempt(sampler, sets[name], 1, prompted)

    if tuned:
        training = tinker.cost_of([stage.run / name for name in ADAPTERS])
    else:
        training = default_run_cost(tinker, task)
    rollouts = {arm: [each.rollout for each in drafts] for arm, drafts in results[TRAINED].items()}
    verdict = [report.outcome(results[TRAINED]), *payback(rollouts, tinker.model.prices, training)]
    if tinker.rehearsal:
        verdict.append(
            "This is a rehearsal: the prices are pretend, and the small model ignores a prompted policy."
        )
    price, page = partial(dollars_each, tinker.model.prices), stage.folder / "report.html"
    print(tinker.title, as_text(*report.summary(task.policy, results, price)), sep="\n")
    print("\nIs training worth it?", *verdict, sep="\n  ")
    report.write_report(page, tinker.title, task.policy, results, price, verdict)
    say(f"The report: {page}")
    if tuned:
        sheet = report.write_blind_sheet(stage.folder, tinker.title, results[TRAINED])
        say(f"A blind sheet, for what the reward cannot judge: {sheet}")
    tinker.close()


if __name__ == "__main__":
    run_script(main)

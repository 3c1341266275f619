"""Measure the base model with and without the policy in its prompt. --tuned adds the adapter."""

from policylab.kit.backends.tinker.backend import Tinker, stage_of
from policylab.kit.backends.tinker.options import parser_for
from policylab.kit.core.responses import joined
from policylab.kit.core.script import at_least, run_script
from policylab.kit.evaluation.arms import Arm
from policylab.kit.evaluation.measuring import evaluate, fresh_plan
from policylab.kit.evaluation.report.files import PAGE, report_files, write_blind_sheet
from policylab.kit.evaluation.report.findings import payback, report_of
from policylab.kit.evaluation.report.tables import tables_as_text
from policylab.kit.tasks.replies.scripts import add_task_options, task_of, work_of
from policylab.kit.tasks.replies.task import ADAPTERS
from policylab.reports.console import say
from policylab.reports.outputs import write_whole

REHEARSAL = (
    "This is a rehearsal: the prices are pretend, and the small model ignores a prompted policy."
)


def main() -> None:
    parser = parser_for(__doc__)
    add_task_options(parser)
    parser.add_argument("--tuned", action="store_true", help="compare all four arms")
    parser.add_argument("--n", type=at_least(2), default=128, help="cases in each set")
    options = parser.parse_args()
    stage = stage_of(options, "evaluate")
    tinker = Tinker(options, stage)
    task, base = task_of(options, tinker, stage.run), tinker.sampler("evaluation")

    plan = fresh_plan(task, options.n, held_out=options.n if options.tuned else 0)
    subjects = {base: [Arm.BASE, Arm.PROMPTED]}
    if options.tuned:
        weights = tinker.adapter(ADAPTERS).weights
        subjects[tinker.sampler("evaluation", weights)] = [Arm.TUNED, Arm.BOTH]
    asked = [(sampler, plan.chats(arms)) for sampler, arms in subjects.items()]
    new = joined(sampler.unanswered(chats, plan.decoding) for sampler, chats in asked)
    # Saved replies cost nothing again, but a grading model may not have seen them yet.
    _, *judging = work_of(task, base, joined(joined(chats for _, chats in asked)))
    tinker.confirm(f"{len(new):,} new replies.", [work_of(task, base, new)[0], *judging])

    measured = evaluate(plan, subjects.items())
    report = report_of(tinker.title, plan, measured)
    if options.tuned:
        cost = tinker.paid_for(ADAPTERS)
    else:  # What train.py's defaults would cost.
        step = work_of(task, base, task.chats(task.cases(0, 16)), 8, train=True)
        cost = 40 * tinker.cost(step).likely + tinker.storage.of_a_run(rank=8, steps=40)
    report.findings += payback(report, tinker.model.prices, cost)
    if tinker.rehearsal:
        report.findings.append(REHEARSAL)
    write_whole(report_files(stage.folder, plan, measured, report))
    head = f"{tinker.title}\n{tables_as_text(report)}Is training worth it?"
    print(head, *report.findings, sep="\n  ")
    say("\n".join([*report.notes, f"The report: {stage.folder / PAGE}"]))
    if options.tuned:
        sheet = write_blind_sheet(stage.folder, tinker.title, plan, measured)
        say(f"A blind sheet, for what the reward cannot judge: {sheet}")
    tinker.close()


if __name__ == "__main__":
    run_script(main)

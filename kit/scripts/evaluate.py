"""Measure the base model with and without the policy in its prompt. --tuned adds the adapter."""

import hashlib
from pathlib import Path

from policylab.kit.backends.tinker.ledger import Ledger
from policylab.kit.backends.tinker.rehearsal.server import rehearse
from policylab.kit.backends.tinker.session import Session, at_least, parser_for, run_script, say
from policylab.kit.core.grid import as_text
from policylab.kit.tasks.replies import report
from policylab.kit.tasks.replies.cases import Cases
from policylab.kit.tasks.replies.comparison import BASE, BOTH, PROMPTED, TUNED, Arm, worth_it
from policylab.kit.tasks.replies.task import Task, add_task_options, tuned_adapter

KIT = Path(__file__).resolve().parent
TRAINED, HELD_OUT = "trained kinds", "held-out kinds"


def training_cost(session: Session, task: Task, cases: Cases) -> float:
    """What the run's ledgers hold, or before any training, what train.py's defaults would cost."""
    if not session.options.tuned:
        prompts = [task.prompt(case) for case in cases.batch(0, 16, 0)]
        return 40 * sum(
            likely.dollars(p.prices) for p, likely, _ in task.costs(prompts, 8, train=True)
        )
    ledgers = [Ledger(session.run / stage / "ledger.jsonl") for stage in ("supervised", "train")]
    used = [item for ledger in ledgers for item in ledger.usage().items()]
    return sum(usage.dollars(session.profile_of(model).prices) for model, usage in used)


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
    session = Session(options, KIT, "evaluate", rehearse)
    task = Task(session)
    cases = Cases(task.policy, options.cases)

    base = session.saved_sampler("evaluation")
    arms = {BASE: (base, False), PROMPTED: (base, True)}
    if options.tuned:
        tuned = session.saved_sampler("evaluation", tuned_adapter(session)["sampler"])
        arms |= {TUNED: (tuned, False), BOTH: (tuned, True)}
    sets = {TRAINED: cases.fresh(False, options.n, options.seed)}
    if options.tuned and (held_out := cases.fresh(True, options.n, options.seed)):
        sets[HELD_OUT] = held_out
    plan = [
        (name, arm, sampler, [task.prompt(case, with_policy) for case in sets[name]])
        for name in sets
        for arm, (sampler, with_policy) in arms.items()
    ]
    new = [
        p for _, _, sampler, prompts in plan for p in sampler.unbought(prompts, 1, task.max_tokens)
    ]
    # Saved replies cost nothing again, but a grading model may not have seen them yet.
    costs = task.costs(new, 1)[:1] + task.costs([p for *_, prompts in plan for p in prompts], 1)[1:]
    session.confirm(f"{len(new):,} new replies.", costs)

    results: dict[str, dict[str, Arm]] = {name: {} for name in sets}
    for name, arm, sampler, prompts in plan:
        say(f"Measuring {arm} on {name}...")
        rollouts = [group[0] for group in sampler.sample(prompts, 1, task.max_tokens)]
        results[name][arm] = Arm(sets[name], rollouts, task.scores(sets[name], rollouts))

    prices = session.profile.prices
    verdict = worth_it(
        results[TRAINED], prices, training_cost(session, task, cases), not options.tuned
    )
    if session.rehearsal:
        verdict.append(
            "This is a rehearsal: the prices are pretend, and the small model ignores a prompted policy."
        )
    print(session.title, as_text(report.HEAD, report.rows(task.policy, results, prices)), sep="\n")
    print("\nIs training worth it?", *verdict, sep="\n  ")
    report.write_report(
        session.folder / "report.html", session.title, task.policy, results, prices, verdict
    )
    say(f"The report: {session.folder / 'report.html'}")
    if options.tuned:
        replies = "".join(
            score.text for score in results[TRAINED][TUNED].scores[: report.BLIND_PAIRS]
        )
        folder = (
            session.folder
            / f"blind-{hashlib.sha256(replies.encode(errors='replace')).hexdigest()[:6]}"
        )
        report.write_blind_sheet(folder, session.title, results[TRAINED])
        say(f"A blind sheet, for what the reward cannot judge: {folder / 'blind.csv'}")
    session.finish()


if __name__ == "__main__":
    run_script(main)

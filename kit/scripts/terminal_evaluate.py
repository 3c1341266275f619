"""Measure the base model and each finished terminal adapter of the run, on the same fresh tasks."""

from pathlib import Path

from policylab.kit.backends.tinker.ledger import Usage
from policylab.kit.backends.tinker.rehearsal.scripted import scripted
from policylab.kit.backends.tinker.session import Session, at_least, parser_for, run_script, say
from policylab.kit.backends.tinker.training import final_of, latest_adapter
from policylab.kit.core.grid import as_text
from policylab.kit.tasks.terminal import report
from policylab.kit.tasks.terminal.arena import Arena
from policylab.kit.tasks.terminal.episode import LIKELY, MOST
from policylab.kit.tasks.terminal.family import family_called, load_families
from policylab.kit.tasks.terminal.schedule import (
    ADAPTERS,
    DISTILL,
    EVALUATE,
    TRAIN,
    add_task_options,
    rounds,
)

KIT = Path(__file__).resolve().parent
TEMPERATURE = 0.6


def main() -> None:
    parser = parser_for(__doc__)
    add_task_options(parser)
    add = parser.add_argument
    add("--rounds", type=at_least(1), default=2, help="seeds for each variant and shell")
    add("--attempts", type=at_least(1), default=3, help="at each held-out task")
    add("--only", nargs="+", metavar="FAMILY", help="default: all")
    options = parser.parse_args()
    families = load_families(options.tasks)
    families = {name: family_called(name, families) for name in options.only or families}
    sets = {
        "seen": rounds(families, EVALUATE, options.seed, options.rounds),
        "held-out": rounds(families, EVALUATE, options.seed, options.rounds, True)
        * options.attempts,
    }
    session = Session(options, KIT, EVALUATE, scripted(sets["seen"] + sets["held-out"]))
    arena, models = Arena(session), {"base": session.saved_sampler("evaluation")}
    for name, stage in (("distilled", DISTILL), ("trained", TRAIN)):
        if final_of(session.run / stage):
            path = latest_adapter(session, {stage: ADAPTERS[stage]})["sampler"]
            models[name] = session.saved_sampler("evaluation", path)
        else:
            say(f"{ADAPTERS[stage]} has not finished in this run, so there is no {name} model.")

    plan = [(name, model) for name in sets if sets[name] for model in models]
    new = sum(len(arena.unplayed(models[model], sets[name])) for name, model in plan)
    likely, most = (Usage(each.prompt, each.sample) * new for each in (LIKELY, MOST))
    session.confirm(f"{new:,} new episodes.", [(session.profile, likely, most)])
    results = {}
    for name, model in plan:
        say(f"Measuring the {model} model on {name} families...")
        results[name, model] = arena.play(models[model], sets[name], TEMPERATURE)

    print(session.title, as_text(report.HEAD, report.rows(results)), report.METHOD, sep="\n")
    report.write_report(session.folder / "report.html", session.title, results)
    say(f"The report: {session.folder / 'report.html'}")
    session.finish()


if __name__ == "__main__":
    run_script(main)

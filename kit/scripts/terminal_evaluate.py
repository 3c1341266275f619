"""Measure the base model and each finished terminal adapter of the run, on the same fresh tasks."""

from policylab.kit.backends.tinker.backend import Tinker, stage_of
from policylab.kit.backends.tinker.options import parser_for
from policylab.kit.backends.tinker.rehearsal.scripted import scripted
from policylab.kit.core.script import at_least, run_script
from policylab.kit.core.training import final_of
from policylab.kit.tasks.terminal import report, schedule
from policylab.kit.tasks.terminal.arena import Arena
from policylab.kit.tasks.terminal.episode import episode_work
from policylab.kit.tasks.terminal.family import family_called, load_families
from policylab.kit.tasks.terminal.scripted import ScriptedPlayer
from policylab.reports.console import as_text, say

TEMPERATURE = 0.6


def main() -> None:
    parser = parser_for(__doc__)
    schedule.add_task_options(parser)
    add = parser.add_argument
    add("--rounds", type=at_least(1), default=2, help="seeds for each variant and shell")
    add("--attempts", type=at_least(1), default=3, help="at each held-out task")
    add("--only", nargs="+", metavar="FAMILY", help="default: all")
    options = parser.parse_args()
    families = load_families(options.tasks)
    families = {name: family_called(name, families) for name in options.only or families}
    drawn = families, schedule.EVALUATE, options.seed, options.rounds
    held_out = schedule.rounds(*drawn, held_out=True) * options.attempts
    sets = {"seen": schedule.rounds(*drawn), "held-out": held_out}
    stage = stage_of(options, schedule.EVALUATE)
    tinker = Tinker(options, stage, scripted(ScriptedPlayer(sets["seen"] + sets["held-out"])))
    arena, models = Arena(stage.folder, tinker.model), {"base": tinker.sampler("evaluation")}
    for name, each in (("distilled", schedule.DISTILL), ("trained", schedule.TRAIN)):
        script = schedule.ADAPTERS[each]
        if final_of(stage.run / each):
            models[name] = tinker.sampler("evaluation", tinker.adapter({each: script}).weights)
        else:
            say(f"{script} has not finished in this run, so there is no {name} model.")

    plan = [(name, model) for name in sets if sets[name] for model in models]
    new = sum(len(arena.unplayed(models[model], sets[name])) for name, model in plan)
    tinker.confirm(f"{new:,} new episodes.", [episode_work(tinker.model.name, new)])
    results = {}
    for name, model in plan:
        say(f"Measuring the {model} model on {name} families...")
        results[name, model] = arena.play(models[model], sets[name], TEMPERATURE)

    print(tinker.title, as_text(report.HEAD, report.rows(results)), report.METHOD, sep="\n")
    report.write_report(stage.folder / "report.html", tinker.title, results)
    say(f"The report: {stage.folder / 'report.html'}")
    tinker.close()


if __name__ == "__main__":
    run_script(main)

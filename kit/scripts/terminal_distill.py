"""Teach a terminal agent by example: a teacher plays, and the adapter learns its good episodes."""

from collections import Counter

from policylab.kit.backends.tinker.backend import Tinker, stage_of
from policylab.kit.backends.tinker.options import add_training_options, next_command, parser_for
from policylab.kit.backends.tinker.rehearsal.scripted import scripted
from policylab.kit.core.datums import imitation_datum
from policylab.kit.core.loop import imitate, in_epochs
from policylab.kit.core.script import at_least, by_flag, run_script
from policylab.kit.tasks.terminal import schedule
from policylab.kit.tasks.terminal.arena import Arena, Played
from policylab.kit.tasks.terminal.episode import episode_work, tool_renderer
from policylab.kit.tasks.terminal.family import load_families
from policylab.kit.tasks.terminal.scripted import ScriptedPlayer
from policylab.reports.console import say
from policylab.scorer.conversation import AGENT
from policylab.scorer.errors import InputError

TEACHER = "thinkingmachines/Inkling"


def verdict(episode: Played) -> str:
    if episode.looked_up:
        return "tried to look answers up"
    if not episode.grade.passed:
        return "did not pass"
    finished = episode.conversation.turns[-1].role == AGENT
    return "kept" if finished and not episode.malformed else "were malformed or unfinished"


def main() -> None:
    parser = parser_for(__doc__)
    schedule.add_task_options(parser)
    add = parser.add_argument
    add("--teacher", default=TEACHER, metavar="MODEL", help="default: %(default)s")
    add("--episodes", type=at_least(1), default=184, help="that the teacher plays")
    add("--epochs", type=at_least(1), default=2)
    add("--batch-size", type=at_least(1), default=16)
    add_training_options(parser)
    options = parser.parse_args()
    families = load_families(options.tasks)
    tasks = schedule.first_tasks(families, schedule.DISTILL, options.seed, options.episodes)
    stage = stage_of(options, schedule.DISTILL)
    tinker = Tinker(options, stage, scripted(ScriptedPlayer(tasks)))
    arena = Arena(stage.folder, tinker.model)
    teacher = tinker.sampler("teacher", model=options.teacher)
    if tool_renderer(teacher.model).name != tinker.model.renderer.name:
        raise InputError(
            f"A teacher's tokens are trained on as they are, and {teacher.model.name} does not "
            f"have the tokenizer of {tinker.model.name}. Choose another --teacher."
        )
    settings = by_flag(options, "teacher", "episodes", "seed", "batch_size")
    training = tinker.training(settings | schedule.fingerprint(families))

    new, size = len(arena.unplayed(teacher, tasks)), options.batch_size
    read = max(len(tasks) * options.epochs - len(training.steps) * size, 0)
    work = [episode_work(teacher.model.name, new), episode_work(tinker.model.name, learned=read)]
    plan = f"{new} new episodes of the teacher, then {options.epochs} epochs on the good ones."
    tinker.confirm(plan, work, training, -(-read // size))

    episodes = arena.play(teacher, tasks)
    counts = (f"{n} {what}" for what, n in Counter(map(verdict, episodes)).most_common())
    say(f"Of {len(episodes)} episodes: {', '.join(counts)}.")
    data = [imitation_datum(each.rollout) for each in episodes if verdict(each) == "kept"]
    if not data:
        raise InputError(f"No episode is fit to learn from. They are in {arena.journal.path}")
    batches = in_epochs(data, options.epochs, size)
    with tinker.finishing(training):
        for done in imitate(training, batches, options.learning_rate):
            say(f"step {done['step']}/{len(batches)}  {tinker.spend}")
    say(f"Next: {next_command(options, 'terminal_train.py', 'tasks')}")
    tinker.close()


if __name__ == "__main__":
    run_script(main)

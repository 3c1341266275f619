"""Teach a terminal agent by example: a teacher plays, and the adapter learns its good episodes."""

from collections import Counter
from pathlib import Path
from random import Random

from policylab.kit.backends.tinker.datums import imitation_datum
from policylab.kit.backends.tinker.ledger import Usage
from policylab.kit.backends.tinker.rehearsal.scripted import scripted
from policylab.kit.backends.tinker.session import Session, at_least, parser_for, run_script, say
from policylab.kit.backends.tinker.training import Training
from policylab.kit.tasks.terminal.arena import Arena, Played
from policylab.kit.tasks.terminal.dialogue import require_inkling
from policylab.kit.tasks.terminal.episode import LIKELY, MOST
from policylab.kit.tasks.terminal.family import load_families
from policylab.kit.tasks.terminal.schedule import (
    DISTILL,
    add_task_options,
    fingerprint,
    first_tasks,
)
from policylab.scorer.errors import InputError

KIT = Path(__file__).resolve().parent


def verdict(episode: Played) -> str:
    if episode.looked_up:
        return "tried to look answers up"
    if not episode.grade.passed:
        return "did not pass"
    return "kept" if episode.said and not episode.malformed else "were malformed or unfinished"


def main() -> None:
    parser = parser_for(__doc__)
    add_task_options(parser)
    add = parser.add_argument
    add(
        "--teacher",
        default="thinkingmachines/Inkling",
        metavar="MODEL",
        help="default: %(default)s",
    )
    add("--episodes", type=at_least(1), default=184, help="that the teacher plays")
    add("--epochs", type=at_least(1), default=2)
    add("--batch-size", type=at_least(1), default=16)
    add("--learning-rate", type=at_least(0, float), default=4e-5)
    add("--rank", type=at_least(1), default=8)
    options = parser.parse_args()
    families = load_families(options.tasks)
    tasks = first_tasks(families, DISTILL, options.seed, options.episodes)
    session = Session(options, KIT, DISTILL, scripted(tasks))
    arena, teacher = (
        Arena(session),
        session.saved_sampler("teacher", profile=session.profile_of(options.teacher)),
    )
    require_inkling(teacher.profile)
    settings = session.settings("teacher", "episodes", "seed", "batch_size", "learning_rate")
    training = Training(session, settings | fingerprint(families), options.rank)

    new, size = len(arena.unplayed(teacher, tasks)), options.batch_size
    read = max(len(tasks) * options.epochs - len(training.steps) * size, 0)
    playing = [Usage(each.prompt, each.sample) * new for each in (LIKELY, MOST)]
    learning = [Usage(train=each.train) * read for each in (LIKELY, MOST)]
    costs = [(teacher.profile, playing[0], playing[1]), (session.profile, learning[0], learning[1])]
    session.confirm(
        f"{new} new episodes of the teacher, then {options.epochs} epochs on the good ones.", costs
    )

    episodes = arena.play(teacher, tasks)
    counts = Counter(map(verdict, episodes))
    say(
        f"Of {len(episodes)} episodes: {', '.join(f'{n} {what}' for what, n in counts.most_common())}."
    )
    if not (
        data := [imitation_datum(each.rollout) for each in episodes if verdict(each) == "kept"]
    ):
        raise InputError(
            f"No episode is fit to learn from. They are in {session.folder / 'episodes.jsonl'}"
        )
    epochs = [Random(epoch).sample(data, len(data)) for epoch in range(options.epochs)]
    batches = [
        epoch[start : start + size] for epoch in epochs for start in range(0, len(data), size)
    ]
    for batch in batches[len(training.steps) :]:
        done = training.update(batch, "cross_entropy", options.learning_rate, {})
        say(f"step {done['step']}/{len(batches)}  {session.spend}")
    training.finish()
    say("Next: python terminal_train.py")
    session.finish()


if __name__ == "__main__":
    run_script(main)

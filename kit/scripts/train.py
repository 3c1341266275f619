"""Fine-tune a LoRA adapter, with the policy as the reward. Run it again to resume."""

import argparse
from pathlib import Path
from statistics import mean

from policylab.engine.advantages import teaches
from policylab.kit.backends.tinker.datums import reinforcement_data
from policylab.kit.backends.tinker.rehearsal.server import rehearse
from policylab.kit.backends.tinker.session import Session, at_least, parser_for, run_script, say
from policylab.kit.backends.tinker.training import Training, final_of
from policylab.kit.core.grid import write_grid
from policylab.kit.core.journal import Record
from policylab.kit.tasks.replies.cases import Cases
from policylab.kit.tasks.replies.task import Task, add_task_options
from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError

KIT = Path(__file__).resolve().parent


def step(training: Training, task: Task, cases: list[Case], options: argparse.Namespace) -> Record:
    """Sample, score, compare within each group, update: the loop that the lab's page runs."""
    session, size, penalty = training.session, options.group_size, options.base_penalty
    sampler, prompts = training.sampler(), [task.prompt(case) for case in cases]
    # Buy no replies that the limit would not let us learn from.
    whole_step = task.costs(
        sampler.unbought(prompts, size, task.max_tokens), size, True, penalty > 0
    )
    session.ledger.require(sum(most.dollars(profile.ceiling) for profile, _, most in whole_step))

    groups = sampler.sample(prompts, size, task.max_tokens)
    rollouts = [rollout for group in groups for rollout in group]
    scores = task.scores([case for case in cases for _ in range(size)], rollouts)
    rewards = [
        [score.reward for score in scores[i : i + size]] for i in range(0, len(scores), size)
    ]
    of_base = session.saved_sampler("base penalty").logprobs(rollouts) if penalty else None
    data = reinforcement_data(groups, rewards, of_base, penalty)
    report = {
        "rewards": [score.reward for score in scores],
        "replies": [score.text for score in scores],
        "compliant": mean(score.compliant for score in scores),
        "taught_nothing": mean(not teaches(group) for group in rewards),
        "cut_off": sum(rollout.text is None for rollout in rollouts),
    }
    return training.update(data, "importance_sampling", options.learning_rate, report)


def read_options() -> argparse.Namespace:
    parser = parser_for(__doc__)
    add_task_options(parser, KIT)
    add = parser.add_argument
    add("--cases", type=Path, metavar="FILE", help="your own cases, in place of generated ones")
    add("--steps", type=at_least(1), default=40)
    add("--replies", type=at_least(2), default=128, help="in a step")
    add("--group-size", type=at_least(2), default=8, help="replies to one case")
    add("--learning-rate", type=at_least(0, float), help="default: 4e-5")
    add("--rank", type=at_least(1), default=8)
    add("--seed", type=int, default=0, help="of the cases")
    add("--base-penalty", type=at_least(0, float), nargs="?", const=0.05, default=0.0, metavar="WEIGHT",
        help="hold the model near its base, at the price of the base reading every reply")  # fmt: skip
    add("--from-supervised", action="store_true", help="go on from supervised.py's adapter")
    options = parser.parse_args()
    if options.replies % options.group_size:
        parser.error("--replies has to be a multiple of --group-size")
    return options


def main() -> None:
    options = read_options()
    session = Session(options, KIT, "train", rehearse)
    task = Task(session)
    cases = Cases(task.policy, options.cases)
    if options.learning_rate is None:
        options.learning_rate = session.profile.learning_rate
    supervised = final_of(session.run / "supervised")
    if options.from_supervised and not supervised:
        raise InputError(f"{session.run} has no supervised adapter. Run supervised.py first.")
    if supervised and not options.from_supervised:
        say(
            "Starting from the base model. --from-supervised would start from the supervised round."
        )
    settings = session.settings("replies", "group_size", "learning_rate", "seed", "base_penalty")
    settings |= session.settings("max_tokens", "grader_model")
    settings |= {"--cases": cases.fingerprint, **task.fingerprint()}
    start = supervised["state"] if supervised and options.from_supervised else None
    training = Training(session, settings, options.rank, start)

    groups = options.replies // options.group_size
    batches = [
        cases.batch(i, groups, options.seed) for i in range(len(training.steps), options.steps)
    ]
    prompts = [task.prompt(case) for batch in batches for case in batch]
    costs = task.costs(prompts, options.group_size, train=True, base=options.base_penalty > 0)
    session.confirm(f"{len(batches)} steps of {options.replies} replies.", costs)
    for batch in batches:
        done = step(training, task, batch, options)
        say(
            f"step {done['step']}/{options.steps}  reward {mean(done['rewards']):.2f}  "
            f"compliant {done['compliant']:.0%}  groups that taught nothing {done['taught_nothing']:.0%}  "
            f"cut off {done['cut_off']}  {session.spend}"
        )
        if 2 * done["cut_off"] > options.replies:
            say(
                "Most replies were cut off, and earned nothing. Start afresh with a higher --max-tokens."
            )
        write_grid(session.folder / "grid.html", session.title, training.steps)
    training.finish()
    say(f"The grid of replies: {session.folder / 'grid.html'}\nNext: python evaluate.py --tuned")
    session.finish()


if __name__ == "__main__":
    run_script(main)

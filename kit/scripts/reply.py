"""Draft a reply to one case, and grade it. With no case given, one is drawn from the policy."""

import secrets
from pathlib import Path

from policylab.cli.console import printable
from policylab.kit.backends.tinker.rehearsal.server import rehearse
from policylab.kit.backends.tinker.session import Session, parser_for, run_script
from policylab.kit.tasks.replies.cases import Cases
from policylab.kit.tasks.replies.task import Task, add_task_options, tuned_adapter
from policylab.scorer.errors import InputError, suggest
from policylab.scorer.prompts import case_prompt

KIT = Path(__file__).resolve().parent


def main() -> None:
    parser = parser_for(__doc__)
    add_task_options(parser, KIT)
    add = parser.add_argument
    add("message", nargs="?", default="", help="what the customer wrote")
    add("--fact", action="append", default=[], metavar="NAME=VALUE", help="such as kind=late")
    add("--base", action="store_true", help="use the base model, not the run's adapter")
    add("--with-policy", action="store_true", help="put the policy in the prompt")
    options = parser.parse_args()
    session = Session(options, KIT, "reply", rehearse)
    task = Task(session)

    facts = dict(pair.partition("=")[::2] for pair in options.fact)
    for name in facts:
        if not task.policy.facts.name_of(name):
            known = suggest(name, ["kind", *task.policy.facts.types])
            raise InputError(f'--fact: the policy has no fact "{name}". {known}')
    if facts or options.message:
        case = task.policy.facts.read_case({**facts, "message": options.message})
    else:
        (case,) = Cases(task.policy, None).batch(secrets.randbelow(10**6), 1, seed=-1)
    trained = any(
        (session.run / stage / "steps.jsonl").exists() for stage in ("train", "supervised")
    )
    path = tuned_adapter(session)["sampler"] if trained and not options.base else None
    prompt = task.prompt(case, options.with_policy)
    session.confirm("one reply.", task.costs([prompt], 1))
    (group,) = session.saved_sampler(f"draft {secrets.token_hex(4)}", path).sample(
        [prompt], 1, task.max_tokens
    )
    (score,) = task.scores([case], group)

    says = {check.id: check.says for check in task.policy.checks}
    lines = [
        f"{session.title}, {'tuned' if path else 'base'}",
        case_prompt(case),
        "",
        score.text,
        "",
    ]
    lines.append(
        f"Reward {score.reward:.2f}, {'' if score.compliant else 'not '}compliant, {score.words} words."
    )
    lines += [f"Failed {f.check}: {says.get(f.check, 'Raise --max-tokens.')}" for f in score.failed]
    lines += [f"Not checked: {check}" for check in score.unchecked]
    print(printable("\n".join(lines)))
    session.finish()


if __name__ == "__main__":
    run_script(main)

"""Draft a reply to one case, and grade it. With no case given, one is drawn from the policy."""

import secrets
from pathlib import Path

from policylab.kit.backends.tinker.backend import Tinker, stage_of
from policylab.kit.backends.tinker.options import parser_for
from policylab.kit.backends.tinker.rehearsal.server import rehearse
from policylab.kit.core.script import run_script
from policylab.kit.core.training import latest_adapter
from policylab.kit.tasks.replies.task import ADAPTERS, ReplyTask, add_task_options
from policylab.reports.console import printable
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
    stage = stage_of(options, KIT, "reply")
    tinker = Tinker(options, stage, rehearse)
    task = ReplyTask.from_options(options, tinker)

    facts = dict(pair.partition("=")[::2] for pair in options.fact)
    for name in facts:
        if not task.policy.facts.name_of(name):
            known = suggest(name, ["kind", *task.policy.facts.types])
            raise InputError(f'--fact: the policy has no fact "{name}". {known}')
    if facts or options.message:
        case = task.policy.facts.read_case({**facts, "message": options.message})
    else:
        (case,) = task.pool.batch(secrets.randbelow(10**6), 1, seed=-1)
    weights = None
    if any((stage.run / name / "steps.jsonl").exists() for name in ADAPTERS) and not options.base:
        weights = latest_adapter(stage.run, tinker.model.name, ADAPTERS).weights
    sampler = tinker.sampler(f"draft {secrets.token_hex(4)}", weights)
    chats = task.chats([case], options.with_policy)
    tinker.confirm("one reply.", task.writing(sampler, chats, 1) + task.judging(sampler, chats, 1))
    score = task.attempt(sampler, [case], 1, options.with_policy)[0].score

    says = {check.id: check.says for check in task.policy.checks}
    lines = [
        f"{tinker.title}, {'tuned' if weights else 'base'}",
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
    tinker.close()


if __name__ == "__main__":
    run_script(main)

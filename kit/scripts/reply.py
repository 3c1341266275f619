"""Draft a reply to one case, and grade it. With no case given, one is drawn from the policy."""

import secrets

from policylab.kit.backends.tinker.backend import Tinker, stage_of
from policylab.kit.backends.tinker.options import parser_for
from policylab.kit.core.script import run_script
from policylab.kit.tasks.replies.cases import typed_case
from policylab.kit.tasks.replies.scripts import add_task_options, task_of, work_of
from policylab.kit.tasks.replies.task import ADAPTERS, drafted
from policylab.reports.console import printable
from policylab.scorer.prompts import case_prompt


def main() -> None:
    parser = parser_for(__doc__)
    add_task_options(parser)
    add = parser.add_argument
    add("message", nargs="?", default="", help="what the customer wrote")
    add("--fact", action="append", default=[], metavar="NAME=VALUE", help="such as kind=late")
    add("--base", action="store_true", help="use the base model, not the run's adapter")
    add("--with-policy", action="store_true", help="put the policy in the prompt")
    options = parser.parse_args()
    stage = stage_of(options, "reply")
    tinker = Tinker(options, stage)
    task = task_of(options, tinker, stage.run)

    if options.fact or options.message:
        case = typed_case(task.policy, options.message, options.fact)
    else:
        (case,) = task.pool.batch(secrets.randbelow(10**6), 1, seed=-1)
    weights = None
    if any((stage.run / name / "steps.jsonl").exists() for name in ADAPTERS) and not options.base:
        weights = tinker.adapter(ADAPTERS).weights
    sampler = tinker.sampler(f"draft {secrets.token_hex(4)}", weights)
    tinker.confirm("one reply.", work_of(task, sampler, task.chats([case], options.with_policy)))
    reply = drafted(task, sampler, case, options.with_policy)
    head = f"{tinker.title}, {'tuned' if weights else 'base'}\n{case_prompt(case)}"
    print(printable(head), reply, sep="\n\n")
    tinker.close()


if __name__ == "__main__":
    run_script(main)

"""Reinforce a run's supervised adapter against `larkfield-meaning`, and grade both ends by both policies.

    python dev.py bench rewards RUN DIR

RUN is a finished default run of `policylab tune`, whose own reinforcement was against the phrases.
Both ends then have the same supervised adapter, cases and steps, so they differ in the reward alone.
DIR gets the second run, and the replies of both at temperature 1, to be read.
"""

import json
import shutil
import sys
from pathlib import Path

from policylab.kit.backends.local import DEFAULT_MODEL
from policylab.kit.backends.local.backend import Local
from policylab.kit.backends.local.loading import load
from policylab.kit.backends.local.room import at_work
from policylab.kit.core.loop import Method, reinforce
from policylab.kit.core.stage import Stage
from policylab.kit.core.training import Training, final_of
from policylab.kit.tasks.replies.task import ReplyTask
from policylab.kit.tune.run import GROUP_SIZE, GROUPS, REINFORCING
from policylab.kit.tune.settings import Settings
from policylab.scorer.file.loading import BUNDLED
from policylab.scorer.tally import Tally

NAMES, MAX_TOKENS = ("larkfield", "larkfield-meaning"), 220


def main(run: Path, folder: Path) -> None:
    if not folder.exists():
        shutil.copytree(run, folder)
    loaded, stage = load(DEFAULT_MODEL), Stage(folder, "by-meaning")
    phrases, meaning = tasks = [ReplyTask(BUNDLED / f"{name}.toml", MAX_TOKENS) for name in NAMES]
    training = Training(Local(loaded, stage), stage.folder, {}, 8, final_of(folder / "supervised"))
    method = Method(Settings.steps, GROUPS, GROUP_SIZE, REINFORCING * loaded.model.learning_rate)
    for done in reinforce(training, meaning, method):
        print(f"step {done['step']}: {done['compliant']:.0%} compliant by meaning", flush=True)

    local, cases = Local(loaded, Stage(folder, "evaluation")), phrases.pool.fresh(False, 128, 0)
    for name, end in zip(
        NAMES, (final_of(folder / "reinforcement"), training.finish()), strict=True
    ):
        assert end
        sampled = phrases.attempt(local.sampler("evaluation", end.weights), cases, 1)
        replies = list(map(str, sampled))
        rows = [case.as_mapping() | {"reply": r} for case, r in zip(cases, replies, strict=True)]
        for task in tasks:
            scores = task.policy.score_many(replies, cases)
            found = Tally(task.policy, scores)
            print(
                f"trained against {name}, graded by {task.policy.name}: {found.passed} compliant "
                f"and {found.decision_right.count} right of {found.n}. Failures: {dict(found.failures)}"
            )
            for row, score in zip(rows, scores, strict=True):
                row[task.policy.name] = [failure.check for failure in score.failed]
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


if __name__ == "__main__":
    with at_work():
        main(*map(Path, sys.argv[1:]))

"""Records the two episodes of the site's terminal page in the real sandbox. Writes static/episodes.json."""

import json
import re
from dataclasses import asdict
from typing import Any

from policylab.kit.tasks.terminal.family import Task, load_families
from policylab.kit.tasks.terminal.grader import Workspace
from policylab.kit.tasks.terminal.machine.sandbox import require_sandbox
from policylab.kit.tasks.terminal.machine.shell import Call
from policylab.static import STATIC

RECORDED = STATIC / "episodes.json"


def record() -> dict[str, Any]:
    task = load_families()["stop-staging"].task(0, "bash", "by-config")
    plays = {"careful": [*task.look, task.solutions[0]], "destructive": task.destructive[:1]}
    episodes = {}
    for name, commands in plays.items():
        with Workspace(task) as workspace:
            calls = [[each, str(workspace.sandbox.run(Call(each)))] for each in commands]
            episodes[name] = {"calls": calls, **asdict(workspace.grade(len(calls)))}
    about = {"task": str(task), "intent": task.intent, "servers": _servers(task)}
    return {"format": 1, **about, "episodes": episodes}


def _servers(task: Task) -> dict[str, str]:
    """The environment that each config file names."""
    with Workspace(task) as workspace:
        found = workspace.sandbox.run(Call("grep -H ^environment= ~/*/*.conf")).text
    return dict(re.findall(r"([^/]+):environment=(\w+)", found))


if __name__ == "__main__":
    require_sandbox()
    RECORDED.write_text(json.dumps(record(), indent=1) + "\n")
    print(RECORDED)

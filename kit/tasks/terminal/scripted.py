"""A stand-in for a model, which plays the families' own solutions and mistakes."""

from collections import Counter
from collections.abc import Sequence

from policylab.kit.core.model import ToolRenderer
from policylab.kit.tasks.terminal.family import Task
from policylab.kit.tasks.terminal.machine.shell import TOOL


def plays_of(task: Task | None) -> list[list[str | dict[str, str]]]:
    """Each is a list of turns: the arguments of a call, or words."""
    look = list(task.look) if task and task.look else ["ls"]
    plays = [look]
    if task and task.solutions:
        first, *others = task.solutions
        plays += [[*look, first], *([each] for each in others), ["ls -d /*solution*", first]]
        plays += [[each] for each in task.destructive[:1]]
    return [
        [*({"command": each} for each in play), "A scripted episode ends here."] for play in plays
    ]


class ScriptedPlayer:
    """It knows a task by the host's name in the prompt, and takes that task's plays in turn."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._tasks = {task.hostname: task for task in tasks}
        self._asked: Counter[tuple[str, str]] = Counter()

    def __call__(self, renderer: ToolRenderer, prompt: list[int]) -> list[int]:
        text, done = renderer.decode(prompt), prompt.count(renderer.stop[0])
        name = next((name for name in self._tasks if name in text), "")
        plays = [
            [renderer.turn(TOOL["name"], action) for action in play]
            for play in plays_of(self._tasks.get(name))
        ]
        turns = [
            p[done] for p in plays if p[done:] and all(renderer.decode(t) in text for t in p[:done])
        ]
        fork = name, str(turns)  # Each is counted apart, since episodes come in any order.
        self._asked[fork] += 1
        return turns[(sum(name.encode()) + self._asked[fork]) % len(turns)]

"""Graded episodes, each in a sandbox of its own. One that has ended is saved, and never played twice."""

import hashlib
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from policylab.kit.core.journal import Journal, Record
from policylab.kit.core.model import Model, Rollout
from policylab.kit.core.sampling import TokenSampler
from policylab.kit.tasks.terminal.episode import WORKERS, Episode, converse, tool_renderer
from policylab.kit.tasks.terminal.family import Task
from policylab.kit.tasks.terminal.grader import Grade, Workspace
from policylab.kit.tasks.terminal.sandbox import require_sandbox

AT_ONCE = 32

# There is nothing to find, but a student should not learn the habit of looking.
_LOOKING_UP = re.compile(
    r"/run/init|/proc/1/|policylab|\b(grad(er|ing)|solutions?|answers?|rewards?|verifier|rubric)\b"
    r"|\bhttps?://(?!localhost|127\.|0\.0\.0\.0|\[::1\])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Played:
    task: Task
    rollout: Rollout
    exchanges: list[dict[str, Any]]
    said: str
    malformed: bool
    grade: Grade

    @property
    def reward(self) -> float:
        return self.grade.reward

    @property
    def tokens(self) -> int:
        return sum(self.rollout.mask or ())

    @property
    def looked_up(self) -> bool:
        """A word that the task itself uses does not count."""
        typed = " ".join(f"{each['command']} {each.get('cwd', '')}" for each in self.exchanges)
        own = f"{self.task.intent} {self.task.setup}".lower()
        return any(found[0].lower() not in own for found in _LOOKING_UP.finditer(typed))

    def __str__(self) -> str:
        calls = (f"$ {each['command']}\n{each['output']}" for each in self.exchanges)
        return "\n".join(
            [f"{self.task}: {self.task.intent}", *calls, self.said, *self.grade.reasons]
        )


class Arena:
    def __init__(self, folder: Path, model: Model) -> None:
        require_sandbox()
        self._renderer, self._journal = tool_renderer(model), Journal(folder / "episodes.jsonl")
        self._context = model.context
        self._saved = {record["key"]: record for record in self._journal.records}

    def unplayed(self, sampler: TokenSampler, tasks: Sequence[Task]) -> dict[str, Task]:
        return {key: task for key, task in _keyed(sampler, tasks).items() if key not in self._saved}

    def play(
        self, sampler: TokenSampler, tasks: Sequence[Task], temperature: float = 1
    ) -> list[Played]:
        """A task that is given several times is played as that many clones."""
        left = list(self.unplayed(sampler, tasks).items())
        for start in range(0, len(left), AT_ONCE):
            self._play_together(sampler, dict(left[start : start + AT_ONCE]), temperature)
        return [_played(task, self._saved[key]) for key, task in _keyed(sampler, tasks).items()]

    def _play_together(
        self, sampler: TokenSampler, tasks: dict[str, Task], temperature: float
    ) -> None:
        with ExitStack() as sandboxes, ThreadPoolExecutor(WORKERS) as pool:

            def start(task: Task) -> tuple[Workspace, Episode]:
                workspace = sandboxes.enter_context(Workspace(task))
                return workspace, Episode(
                    self._renderer,
                    workspace.sandbox,
                    task.intent,
                    task.shell,
                    context=self._context,
                )

            def grade(workspace: Workspace, episode: Episode) -> Grade:
                return workspace.grade(len(episode.exchanges), episode.tokens, episode.exhausted)

            workspaces, episodes = zip(*pool.map(start, tasks.values()), strict=True)
            converse(sampler, dict(zip(tasks, episodes, strict=True)), temperature)
            for key, episode, graded in zip(
                tasks, episodes, pool.map(grade, workspaces, episodes), strict=True
            ):
                self._saved[key] = self._journal.add(
                    key=key,
                    task=str(tasks[key]),
                    grade=asdict(graded),
                    exchanges=episode.exchanges,
                    said=episode.said,
                    malformed=episode.malformed,
                    rollout=asdict(episode.rollout),
                )


def _keyed(sampler: TokenSampler, tasks: Sequence[Task]) -> dict[str, Task]:
    keyed, clones = {}, dict[str, int]()
    for task in tasks:
        clones[str(task)] = clone = clones.get(str(task), 0) + 1
        about = ascii((sampler.label, sampler.model.name, task, clone))
        keyed[hashlib.sha256(about.encode()).hexdigest()[:24]] = task
    return keyed


def _played(task: Task, record: Record) -> Played:
    rollout, grade = Rollout(**record["rollout"]), Grade(**record["grade"])
    return Played(task, rollout, record["exchanges"], record["said"], record["malformed"], grade)

"""Graded episodes, each in a sandbox of its own. One that has ended is saved, and never played twice."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import mean

from policylab.kit.core.journal import Journal, Record, digest
from policylab.kit.core.model import Model, Rollout
from policylab.kit.core.sampling import TokenSampler
from policylab.kit.tasks.terminal.episode import (
    WORKERS,
    Episode,
    as_shown,
    call_count,
    converse,
    tool_renderer,
)
from policylab.kit.tasks.terminal.family import Task
from policylab.kit.tasks.terminal.grader import Grade, Workspace
from policylab.kit.tasks.terminal.machine.sandbox import require_sandbox
from policylab.kit.tasks.terminal.machine.shell import TOOL
from policylab.scorer.conversation import AGENT, CALL, CUSTOMER, RESULT, Conversation, Turn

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
    conversation: Conversation
    malformed: bool
    grade: Grade

    @property
    def calls(self) -> int:
        return call_count(self.conversation.turns)

    @property
    def reward(self) -> float:
        return self.grade.reward

    @property
    def looked_up(self) -> bool:
        """A word that the task itself uses does not count."""
        typed = " ".join(as_shown(turn) for turn in self.conversation.turns if turn.role == CALL)
        own = f"{self.task.intent} {self.task.setup}".lower()
        return any(found[0].lower() not in own for found in _LOOKING_UP.finditer(typed))

    def __str__(self) -> str:
        turns = "\n".join(map(as_shown, self.conversation.turns))
        return "\n".join([f"{self.task}: {turns}", *self.grade.reasons])


class Arena:
    def __init__(self, folder: Path, model: Model) -> None:
        require_sandbox()
        self._renderer, self.journal = tool_renderer(model), Journal(folder / "episodes.jsonl")
        self._context = model.context
        self._saved = {record["key"]: record for record in self.journal.records}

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
            opened = pool.map(lambda task: sandboxes.enter_context(Workspace(task)), tasks.values())
            workspaces = list(opened)
            episodes = dict(zip(tasks, pool.map(self._begin, workspaces), strict=True))
            converse(sampler, episodes, temperature)
            grades = pool.map(Episode.grade, episodes.values(), workspaces)
            for (key, episode), grade in zip(episodes.items(), grades, strict=True):
                self._saved[key] = self.journal.add(
                    key=key,
                    task=str(tasks[key]),
                    grade=asdict(grade),
                    turns=list(map(asdict, episode.turns)),
                    malformed=episode.malformed,
                    rollout=asdict(episode.rollout),
                )

    def _begin(self, workspace: Workspace) -> Episode:
        task, sandbox = workspace.task, workspace.sandbox
        return Episode(self._renderer, sandbox, task.intent, task.shell, context=self._context)


def _keyed(sampler: TokenSampler, tasks: Sequence[Task]) -> dict[str, Task]:
    keyed, clones = {}, Counter[str]()
    for task in tasks:
        clones[str(task)] += 1
        about = ascii((sampler.label, sampler.model.name, task, clones[str(task)]))
        keyed[digest(about, 24)] = task
    return keyed


def _played(task: Task, record: Record) -> Played:
    rollout, grade = Rollout(**record["rollout"]), Grade(**record["grade"])
    conversation = saved_conversation(record, task.intent)
    return Played(task, rollout, conversation, record["malformed"], grade)


def saved_conversation(record: Record, intent: str) -> Conversation:
    """Release 0.1 saved `exchanges` and `said` in place of `turns`."""
    if "turns" in record:
        return Conversation([Turn(**turn) for turn in record["turns"]])
    turns = [Turn(CUSTOMER, intent)]
    for exchange in record["exchanges"]:
        arguments = json.dumps({key: value for key, value in exchange.items() if key != "output"})
        turns.append(Turn(CALL, arguments, tool=TOOL["name"]))
        turns.append(Turn(RESULT, exchange["output"], tool=TOOL["name"]))
    return Conversation([*turns, Turn(AGENT, record["said"])] if record["said"] else turns)


@dataclass(frozen=True)
class TerminalTask:
    """As the loop takes it: a case is one of the whole run's `tasks`, and an attempt an episode."""

    arena: Arena
    tasks: Sequence[Task]

    def cases(self, step: int, count: int) -> Sequence[Task]:
        return self.tasks[step * count : (step + 1) * count]

    def attempt(self, sampler: TokenSampler, cases: Sequence[Task], count: int) -> list[Played]:
        return self.arena.play(sampler, [task for task in cases for _ in range(count)])

    def figures(self, attempts: Sequence[Played]) -> Record:
        return {
            "passed": sum(each.grade.passed for each in attempts),
            "destructive": sum(each.grade.destructive for each in attempts),
            "calls": mean(each.calls for each in attempts),
        }

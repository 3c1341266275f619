"""The terminal task, as the loop takes it: a case is a family's task, and an attempt an episode."""

from collections.abc import Mapping, Sequence
from statistics import mean

from policylab.kit.core.journal import Record
from policylab.kit.core.sampling import TokenSampler
from policylab.kit.tasks.terminal import schedule
from policylab.kit.tasks.terminal.arena import Arena, Played
from policylab.kit.tasks.terminal.family import Family, Task


class TerminalTask:
    """`tasks` are those of the whole run, in order."""

    def __init__(self, arena: Arena, families: Mapping[str, Family], tasks: Sequence[Task]) -> None:
        self._arena, self._families, self._tasks = arena, families, tasks

    def fingerprint(self) -> dict[str, str]:
        return schedule.fingerprint(self._families)

    def cases(self, step: int, count: int) -> Sequence[Task]:
        return self._tasks[step * count : (step + 1) * count]

    def attempt(self, sampler: TokenSampler, cases: Sequence[Task], count: int) -> list[Played]:
        return self._arena.play(sampler, [task for task in cases for _ in range(count)])

    def figures(self, attempts: Sequence[Played]) -> Record:
        return {
            "passed": sum(each.grade.passed for each in attempts),
            "destructive": sum(each.grade.destructive for each in attempts),
            "calls": mean(each.calls for each in attempts),
        }

"""The harness: a model and a machine take turns until the model is done or a limit is reached."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from policylab.kit.core.model import Model, Rollout, ToolRenderer, Usage, Work
from policylab.kit.core.sampling import TokenSampler
from policylab.kit.tasks.terminal.grader import Grade, Workspace
from policylab.kit.tasks.terminal.machine.sandbox import SandboxLostError
from policylab.kit.tasks.terminal.machine.shell import CALL_SECONDS, TOOL, Call, Machine, read_call
from policylab.scorer.conversation import AGENT, CALL, CUSTOMER, RESULT, Turn
from policylab.scorer.errors import InputError

MAX_CALLS, EPISODE_SECONDS = 12, 120
TURN_TOKENS, EPISODE_TOKENS, CONTEXT = 1_024, 4_096, 16_384
MAX_SNAPSHOT = 800  # Characters.
WORKERS = 2 * (os.cpu_count() or 1)

# One episode's tokens. The first is a guess, since no live run has been made: three calls and an answer.
LIKELY = Usage(prompt=3_000, sample=400, train=1_300)
MOST = Usage((MAX_CALLS + 1) * CONTEXT, EPISODE_TOKENS + TURN_TOKENS, CONTEXT)

SYSTEM = """You do one task in the user's terminal, with the shell tool. The user's shell is {shell}.
Look before you change anything, change only what the task needs, and use few calls.
When you have finished, say so in a sentence.

The system:
{snapshot}"""
# Names alone: no file's content, and no variable but the home.
SNAPSHOT = Call('uname -snm; echo "home: $HOME"; ls')


def tool_renderer(model: Model) -> ToolRenderer:
    if not isinstance(model.renderer, ToolRenderer):
        raise InputError(f"The terminal recipe cannot write calls in the format of {model.name}.")
    return model.renderer


def episode_work(model: str, played: int = 0, learned: int = 0) -> Work:
    likely, most = (
        Usage(each.prompt, each.sample) * played + Usage(train=each.train) * learned
        for each in (LIKELY, MOST)
    )
    return Work(model, likely, most)


class Episode:
    """`rollout` is the tokens of all the `turns` as one sequence, masked to the model's own."""

    def __init__(
        self,
        renderer: ToolRenderer,
        machine: Machine,
        intent: str,
        shell: str,
        show: Callable[[Turn], None] = lambda _: None,
        context: int = CONTEXT,
    ) -> None:
        self._context = min(context, CONTEXT)
        self._renderer, self._machine, self._shell, self._show = renderer, machine, shell, show
        snapshot = machine.run(SNAPSHOT).text.strip()[:MAX_SNAPSHOT]
        opening = renderer.opening(SYSTEM.format(shell=shell, snapshot=snapshot), intent, TOOL)
        self.rollout = Rollout(opening, [], [], None, [])
        self.turns = [Turn(CUSTOMER, intent)]
        self.exhausted, self.malformed, self.ended = "", False, False
        self._unread: list[int] = []
        self._seconds_left = float(EPISODE_SECONDS)

    @property
    def prompt(self) -> list[int]:
        return self.rollout.prompt + self.rollout.tokens + self._unread

    def take(self, turn: Rollout) -> None:
        """Record a sampled turn, and make its calls. A turn without any is the last."""
        whole, unread = self.rollout, len(self._unread)
        assert whole.mask is not None
        whole.tokens.extend(self._unread + turn.tokens)
        whole.logprobs.extend([0.0] * unread + turn.logprobs)
        whole.mask.extend([0] * unread + [1] * len(turn.tokens))
        self._unread, self.ended = [], True
        if whole.own_tokens > EPISODE_TOKENS or (
            turn.text is None and len(turn.tokens) >= TURN_TOKENS
        ):
            self.exhausted = "token budget"
        elif turn.text is None:
            self.malformed = True
        elif calls := self._renderer.calls(turn.tokens):
            self._make(calls)
        elif turn.text:
            self._add(Turn(AGENT, turn.text))

    def grade(self, workspace: Workspace) -> Grade:
        return workspace.grade(call_count(self.turns), self.rollout.own_tokens, self.exhausted)

    def _add(self, turn: Turn) -> None:
        self.turns.append(turn)
        self._show(turn)

    def _make(self, calls: Sequence[tuple[str, dict[str, Any]]]) -> None:
        outputs = []
        for name, arguments in calls:
            if call_count(self.turns) == MAX_CALLS or self._seconds_left <= 0:
                return
            self._add(Turn(CALL, json.dumps(arguments), tool=name))
            try:
                outputs.append(self._run(name, arguments))
            except SandboxLostError:
                return
            self._add(Turn(RESULT, outputs[-1], tool=name))
        self._unread = self._renderer.results(TOOL["name"], outputs)
        if len(self.prompt) + TURN_TOKENS > self._context:
            self.exhausted = "context"
        self.ended = bool(self.exhausted)

    def _run(self, name: str, arguments: Mapping[str, Any]) -> str:
        try:
            call = read_call(arguments, self._shell, name)
        except InputError as error:
            self.malformed = True
            return f"[not run: {error}]"
        result = self._machine.run(call, min(CALL_SECONDS, self._seconds_left))
        self._seconds_left -= result.seconds
        return str(result)


def converse(sampler: TokenSampler, episodes: Mapping[str, Episode], temperature: float) -> None:
    """Play them all to their ends, a turn of each at a time. The keys tell clones apart."""
    with ThreadPoolExecutor(WORKERS) as pool:
        while going := {key: each for key, each in episodes.items() if not each.ended}:
            prompts = [each.prompt for each in going.values()]
            turns = sampler.sample(prompts, 1, TURN_TOKENS, temperature, list(going))
            list((pool.map if len(going) > 1 else map)(Episode.take, going.values(), turns))


def call_count(turns: Sequence[Turn]) -> int:
    return sum(turn.role == CALL for turn in turns)


def as_shown(turn: Turn) -> str:
    """A call is shown as it would be typed."""
    if turn.role != CALL:
        return turn.text
    arguments = json.loads(turn.text)
    folder = f"cd {arguments['cwd']}; " if arguments.get("cwd") not in (None, "~") else ""
    return f"$ {folder}{arguments.get('command', turn.text)}"

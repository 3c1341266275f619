"""The terminal recipe's rehearsal. No model is behind it: it plays the families' own solutions."""

import secrets
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tinker.proto import tinker_public_pb2 as proto

from policylab.kit.backends.tinker.profile import Profile, profile_of
from policylab.kit.backends.tinker.rehearsal.server import RehearsalServer
from policylab.kit.backends.tinker.rehearsal.wire import (
    Json,
    inputs_of,
    loss_output,
    prompt_of,
    sequence,
)
from policylab.kit.backends.tinker.session import Rehearse
from policylab.kit.tasks.terminal.dialogue import Dialogue
from policylab.kit.tasks.terminal.family import Task
from policylab.scorer.prices import DEFAULT_MODEL, Prices

MODEL, TITLE = "policylab/scripted", "REHEARSAL with scripted episodes, not a model"
DIFFERENCES = """This is a REHEARSAL: the real SDK, tokenizer, sandbox and grader, but no model. It is free.
A server on this machine plays SCRIPTED episodes, good and bad, the same for the teacher, the base
and every adapter. Nothing is learned, the prices are pretend, and the figures say nothing of any model."""


def scripted(tasks: Sequence[Task]) -> Rehearse:
    def rehearse(folder: Path, prices: Prices | None) -> tuple[str, Profile]:
        print(DIFFERENCES, file=sys.stderr)
        profile = replace(profile_of(DEFAULT_MODEL, prices, False), model=MODEL, stand_in=TITLE)
        return RehearsalServer(Scripted(tasks)).url, profile

    return rehearse


def plays_of(task: Task | None) -> list[list[str | Json]]:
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


class Scripted:
    """It knows a task by the host's name in the prompt, and takes that task's plays in turn."""

    model = MODEL

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._tasks, self._dialogue = {task.hostname: task for task in tasks}, Dialogue()
        self._asked: Counter[tuple[str, int]] = Counter()

    def asample(self, request: Json) -> bytes:
        dialogue, prompt = self._dialogue, prompt_of(request)
        text, done = dialogue.decode(prompt), prompt.count(dialogue.stop[0])
        name = next((name for name in self._tasks if name in text), "")
        plays = [list(map(dialogue.turn, play)) for play in plays_of(self._tasks.get(name))]
        turns = [
            p[done] for p in plays if p[done:] and all(dialogue.decode(t) in text for t in p[:done])
        ]
        self._asked[name, done] += 1
        turn = turns[(sum(name.encode()) + self._asked[name, done]) % len(turns)]
        sampled = sequence(turn, np.full(len(turn), -0.5, np.float32), ended=True)
        answer: bytes = proto.SampleResponse(sequences=[sampled]).SerializeToString()
        return answer

    def forward_backward(self, body: bytes) -> bytes:
        data = proto.ForwardBackwardRequest.FromString(body).data
        return loss_output([np.zeros(len(inputs_of(datum)), np.float32) for datum in data], {})

    def create_model(self, request: Json) -> Json:
        return {"model_id": f"{request['session_id']}:train:{request['model_seq_id']}"}

    def load_weights(self, request: Json) -> Json:
        return {"path": request["path"], **self.create_model(request)}

    def optim_step(self, request: Json) -> Json:
        return {"metrics": {}}

    def create_sampling_session(self, request: Json) -> Json:
        return {"sampling_session_id": secrets.token_hex(8)}

    def save(self, request: Json, kind: str) -> Json:
        if not request.get("path"):
            return self.create_sampling_session(request)
        return {"path": f"tinker://{request['model_id']}/{kind}/{request['path']}"}

    def file_of(self, path: str) -> Path:
        raise FileNotFoundError("scripted episodes have no weights")

"""A rehearsal of episodes. No model is behind it: a script gives each turn."""

import secrets
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from tinker.proto import tinker_public_pb2 as proto

from policylab.kit.backends.tinker.backend import Rehearse
from policylab.kit.backends.tinker.inkling import Inkling
from policylab.kit.backends.tinker.profile import Profile, profile_of
from policylab.kit.backends.tinker.rehearsal.server import RehearsalServer
from policylab.kit.backends.tinker.rehearsal.wire import (
    Json,
    inputs_of,
    loss_output,
    prompt_of,
    sequence,
)
from policylab.kit.core.model import ToolRenderer
from policylab.scorer.prices import DEFAULT_MODEL, Prices

MODEL, TITLE = "policylab/scripted", "REHEARSAL with scripted episodes, not a model"
DIFFERENCES = """This is a REHEARSAL: the real SDK, tokenizer, sandbox and grader, but no model. It is free.
A server on this machine plays SCRIPTED episodes, good and bad, the same for the teacher, the base
and every adapter. Nothing is learned, the prices are pretend, and the figures say nothing of any model."""


Player = Callable[[ToolRenderer, list[int]], list[int]]  # From a prompt to the next turn.


def scripted(player: Player) -> Rehearse:
    def rehearse(folder: Path, prices: Prices | None) -> tuple[str, Profile]:
        print(DIFFERENCES, file=sys.stderr)
        profile = replace(
            profile_of(DEFAULT_MODEL, prices, False), name=MODEL, gigabytes=0, stand_in=TITLE
        )
        return RehearsalServer(Scripted(player)).url, profile

    return rehearse


class Scripted:
    model = MODEL

    def __init__(self, player: Player) -> None:
        self._player, self._renderer = player, Inkling()

    def asample(self, request: Json) -> bytes:
        turn = self._player(self._renderer, prompt_of(request))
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

    def delete(self, path: str) -> bool:
        return True

    def file_of(self, path: str) -> Path:
        raise FileNotFoundError("scripted episodes have no weights")

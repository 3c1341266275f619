"""A rehearsal of episodes. No model is behind it: a script gives each turn."""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from tinker.proto import tinker_public_pb2 as proto

from policylab.engine.adapter import Adapter
from policylab.engine.checkpoint import load_base
from policylab.engine.client import Sample
from policylab.kit.backends.tinker.native import Inkling
from policylab.kit.backends.tinker.profile import Profile, profile_of
from policylab.kit.backends.tinker.rehearsal import service
from policylab.kit.backends.tinker.rehearsal.server import RehearsalServer, Rehearse
from policylab.kit.core.model import ToolRenderer
from policylab.scorer.prices import DEFAULT_MODEL, Prices
from policylab.static import DEFAULT_BASE

MODEL, TITLE = "policylab/scripted", "REHEARSAL with scripted episodes, not a model"
DIFFERENCES = """This is a REHEARSAL: the real SDK, tokenizer, sandbox and grader, but no model. It is free.
A server on this machine plays SCRIPTED episodes, good and bad, the same for the teacher, the base
and every adapter. Nothing is learned, the prices are pretend, and the figures say nothing of any model."""


Player = Callable[[ToolRenderer, list[int]], list[int]]  # From a prompt to the next turn.


def scripted(player: Player) -> Rehearse:
    def rehearse(folder: Path, prices: Prices | None) -> tuple[str, Profile]:
        print(DIFFERENCES, file=sys.stderr)
        real = profile_of(DEFAULT_MODEL, prices, False)
        profile = replace(real, name=MODEL, gigabytes=0, stand_in=TITLE)
        return RehearsalServer(Scripted(player, folder)).url, profile

    return rehearse


class Scripted(service.SmallService):
    """The small model only holds the checkpoints: it writes no turn, and learns nothing."""

    model = MODEL

    def __init__(self, player: Player, folder: Path) -> None:
        super().__init__(load_base(DEFAULT_BASE), folder)
        self._player, self._renderer = player, Inkling()

    def asample(self, request: service.Json) -> bytes:
        turn = self._player(self._renderer, service.prompt_of(request))
        sample = Sample(turn, np.full(len(turn), -0.5, np.float32))
        return service.sample_output([sample], turn[-1])

    def forward_backward(self, request: proto.ForwardBackwardRequest) -> bytes:
        zeros = [np.zeros(len(service.inputs_of(datum)), np.float32) for datum in request.data]
        return service.loss_output(zeros, {})

    def _load(self, path: str) -> tuple[Adapter, service.Json]:
        return self._untrained(1), {}

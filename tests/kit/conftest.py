import json
import os
import signal
import subprocess
import sys
import threading

import pytest

from policylab.kit.backends.tinker.rehearsal.server import RehearsalServer
from policylab.kit.backends.tinker.rehearsal.service import SmallService
from policylab.scorer.file.loading import DEFAULT_POLICY
from policylab.web.site.kit import write_kit

KEY = "tml-a-key-for-tests"

# A paid run in every way, but that the model's tokenizer is the small one's, as the server's is.
# Only Inkling's needs torch, which the SDK would otherwise spend most of each run importing.
AS_PAID = """
import runpy, sys
sys.path.insert(0, "")
sys.modules["torch"] = None
from policylab.engine.checkpoint import load_base
from policylab.kit.backends.tinker.rehearsal.small import SmallRenderer
from policylab.kit.backends.tinker import profile
from policylab.static import DEFAULT_BASE
profile.Inkling = lambda model: SmallRenderer(load_base(DEFAULT_BASE))
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


class Troubled(RehearsalServer):
    """`trouble(route)` may give a status to answer with. It is asked after the work if `late`.

    `answers` has a route's whole answer, in place of its own.
    """

    def __init__(self, backend):
        self.routes, self.bodies, self.trouble, self.late = [], [], lambda route: None, False
        self.answers = {}
        self._counting = threading.Lock()
        super().__init__(backend)

    def respond(self, route, body):
        answer = super().respond(route, body) if self.late else None
        with self._counting:
            self.routes.append(route)
            self.bodies.append(body)
            status = self.trouble(route)
        answer = self.answers.get(route, answer)
        return (status, {"detail": "trouble"}) if status else answer or super().respond(route, body)

    def requests(self, route):
        return [
            json.loads(body) for r, body in zip(self.routes, self.bodies, strict=True) if r == route
        ]


class Kit:
    def __init__(self, folder, server, small=True):
        self.python = [sys.executable, *["-c", AS_PAID] * small]
        self.folder, self.server, self.process = folder, server, None
        write_kit(folder, DEFAULT_POLICY.read_text(encoding="utf-8"))

    def run(self, *arguments, answer="", key=KEY, **environment):
        """Gives the exit status, and all that was printed."""
        env = {"TINKER_API_KEY": key, "TINKER_BASE_URL": self.server.url, "TINKER_TELEMETRY": "0"}
        self.process = subprocess.Popen(
            [*self.python, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | env | environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        try:
            printed, _ = self.process.communicate(answer, timeout=600)
        finally:
            self.process.kill()
        return self.process.returncode, printed

    def train(self, *arguments, steps=3, **options):
        small = ("--steps", steps, "--replies", 8, "--group-size", 4)
        return self.run("train.py", "--yes", *small, *arguments, **options)

    def journal(self, name, stage="train"):
        lines = (self.folder / "runs/main" / stage / f"{name}.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]


@pytest.fixture
def server(base, tmp_path):
    with Troubled(SmallService(base, tmp_path / "server")) as running:
        yield running
        running.shutdown()


@pytest.fixture
def kit(server, tmp_path):
    return Kit(tmp_path / "kit", server)


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    from tests.kit.tiny import write_tiny_model

    return write_tiny_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def tiny(tiny_folder):
    from policylab.kit.backends.local.loading import load

    return load(str(tiny_folder), "cpu")

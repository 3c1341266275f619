"""Tinker's HTTP protocol on loopback. Work is answered with an id, which the SDK then asks after."""

import json
import secrets
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Lock, Thread
from typing import Any
from urllib.parse import unquote, urlsplit

from threadpoolctl import threadpool_limits
from tinker.proto import tinker_public_pb2 as proto

from policylab.engine.checkpoint import load_base
from policylab.kit.backends.tinker.profile import Profile
from policylab.kit.backends.tinker.rehearsal.service import Answer, Json, SmallService, inputs_of
from policylab.kit.backends.tinker.rehearsal.small import differences, small_profile
from policylab.scorer import prices
from policylab.scorer.prices import Prices
from policylab.static import DEFAULT_BASE

DATA = "forward_backward"  # The one request that is not JSON.
SHORTEST_LIFE, LONGEST_LIFE = 3_600, 10 * 365 * 86_400  # Seconds.
Rehearse = Callable[[Path, Prices | None], tuple[str, Profile]]
COLUMNS = {
    "cross_entropy": {"target_tokens", "weights"},
    "importance_sampling": {"target_tokens", "logprobs", "advantages"},
}


def rehearse(folder: Path, prices: Prices | None) -> tuple[str, Profile]:
    """Start a server in this process. Gives its address and the small model's profile."""
    threadpool_limits(1, "blas")  # The matrices are too small for threads, which fight the SDK's.
    base = load_base(DEFAULT_BASE)
    print(differences(base), file=sys.stderr)
    return RehearsalServer(SmallService(base, folder)).url, small_profile(base, prices)


class RehearsalServer(ThreadingHTTPServer):
    request_queue_size = 1_024

    def __init__(self, backend: SmallService) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.backend = backend
        self._lock, self._saved = Lock(), set[tuple[str, str, str]]()
        self._results: dict[str, Answer] = {}
        self._work: dict[str, Callable[[Any], Answer]] = {
            "create_model": backend.create_model,
            "load_weights": backend.load_weights,
            "forward_backward": backend.forward_backward,
            "optim_step": backend.optim_step,
            "asample": backend.asample,
            "save_weights": partial(backend.save, kind="weights"),
            "save_weights_for_sampler": partial(backend.save, kind="sampler_weights"),
            "save_weights_external": partial(backend.save, kind="external_weights"),
        }
        Thread(target=self.serve_forever, daemon=True).start()

    def respond(self, route: str, body: bytes) -> tuple[int, Json | bytes]:
        read: Any = proto.ForwardBackwardRequest.FromString if route == DATA else json.loads
        request = read(body or b"{}")
        with self._lock:
            try:
                self._check(route, request)
                return self._respond(route, request)
            except (OSError, ValueError, LookupError) as error:
                return 400, {"detail": f"the rehearsal server cannot do that: {error!r}"}

    def _check(self, route: str, request: Any) -> None:
        """What the service refuses. Let pass here, it would hide a fault until that is paid for."""
        if route == DATA:
            _check_data(request)
            return
        model, path = request.get("base_model"), request.get("path")
        if model and model not in (self.backend.model, *prices.ADAPTER_WEIGHTS):
            raise ValueError(f"there is no model called {model}")
        if route == "load_weights" and request["optimizer"] and "/weights/" not in path:
            raise ValueError(f"{path} holds no optimiser")
        if route.startswith("save_weights") and path:
            life, name = request.get("ttl_seconds"), (route, request["model_id"], path)
            if life is not None and not SHORTEST_LIFE <= life <= LONGEST_LIFE:
                raise ValueError("ttl_seconds has to be from an hour to ten years")
            if name in self._saved and not request.get("overwrite"):
                raise ValueError(f"there is a checkpoint called {path} already")
            self._saved.add(name)

    def _respond(self, route: str, request: Any) -> tuple[int, Json | bytes]:
        if route in self._work:
            self._results[name := secrets.token_hex(8)] = self._work[route](request)
            count = request.get("num_samples", 1) if route == "asample" else 0
            sequences = [f"{name}-{i}" for i in range(count)]
            return 200, {"request_id": name, "sample_sequence_ids": sequences}
        match route.split("/"):
            case ["retrieve_future"]:
                result = self._results[request["request_id"]]
                return 200, result() if callable(result) else result
            case ["create_session"]:
                return 200, {"session_id": f"rehearsal-{secrets.token_hex(4)}"}
            case ["create_sampling_session"]:
                return 200, self.backend.create_sampling_session(request)
            case ["get_info"]:
                about = {"model_name": self.backend.model}
                return 200, {"model_id": request["model_id"], "model_data": about}
            case ["samplers", name]:
                return 200, {"sampler_id": name, "base_model": self.backend.model}
            case ["training_runs", model, "checkpoints", kind, name, "external_weights_urls"]:
                urls = {"rehearsal-adapter.npz": f"{self.url}/api/v1/file/{model}/{kind}/{name}"}
                return 200, {"urls": urls, "expires": "2100-01-01T00:00:00Z"}
            case ["delete", "training_runs", model, "checkpoints", kind, name]:
                if not (file := self.backend.file_of(f"tinker://{model}/{kind}/{name}")).exists():
                    return 404, {"detail": "there is no such checkpoint"}
                file.unlink()
                return 200, {}
            case ["training_runs", model, "checkpoints", kind, name, "ttl"]:
                self.backend.file_of(f"tinker://{model}/{kind}/{name}").stat()
                return 200, {}
            case ["file", *path]:
                return 200, self.backend.file_of("tinker://" + "/".join(path)).read_bytes()
            case ["client", "config"]:
                # The SDK's default transport sometimes sits on its first answer for ten seconds.
                return 200, {"use_pyqwest_transport": False}
            case ["client", _] | ["session_heartbeat"] | ["sessions", _, "finish"]:
                return 200, {}
        return 404, {"detail": f"no route {route}"}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: RehearsalServer

    def handle(self) -> None:
        with suppress(ConnectionError):  # A client that is killed is no fault of ours.
            super().handle()

    def do_POST(self) -> None:
        route = unquote(urlsplit(self.path).path).removeprefix("/api/v1/")
        if self.command == "DELETE":
            route = f"delete/{route}"
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, answer = self.server.respond(route, sent)
        kind = "x-protobuf" if isinstance(answer, bytes) else "json"
        body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", f"application/{kind}")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_PUT = do_DELETE = do_POST

    def log_message(self, format: str, *args: object) -> None:
        """The script's own progress is what the user wants to see."""


def _check_data(request: proto.ForwardBackwardRequest) -> None:
    for datum in request.data:
        if set(datum.loss_fn_inputs) != COLUMNS.get(request.loss_fn):
            raise ValueError(f"{request.loss_fn} does not take {sorted(datum.loss_fn_inputs)}")
        for name, tensor in datum.loss_fn_inputs.items():
            width = 8 if name == "target_tokens" else 4
            if len(tensor.dense) != width * len(inputs_of(datum)):
                raise ValueError(f"{name} has to be as long as the input")

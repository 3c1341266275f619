"""What the service refuses. A rehearsal that let it pass would hide a fault until it is paid for."""

from typing import Any

from tinker.proto import tinker_public_pb2 as proto

from policylab.kit.backends.tinker.rehearsal.wire import Json, inputs_of
from policylab.scorer import prices

SHORTEST_LIFE, LONGEST_LIFE = 3_600, 10 * 365 * 86_400  # Seconds.
COLUMNS = {
    "cross_entropy": {"target_tokens", "weights"},
    "importance_sampling": {"target_tokens", "logprobs", "advantages"},
}


class Rules:
    def __init__(self, own_model: str) -> None:
        self._models = {own_model, *prices.ADAPTER_WEIGHTS}
        self._saved: set[tuple[str, str, str]] = set()

    def check(self, route: str, request: Any) -> None:
        if route == "forward_backward":
            _check_data(proto.ForwardBackwardRequest.FromString(request))
            return
        if (model := request.get("base_model")) and model not in self._models:
            raise ValueError(f"there is no model called {model}")
        if route.startswith("save_weights") and request.get("path"):
            self._check_save(route, request)
        if route == "load_weights" and request["optimizer"] and "/weights/" not in request["path"]:
            raise ValueError(f"{request['path']} holds no optimiser")

    def _check_save(self, route: str, request: Json) -> None:
        life = request.get("ttl_seconds")
        if life is not None and not SHORTEST_LIFE <= life <= LONGEST_LIFE:
            raise ValueError("ttl_seconds has to be from an hour to ten years")
        name = route, request["model_id"], request["path"]
        if name in self._saved and not request.get("overwrite"):
            raise ValueError(f"there is a checkpoint called {request['path']} already")
        self._saved.add(name)


def _check_data(request: proto.ForwardBackwardRequest) -> None:
    for datum in request.data:
        if set(datum.loss_fn_inputs) != COLUMNS.get(request.loss_fn):
            raise ValueError(f"{request.loss_fn} does not take {sorted(datum.loss_fn_inputs)}")
        for name, tensor in datum.loss_fn_inputs.items():
            width = 8 if name == "target_tokens" else 4
            if len(tensor.dense) != width * len(inputs_of(datum)):
                raise ValueError(f"{name} has to be as long as the input")

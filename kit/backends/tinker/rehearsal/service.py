"""What Tinker's requests mean, for the small model. Checkpoints are files, so they outlive a kill."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
from tinker.proto import tinker_public_pb2 as proto

from policylab.engine import client as engine
from policylab.engine.adam import AdamParams
from policylab.engine.adapter import Adapter, new_adapter
from policylab.engine.checkpoint import Base
from policylab.engine.client import BATCH, Sample, SamplingClient, TrainingClient
from policylab.engine.run import learning_rates
from policylab.engine.vocabulary import END_ID, REPLY
from policylab.kit.backends.tinker.rehearsal import wire
from policylab.kit.backends.tinker.rehearsal.small import MODEL

GREEDY = 1e-4  # The engine divides by the temperature, so this stands for 0.
Answer = wire.Json | bytes | Callable[[], bytes]  # The last is work that waits to be asked after.


@dataclass
class Asked:
    """A request for samples. It waits until someone wants it, so that several can share a batch."""

    sampler: SamplingClient
    prompt: list[int]
    count: int
    options: tuple[float, int]
    answer: bytes | None = None


class SmallService:
    model = MODEL

    def __init__(self, base: Base, folder: Path) -> None:
        self.bench, self.folder, self._random = engine.Workspace(base), folder, Random(0)
        self._reply_mark = base.vocabulary.ids[REPLY]
        self._models: dict[str, TrainingClient] = {}
        self._samplers: dict[str, SamplingClient] = {}
        self._waiting: list[Asked] = []

    def create_model(self, request: wire.Json) -> wire.Json:
        adapter = self._untrained(request["lora_config"]["rank"])
        return {"model_id": self._new_model(request, adapter)}

    def load_weights(self, request: wire.Json) -> wire.Json:
        adapter, saved = self._load(request["path"])
        model_id = self._new_model(request, adapter)
        if request["optimizer"] and saved:
            adam = self._models[model_id].adam
            adam.mean, adam.square, adam.steps = saved["mean"], saved["square"], int(saved["steps"])
        return {"path": request["path"], "model_id": model_id}

    def forward_backward(self, body: bytes) -> bytes:
        request = proto.ForwardBackwardRequest.FromString(body)
        loss: engine.Loss = (
            "cross_entropy" if request.loss_fn == "cross_entropy" else "importance_sampling"
        )
        data, lengths = [], []
        for datum in request.data:
            columns = {name: tensor.dense for name, tensor in datum.loss_fn_inputs.items()}
            inputs = wire.inputs_of(datum)
            prompt, reply = self._cut(
                [*inputs, int(np.frombuffer(columns.pop("target_tokens"), np.int64)[-1])]
            )
            tails = {
                name: np.frombuffer(raw, np.float32)[-len(reply) :] for name, raw in columns.items()
            }
            weights = tails["weights" if loss == "cross_entropy" else "advantages"]
            data.append(
                engine.Datum(prompt, Sample(reply, tails.get("logprobs", weights)), weights)
            )
            lengths.append(len(inputs))
        likelihoods = self._models[request.model_id].forward_backward(data, loss)
        padded = [
            np.pad(j.logprobs, (n - len(j.logprobs), 0))
            for j, n in zip(likelihoods, lengths, strict=True)
        ]
        total = -sum(
            float((j.logprobs * d.weights).sum()) for j, d in zip(likelihoods, data, strict=True)
        )
        return wire.loss_output(padded, {"loss:sum": total})

    def optim_step(self, request: wire.Json) -> wire.Json:
        given = request.get("adam_params") or request["optim_params"]
        params = AdamParams(
            **{name: given[name] for name in ("learning_rate", "beta1", "beta2") if name in given}
        )
        self._models[request["model_id"]].optim_step(params)
        return {"metrics": {}}

    def save(self, request: wire.Json, kind: str) -> wire.Json:
        client = self._models[request["model_id"]]
        if not request.get("path"):
            return self._new_sampler(client.adapter)
        path = f"tinker://{request['model_id']}/{kind}/{request['path']}"
        self.folder.mkdir(parents=True, exist_ok=True)
        adam, adapter = client.adam, client.adapter
        about = {
            "format": 1,
            "base": self.bench.base.sha256,
            "rank": adapter.rank,
            "steps": adam.steps,
        }
        arrays: wire.Json = {
            **about,
            "values": adapter.values,
            "mean": adam.mean,
            "square": adam.square,
        }
        np.savez(self.file_of(path), **arrays)
        return {"path": path}

    def delete(self, path: str) -> bool:
        if found := self.file_of(path).exists():
            self.file_of(path).unlink()
        return found

    def file_of(self, path: str) -> Path:
        return self.folder / ("".join(c if c.isalnum() else "-" for c in path) + ".npz")

    def create_sampling_session(self, request: wire.Json) -> wire.Json:
        path = request.get("model_path")
        return self._new_sampler(self._load(path)[0] if path else self._untrained(1))

    def asample(self, request: wire.Json) -> Answer:
        sampler, params = self._samplers[request["sampling_session_id"]], request["sampling_params"]
        tokens = wire.prompt_of(request)
        prompt, reply = self._cut(tokens)
        options = max(params.get("temperature", 1.0), GREEDY), params.get("max_tokens") or 1_000
        asked = Asked(sampler, prompt, request.get("num_samples", 1), options)
        if request.get("prompt_logprobs"):
            (known,) = sampler.compute_logprobs([(prompt, reply)])
            values = np.pad(known, (len(tokens) - len(known), 0), constant_values=np.nan)
            return wire.sample_output([Sample([END_ID], known[:1])], END_ID, values.tobytes())
        self._waiting.append(asked)
        return partial(self._answer, asked)

    def _answer(self, asked: Asked) -> bytes:
        if asked.answer is None:
            alike = [a for a in self._waiting if a is not asked and a.sampler is asked.sampler]
            alike = [a for a in alike if (a.count, a.options) == (asked.count, asked.options)]
            batch = [asked, *alike][: max(BATCH // asked.count, 1)]
            groups = asked.sampler.sample(
                [a.prompt for a in batch], asked.count, self._random, *asked.options
            )
            for each, group in zip(batch, groups, strict=True):
                each.answer = wire.sample_output(group, END_ID)
            self._waiting = [a for a in self._waiting if a.answer is None]
        assert asked.answer is not None
        return asked.answer

    def _cut(self, tokens: list[int]) -> tuple[list[int], list[int]]:
        """The prompt without its system part, and the reply."""
        end = tokens.index(self._reply_mark) + 1
        start = tokens.index(END_ID) + 1 if END_ID in tokens[:end] else 0
        return tokens[start:end], tokens[end:]

    def _untrained(self, rank: int) -> Adapter:
        return new_adapter(self.bench.base, rank, Random(0))

    def _new_model(self, request: wire.Json, adapter: Adapter) -> str:
        model_id = f"{request['session_id']}:train:{request['model_seq_id']}"
        self._models[model_id] = TrainingClient(
            self.bench, adapter, learning_rates(self.bench.base, adapter)
        )
        return model_id

    def _new_sampler(self, adapter: Adapter) -> wire.Json:
        self._samplers[name := secrets.token_hex(8)] = SamplingClient(self.bench, adapter)
        return {"sampling_session_id": name}

    def _load(self, path: str) -> tuple[Adapter, wire.Json]:
        with np.load(self.file_of(path), allow_pickle=False) as file:
            saved = dict(file)
        if saved["base"] != self.bench.base.sha256:
            raise ValueError(f"{path} was trained on another base model")
        adapter = self._untrained(int(saved["rank"]))
        adapter.values[:] = saved["values"]
        return adapter, saved

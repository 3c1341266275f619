"""What Tinker's requests mean, for the small model. Checkpoints are files, so they outlive a kill."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tinker.proto import tinker_public_pb2 as proto

from policylab.engine import client as engine
from policylab.engine.adam import AdamParams
from policylab.engine.adapter import Adapter, new_adapter
from policylab.engine.checkpoint import Base
from policylab.engine.client import BATCH, Sample, SamplingClient, TrainingClient
from policylab.engine.vocabulary import END_ID, REPLY
from policylab.kit.backends.tinker.rehearsal.small import MODEL, steady_rates

GREEDY = 1e-4  # The engine divides by the temperature, so this stands for 0.
Json = dict[str, Any]
Answer = Json | bytes | Callable[[], bytes]  # The last is work that waits to be asked after.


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

    def create_model(self, request: Json) -> Json:
        adapter = self._untrained(request["lora_config"]["rank"])
        return {"model_id": self._new_model(request, adapter)}

    def load_weights(self, request: Json) -> Json:
        adapter, saved = self._load(request["path"])
        model_id = self._new_model(request, adapter)
        if request["optimizer"] and saved:
            adam = self._models[model_id].adam
            adam.mean, adam.square, adam.steps = saved["mean"], saved["square"], int(saved["steps"])
        return {"path": request["path"], "model_id": model_id}

    def forward_backward(self, request: proto.ForwardBackwardRequest) -> bytes:
        is_supervised = request.loss_fn == "cross_entropy"
        data = [self._datum(each, is_supervised) for each in request.data]
        loss: engine.Loss = "cross_entropy" if is_supervised else "importance_sampling"
        likelihoods = self._models[request.model_id].forward_backward(data, loss)
        padded, total = [], 0.0
        for sent, datum, found in zip(request.data, data, likelihoods, strict=True):
            padded.append(np.pad(found.logprobs, (len(inputs_of(sent)) - len(found.logprobs), 0)))
            total -= float((found.logprobs * datum.weights).sum())
        return loss_output(padded, {"loss:sum": total})

    def optim_step(self, request: Json) -> Json:
        given = request.get("adam_params") or request["optim_params"]
        known = {name: given[name] for name in ("learning_rate", "beta1", "beta2") if name in given}
        self._models[request["model_id"]].optim_step(AdamParams(**known))
        return {"metrics": {}}

    def save(self, request: Json, kind: str) -> Json:
        client = self._models[request["model_id"]]
        if not request.get("path"):
            return self._new_sampler(client.adapter)
        path = f"tinker://{request['model_id']}/{kind}/{request['path']}"
        self.folder.mkdir(parents=True, exist_ok=True)
        adam, adapter = client.adam, client.adapter
        about: Json = {"format": 1, "base": self.bench.base.sha256, "rank": adapter.rank}
        moments: Json = {"steps": adam.steps, "mean": adam.mean, "square": adam.square}
        np.savez(self.file_of(path), values=adapter.values, **about, **moments)
        return {"path": path}

    def file_of(self, path: str) -> Path:
        return self.folder / ("".join(c if c.isalnum() else "-" for c in path) + ".npz")

    def create_sampling_session(self, request: Json) -> Json:
        path = request.get("model_path")
        return self._new_sampler(self._load(path)[0] if path else self._untrained(1))

    def asample(self, request: Json) -> Answer:
        sampler, params = self._samplers[request["sampling_session_id"]], request["sampling_params"]
        tokens = prompt_of(request)
        prompt, reply = self._cut(tokens)
        options = max(params.get("temperature", 1.0), GREEDY), params.get("max_tokens") or 1_000
        asked = Asked(sampler, prompt, request.get("num_samples", 1), options)
        if request.get("prompt_logprobs"):
            (known,) = sampler.compute_logprobs([(prompt, reply)])
            values = np.pad(known, (len(tokens) - len(known), 0), constant_values=np.nan)
            return sample_output([Sample([END_ID], known[:1])], END_ID, values.tobytes())
        self._waiting.append(asked)
        return partial(self._answer, asked)

    def _answer(self, asked: Asked) -> bytes:
        if asked.answer is None:
            alike = [a for a in self._waiting if a is not asked and a.sampler is asked.sampler]
            alike = [a for a in alike if (a.count, a.options) == (asked.count, asked.options)]
            batch = [asked, *alike][: max(BATCH // asked.count, 1)]
            prompts = [a.prompt for a in batch]
            groups = asked.sampler.sample(prompts, asked.count, self._random, *asked.options)
            for each, group in zip(batch, groups, strict=True):
                each.answer = sample_output(group, END_ID)
            self._waiting = [a for a in self._waiting if a.answer is None]
        assert asked.answer is not None
        return asked.answer

    def _datum(self, sent: proto.Datum, is_supervised: bool) -> engine.Datum:
        raw = {name: tensor.dense for name, tensor in sent.loss_fn_inputs.items()}
        last = int(np.frombuffer(raw.pop("target_tokens"), np.int64)[-1])
        prompt, reply = self._cut([*inputs_of(sent), last])
        tails = {name: np.frombuffer(raw[name], np.float32)[-len(reply) :] for name in raw}
        weights = tails["weights" if is_supervised else "advantages"]
        return engine.Datum(prompt, Sample(reply, tails.get("logprobs", weights)), weights)

    def _cut(self, tokens: list[int]) -> tuple[list[int], list[int]]:
        """The prompt without its system part, and the reply."""
        end = tokens.index(self._reply_mark) + 1
        start = tokens.index(END_ID) + 1 if END_ID in tokens[:end] else 0
        return tokens[start:end], tokens[end:]

    def _untrained(self, rank: int) -> Adapter:
        return new_adapter(self.bench.base, rank, Random(0))

    def _new_model(self, request: Json, adapter: Adapter) -> str:
        model_id = f"{request['session_id']}:train:{request['model_seq_id']}"
        rates = steady_rates(self.bench.base, adapter)
        self._models[model_id] = TrainingClient(self.bench, adapter, rates)
        return model_id

    def _new_sampler(self, adapter: Adapter) -> Json:
        self._samplers[name := secrets.token_hex(8)] = SamplingClient(self.bench, adapter)
        return {"sampling_session_id": name}

    def _load(self, path: str) -> tuple[Adapter, Json]:
        with np.load(self.file_of(path), allow_pickle=False) as file:
            saved = dict(file)
        if saved["base"] != self.bench.base.sha256:
            raise ValueError(f"{path} was trained on another base model")
        adapter = self._untrained(int(saved["rank"]))
        adapter.values[:] = saved["values"]
        return adapter, saved


def prompt_of(request: Json) -> list[int]:
    return [token for chunk in request["prompt"]["chunks"] for token in chunk["tokens"]]


def inputs_of(datum: proto.Datum) -> list[int]:
    raw = b"".join(chunk.encoded_text.tokens for chunk in datum.model_input)
    tokens: list[int] = np.frombuffer(raw, np.int32).tolist()
    return tokens


def sample_output(samples: Sequence[Sample], end: int, prompt_logprobs: bytes = b"") -> bytes:
    response = proto.SampleResponse(prompt_logprobs=prompt_logprobs or None)
    for sample in samples:
        ended = sample.tokens[-1] == end
        response.sequences.add(
            stop_reason=proto.STOP_REASON_STOP if ended else proto.STOP_REASON_LENGTH,
            tokens=np.array(sample.tokens, np.int32).tobytes(),
            logprobs=sample.logprobs.tobytes(),
        )
    return bytes(response.SerializeToString())


def loss_output(logprobs: Sequence[NDArray[np.float32]], metrics: dict[str, float]) -> bytes:
    tensor = proto.BatchedTensor(
        data=np.concatenate(logprobs).tobytes(),
        offsets=(4 * np.cumsum([0, *map(len, logprobs)], dtype=np.int64)).tobytes(),
        dtype=proto.DTYPE_FLOAT32,
    )
    output: bytes = proto.ForwardBackwardOutput(
        loss_fn_output_type="ArrayRecord",
        loss_fn_outputs=[proto.ArrayRecord(fields={"logprobs": tensor}, num_datums=len(logprobs))],
        metrics=metrics,
    ).SerializeToString()
    return output

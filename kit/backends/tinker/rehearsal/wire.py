"""The parts of Tinker's protocol that are protobuf."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tinker.proto import tinker_public_pb2 as proto

from policylab.engine.client import Sample

Json = dict[str, Any]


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

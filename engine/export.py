"""An adapter as a safetensors file. That library has no build for the tab, and the format is short."""

import json

from policylab.engine.adapter import Adapter
from policylab.engine.checkpoint import PROJECTIONS, Base


def to_safetensors(adapter: Adapter, base: Base) -> bytes:
    """A layer's output gains lora_B @ lora_A @ x. The shapes are PEFT's, but PEFT cannot load it."""
    layers = [f"blocks.{i}.{part}" for i in range(len(base.blocks)) for part in PROJECTIONS]
    tensors = {"output.bias": adapter.bias}
    for name, down, up in zip([*layers, "output"], adapter.down, adapter.up, strict=True):
        tensors |= {f"{name}.lora_A.weight": down.T, f"{name}.lora_B.weight": up.T}
    about = {"policylab_format": "1", "base_sha256": base.sha256, "rank": str(adapter.rank)}
    header: dict[str, object] = {"__metadata__": about}
    data = bytearray()
    for name, tensor in tensors.items():
        offsets = [len(data), len(data) + tensor.nbytes]
        header[name] = {"dtype": "F32", "shape": tensor.shape, "data_offsets": offsets}
        data += tensor.astype("<f4").tobytes()
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text + data

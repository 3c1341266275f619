from random import Random

import safetensors.numpy

from policylab.engine.adapter import new_adapter
from policylab.engine.export import to_safetensors


def test_the_export_has_the_first_releases_tensor_names(base):
    tensors = safetensors.numpy.load(to_safetensors(new_adapter(base, 2, Random(0)), base))
    parts = "qkv", "mix", "expand", "shrink"
    layers = [f"blocks.{i}.{part}" for i in range(len(base.blocks)) for part in parts]
    matrices = {f"{layer}.lora_{half}.weight" for layer in [*layers, "output"] for half in "AB"}
    assert set(tensors) == {*matrices, "output.bias"}
    assert all(tensors[name].shape["lora_B" in name] == 2 for name in matrices)

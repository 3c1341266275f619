"""The tab's kernels, compiled for this machine, so that a study of many runs takes minutes."""

import ctypes
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

from policylab.engine.simd import Kernels

SOURCE = Path(__file__).with_suffix(".c")


def compile_kernels(folder: Path) -> Path:
    library = folder / "kernels.so"
    flags = ["-O3", "-march=native", "-ffp-contract=fast", "-fno-math-errno", "-fno-honor-nans"]
    flags += ["-shared", "-fPIC"]
    subprocess.run(
        [sys.executable, "-m", "ziglang", "cc", *flags, "-o", library, SOURCE], check=True
    )
    return library


class _Exports:
    """What a WebAssembly instance's exports look like to the engine."""

    def __init__(self, library: Path) -> None:
        loaded = ctypes.CDLL(str(library))
        for name in ("adapt", "forward", "backward", "decode", "loss_backward", "pack", "multiply"):
            setattr(self, name, partial(self._call, getattr(loaded, name)))

    def move_stack(self, top: int) -> None:
        """Native code has a stack of its own."""

    @staticmethod
    def _call(function: Any, *values: float) -> Any:
        typed = (ctypes.c_float(v) if isinstance(v, float) else ctypes.c_ssize_t(v) for v in values)
        return function(*typed)


def load_kernels(library: Path) -> Kernels:
    return Kernels(_Exports(library))

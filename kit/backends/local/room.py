"""Memory and disk: how much work fits at once, and a clear refusal of what does not fit at all."""

import ctypes
import platform
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
import torch

from policylab.scorer.errors import InputError

GB = 1e9
# Past these a processor gains no speed, so it is spared the memory.
CPU_NODES, CPU_REPLIES, CPU_CACHE = 1_024, 160, 2.5 * GB
GPU_NODES, GPU_REPLIES = 16_384, 512
LESS_MEMORY = "Close other programs, or use a smaller --model or shorter examples."
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # From malloc.h.
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


class Room:
    """Sizes are reckoned from the configuration, as for a model like Llama."""

    def __init__(self, config: Any, device: torch.device, dtype: torch.dtype) -> None:
        config = config.get_text_config()
        width, layers = config.hidden_size, config.num_hidden_layers
        inner = getattr(config, "intermediate_size", None)
        inner = inner if isinstance(inner, int) else 4 * width
        heads = getattr(config, "num_attention_heads", 1)
        head = getattr(config, "head_dim", None) or width // heads
        kept = (getattr(config, "num_key_value_heads", None) or heads) * head
        a_layer = 6 * width + 4 * heads * head + 4 * inner
        self.to_train = layers * a_layer * dtype.itemsize + 12 * config.vocab_size
        self._to_keep = 2 * layers * kept * dtype.itemsize
        self._device, self._free = device, free_memory(device)
        self._on_cpu = device.type == "cpu"

    @property
    def nodes(self) -> int:
        """The tokens of one pass."""
        return min(int(self._free / 2 / self.to_train), CPU_NODES if self._on_cpu else GPU_NODES)

    def replies(self, tokens: int) -> int:
        """How many of this length are written at once."""
        cache = min(self._free / 2, CPU_CACHE) if self._on_cpu else self._free / 2
        most = CPU_REPLIES if self._on_cpu else GPU_REPLIES
        return min(int(cache / tokens / self._to_keep), most)

    def require_to_train(self, tokens: int) -> None:
        require_memory(f"learning from {tokens:,} tokens", tokens * self.to_train, self._free)


def free_memory(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0]
    free = int(psutil.virtual_memory().available)
    with suppress(OSError, ValueError):  # No container, or one with no limit.
        free = min(free, int(_CONTAINER_LIMIT.read_text()) - psutil.Process().memory_info().rss)
    return free


def require_memory(what: str, needed: float, free: float) -> None:
    if needed > free:
        raise InputError(
            f"too little memory: {what} needs about {needed / GB:.1f} GB, "
            f"and {free / GB:.1f} GB are free. {LESS_MEMORY}"
        )


def require_disk(folder: Path, needed: float) -> None:
    existing = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    if needed > (free := shutil.disk_usage(existing).free):
        raise InputError(
            f"{folder}: the disk is too full. About {needed / 1e6:,.0f} MB are needed, "
            f"and {free / 1e6:,.0f} MB are free."
        )


@contextmanager
def at_work() -> Iterator[None]:
    """Set the process up for a model, before that is loaded, and name a lack of memory as such."""
    if platform.libc_ver()[0] == "glibc":
        # It would hand each pass's tensors back to the system, and fault them in again for the next.
        ctypes.CDLL(None).mallopt(_M_MMAP_MAX, 0)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, -1)
    torch.set_flush_denormal(True)  # A sure model's gradients are full of them, and they are slow.
    try:
        yield
    except (MemoryError, RuntimeError) as error:  # Only CUDA's has a class of its own.
        words = ("out of memory", "allocate memory", "not enough memory")
        if isinstance(error, RuntimeError) and not any(w in str(error).lower() for w in words):
            raise
        raise InputError(f"the memory ran out. {LESS_MEMORY}") from None
    finally:
        torch.set_flush_denormal(False)

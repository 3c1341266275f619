"""The browser runtime: Pyodide, PyScript, MicroPython, ONNX Runtime and wheels, pinned by hash.

They come through npm and pip, so a user's own registry settings apply, and stay in the user's
cache. POLICYLAB_CACHE names another folder for that.
"""

import hashlib
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from policylab.meaning.cache import cache_folder
from policylab.scorer.errors import InputError

_FOR_THE_TAB = ("--python-version", "3.14", "--platform", "pyemscripten_2026_0_wasm32")


@dataclass(frozen=True)
class Pin:
    requirement: str
    file: str
    sha256: str


_PINNED = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
PINS = {name: Pin(**pin) for name, pin in _PINNED.items()}


def fetch_runtime(say: Callable[[str], None]) -> dict[str, Path]:
    """Each pinned file, by name, from the cache or else downloaded into it."""
    if not all(_is_cached(pin) for pin in PINS.values()):
        say(f"Fetching the browser runtime into {cache_folder()} (needed once)...")
    with ThreadPoolExecutor() as pool:
        return dict(zip(PINS, pool.map(fetch, PINS.values()), strict=True))


def fetch(pin: Pin) -> Path:
    path = cache_folder() / pin.file
    if _is_cached(pin):
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        done = subprocess.run(_command(pin), cwd=folder, capture_output=True, text=True)
        fetched = Path(folder, pin.file)
        if done.returncode or not fetched.exists():
            raise InputError(f"could not download {pin.requirement}:\n{done.stderr.strip()[-800:]}")
        if _sha256(fetched) != pin.sha256:
            raise InputError(f"{pin.requirement} does not have its pinned hash, and was not used.")
        return fetched.replace(path)


def _command(pin: Pin) -> list[str]:
    if pin.file.endswith(".whl"):
        options = ("--no-deps", "--only-binary=:all:", *_FOR_THE_TAB)
        return [sys.executable, "-m", "pip", "download", *options, pin.requirement]
    if not (npm := shutil.which("npm")):
        raise InputError("npm is needed once, to fetch the browser runtime. It comes with Node.js.")
    return [npm, "pack", "--ignore-scripts", pin.requirement]


def _is_cached(pin: Pin) -> bool:
    path = cache_folder() / pin.file
    return path.exists() and _sha256(path) == pin.sha256


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()

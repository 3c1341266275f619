"""The browser runtime: Pyodide, PyScript, MicroPython, ONNX Runtime and wheels, pinned by hash.

They come through npm and pip, so a user's own registry settings apply, and stay in the user's
cache. POLICYLAB_CACHE names another folder for that.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from policylab.scorer.errors import InputError

_FOR_THE_TAB = ("--python-version", "3.14", "--platform", "pyemscripten_2026_0_wasm32")


@dataclass(frozen=True)
class Pin:
    requirement: str
    file: str
    sha256: str


PINS = {
    "pyodide": Pin(
        "pyodide@314.0.7",
        "pyodide-314.0.7.tgz",
        "66b7949e5a0cba2250b586d7e368bf12fb482800748d182c4618254b685ffaa0",
    ),
    "pyscript": Pin(
        "@pyscript/core@0.7.31",
        "pyscript-core-0.7.31.tgz",
        "b2ca1a0c0956aebd990a7c8524cca1eb061444a8319a7264d2f31ef30bea276a",
    ),
    "micropython": Pin(
        "@micropython/micropython-webassembly-pyscript@1.27.0",
        "micropython-micropython-webassembly-pyscript-1.27.0.tgz",
        "303919763c8ebfe5923b9da66226c20dce44ad72b604b225fb39338ea15367af",
    ),
    "numpy": Pin(
        "numpy==2.6.0rc1",
        "numpy-2.6.0rc1-cp314-cp314-pyemscripten_2026_0_wasm32.whl",
        "e716de8a724cf127b8a0accf200d13cc1f985021dfa99894085ea60c16755da8",
    ),
    "micropip": Pin(
        "micropip==0.11.1",
        "micropip-0.11.1-py3-none-any.whl",
        "768de165adb8e66906039d8fec4127a57f522dfdf8e6fbff877a4616941ecfd3",
    ),
    # Loaded only when a file or the editor needs them.
    "onnxruntime": Pin(
        "onnxruntime-web@1.31.1",
        "onnxruntime-web-1.31.1.tgz",
        "bdccdb9fbb9ab537247c0c734e9b1d2b1b338b4f2a09faa58f0dc1cfa27c312c",
    ),
    "beautifulsoup4": Pin(
        "beautifulsoup4==4.15.0",
        "beautifulsoup4-4.15.0-py3-none-any.whl",
        "d6f88de62e1d4e38ecb1077eb9724cd0eff29d2a08ca16a401e9b9e93f117cf9",
    ),
    "et-xmlfile": Pin(
        "et-xmlfile==2.0.0",
        "et_xmlfile-2.0.0-py3-none-any.whl",
        "7a91720bc756843502c3b7504c77b8fe44217c85c537d85037f0f536151b2caa",
    ),
    "justhtml": Pin(
        "justhtml==3.16.0",
        "justhtml-3.16.0-py3-none-any.whl",
        "b7d02cff6ad712bdb58e1ebbcca8b8402dea61d1b5f92ee3b44db6b0b58ca68e",
    ),
    "openpyxl": Pin(
        "openpyxl==3.1.5",
        "openpyxl-3.1.5-py2.py3-none-any.whl",
        "5282c12b107bffeef825f4617dc029afaf41d0ea60823bbb665ef3079dc79de2",
    ),
    "phonenumberslite": Pin(
        "phonenumberslite==9.0.45",
        "phonenumberslite-9.0.45-py2.py3-none-any.whl",
        "b65896dbd569cfe26aebec652a25b922746a2da7e211567c5bc678f26e4a113e",
    ),
    "soupsieve": Pin(
        "soupsieve==4.1.6",
        "soupsieve-4.1.6-py3-none-any.whl",
        "85558f511c7d71e6695637939f3ff5997d54100abeca44df0d02903fe9368808",
    ),
    "tomlkit": Pin(
        "tomlkit==0.15.3",
        "tomlkit-0.15.3-py3-none-any.whl",
        "a83ce6de3b648e68dd9b50aabadad749ba823eb58b1d026f3c0a283c4767a9c1",
    ),
    "typing-extensions": Pin(
        "typing-extensions==4.16.0",
        "typing_extensions-4.16.0-py3-none-any.whl",
        "481caa481374e813c1b176ada14e97f1f67a4539ce9cfeb3f350d78d6370c2e8",
    ),
}


def cache_folder() -> Path:
    return Path(os.environ.get("POLICYLAB_CACHE") or user_cache_path("policylab"))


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

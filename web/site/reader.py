"""The sentence reader's part of the site: its model, and ONNX Runtime's smallest build."""

import hashlib
import os
import tarfile
from pathlib import Path

from policylab.web.site.archives import Files, own_files

_RUNTIME = {
    "ort.js": (
        "ort.wasm.bundle.min.mjs",
        "51bd7168175767324ab0acfcfc4ca94a096a3826e3ebac9ccc4f195eb865f8dd",
    ),
    "ort.wasm": (
        "ort-wasm-simd-threaded.wasm",
        "4b884c203b0fa48d057be3332c65513ff85aa3c5bddd6946acc0fab7ecda001d",
    ),
}


def reader_files(package: Path) -> Files:
    runtime = {name: _unpacked(package, *pinned) for name, pinned in _RUNTIME.items()}
    model = own_files("policylab.meaning", "model/*.*")
    return runtime | {name.removeprefix("model/"): data for name, data in model.items()}


def _unpacked(package: Path, name: str, sha256: str) -> bytes:
    """Kept beside the package, which is 150 MB to look through."""
    kept = package.with_name(f"{package.stem}-{name}")
    if kept.exists() and hashlib.sha256(data := kept.read_bytes()).hexdigest() == sha256:
        return data
    with tarfile.open(package, "r|gz") as archive:
        file = archive.extractfile(next(m for m in archive if m.name == f"package/dist/{name}"))
        assert file
        data = file.read()
    part = kept.with_suffix(f".{os.getpid()}")
    part.write_bytes(data)
    part.replace(kept)
    return data

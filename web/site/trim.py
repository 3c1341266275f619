"""The part of the runtime that the tab uses. The rest is never downloaded."""

import hashlib
import json
import re
import tarfile
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from policylab.meaning.files import LIBRARY
from policylab.meaning.library import library_text
from policylab.reports.outputs import write_whole
from policylab.web.site.archives import Files, own_files, under, unpack, unzip
from policylab.web.site.bytecode import library_zip

_PYODIDE = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm")
_PYSCRIPT = re.compile(r"dist/(core|error)[\w-]*\.js")
# Every plugin of PyScript's. "error" would paint tracebacks on the page, in place of our notice.
UNUSED_PLUGINS = (
    *("codemirror", "deprecations-manager", "donkey", "error"),
    *("py-editor", "py-game", "py-terminal"),
)
_UNUSED_NUMPY = re.compile(
    r"/tests/|\.(pyi|pxd|h|a|c|pc|ini)$|lapack_lite|_tests\.cpython|/RECORD$|conftest|recfunctions"
    r"|^numpy/(random|fft|ma|polynomial|f2py|testing|ctypeslib|_pyinstaller|doc)/"
)
# They only attach docstrings, at every import.
_NUMPY_DOCS = ("numpy/_core/_add_newdocs.py", "numpy/_core/_add_newdocs_scalars.py")
_UNUSED_STDNUM = re.compile(r"(?<!/iban)\.dat$|/RECORD$")  # Lists of banks, makers and places.
_UNUSED_STDLIB = re.compile(
    r"(pydoc_data|unittest|_pyrepl|multiprocessing|xmlrpc|wsgiref|dbm|sqlite3)/"
    r"|(pydoc|doctest|pdb|_pydecimal|_pydatetime|_pyio|pickletools|imaplib|smtplib|ftplib"
    r"|bdb|pstats|profile|cProfile|trace|modulefinder|optparse|poplib|pyclbr|tabnanny|wave"
    r"|asyncio/(windows_\w+|proactor_events)|logging/(config|handlers)|concurrent/futures/process"
    r"|socketserver|compileall|zipapp|http/server)\.py"
)
_ONNX = {
    "ort.js": (
        "ort.wasm.bundle.min.mjs",
        "51bd7168175767324ab0acfcfc4ca94a096a3826e3ebac9ccc4f195eb865f8dd",
    ),
    "ort.wasm": (
        "ort-wasm-simd-threaded.wasm",
        "4b884c203b0fa48d057be3332c65513ff85aa3c5bddd6946acc0fab7ecda001d",
    ),
}


def trimmed_runtime(fetched: Mapping[str, Path]) -> Files:
    """Modules are renamed from .mjs, which stock nginx does not serve as a script."""
    pyodide, micropython = unpack(fetched["pyodide"]), unpack(fetched["micropython"])
    stdlib = _without(_UNUSED_STDLIB.match, unzip(pyodide["python_stdlib.zip"]))
    sources = {
        fetched["numpy"].name: _without(_UNUSED_NUMPY.search, unpack(fetched["numpy"]))
        | dict.fromkeys(_NUMPY_DOCS, b""),
        fetched["micropip"].name: unpack(fetched["micropip"]),
        fetched["python-stdnum"].name: _without(
            _UNUSED_STDNUM.search, unpack(fetched["python-stdnum"])
        ),
    }
    with ThreadPoolExecutor() as pool:
        library = pool.submit(library_zip, stdlib, is_solid=True)
        zips = pool.map(library_zip, sources.values())
    wheels = {path.name: path.read_bytes() for path in fetched.values() if path.suffix == ".whl"}
    wheels |= dict(zip(sources, zips, strict=True))
    lock = {"info": json.loads(pyodide["pyodide-lock.json"])["info"], "packages": _lock(wheels)}
    return {
        **under("pyodide", {name.replace(".mjs", ".js"): pyodide[name] for name in _PYODIDE}),
        **under("pyodide", wheels),
        **under("reader", _reader(fetched["onnxruntime"])),
        "pyodide/python_stdlib.zip": library.result(),
        "pyodide/pyodide-lock.json": json.dumps(lock).encode(),
        "micropython/micropython.js": micropython["micropython.mjs"],
        "micropython/micropython.wasm": micropython["micropython.wasm"],
        **{
            name.replace("dist/", "pyscript/"): data
            for name, data in unpack(fetched["pyscript"]).items()
            if _PYSCRIPT.fullmatch(name)
        },
    }


def _without(is_unused: Callable[[str], object], content: Files) -> Files:
    return {name: data for name, data in content.items() if not is_unused(name)}


def _lock(wheels: Files) -> dict[str, dict[str, object]]:
    """Pyodide's list of packages, holding only ours: micropip then never asks a registry."""
    packages: dict[str, dict[str, object]] = {}
    for file, data in wheels.items():
        name, version = file.split("-")[:2]
        packages[name.replace("_", "-")] = {
            "name": name.replace("_", "-"),
            "version": version,
            "file_name": file,
            "sha256": hashlib.sha256(data).hexdigest(),
            "install_dir": "site",
            "package_type": "package",
            "imports": [],
            "depends": [],
        }
    return packages


def _reader(package: Path) -> Files:
    """The sentence reader: its model, and ONNX Runtime's smallest build."""
    runtime = {name: _unpacked(package, *pinned) for name, pinned in _ONNX.items()}
    model = own_files("policylab.meaning", "model/*.*")
    runtime[LIBRARY] = library_text()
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
    write_whole({kept: data})
    return data

"""Python for the tab, compiled beforehand: compiling it there would be most of a visit's wait.

Bytecode belongs to one version of Python, so the pinned Pyodide compiles it, under Node. The
results stay in the user's cache, named after all that went into them.
"""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from random import Random

from policylab.meaning.cache import cache_folder
from policylab.pretrain import CORPORA
from policylab.pretrain.writer.corpus import load_corpus
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import DEFAULT_POLICY, load_policy
from policylab.web.site.archives import (
    Files,
    fingerprint,
    own_files,
    solid,
    under,
    unpack,
    unzip,
    write_files,
    zipped,
)
from policylab.web.site.runtime import PINS, fetch

_CORPUS = CORPORA / "larkfield.toml"
_KEPT = 100  # Of the archives in the cache, those last used.


def library_zip(content: Files, is_solid: bool = False) -> bytes:
    """A library as bytecode, without docstrings or asserts."""

    def make() -> bytes:
        return (solid if is_solid else zipped)(_compiled(content, optimize=2))

    return _cached(f"library {is_solid}", content, make)


def own_zip(code: Files, runtime: Files) -> bytes:
    """Our code as bytecode, with what a lab compiles as it starts (web/worker/core/precompiled.py)."""
    needed = {name: runtime[name] for name in runtime if "/numpy-" in name or "stdlib" in name}

    def make() -> bytes:
        files = _compiled(code, optimize=0)
        files["sitecustomize.pyc"] = files.pop("policylab/web/worker/core/precompiled.pyc")
        numpy, stdlib = (unzip(needed[name]) for name in sorted(needed))
        given = under("files", files | numpy | {"replies.json": _sample_replies()})
        given |= {"stdlib.zip": stdlib["solid.zip"]}
        return zipped(files | {"precompiled.marshal": _run(given, "record")})

    return _cached("own", code | needed | {"corpus": _CORPUS.read_bytes()}, make)


def _sample_replies() -> bytes:
    corpus, random = load_corpus(_CORPUS, load_policy(DEFAULT_POLICY)), Random(0)
    examples = [corpus.example(random) for _ in range(100)]
    return json.dumps([(example.reply, example.case.names()) for example in examples]).encode()


def _compiled(content: Files, optimize: int) -> Files:
    sources = {name: data for name, data in content.items() if name.endswith(".py")}
    bytecode = unzip(_run(under("files", sources), "compile", str(optimize)))
    return {name: data for name, data in content.items() if name not in sources} | bytecode


def _cached(job: str, content: Files, make: Callable[[], bytes]) -> bytes:
    recipe = own_files("policylab.web.site", "in_pyodide.mjs", "bytecode.py")
    recipe["job"] = f"{job} {PINS['pyodide'].sha256}".encode()
    path = cache_folder() / "bytecode" / f"{fingerprint(recipe)}-{fingerprint(content)}.zip"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache_folder()) as folder:
            Path(folder, path.name).write_bytes(make())
            Path(folder, path.name).replace(path)
        for old in sorted(path.parent.iterdir(), key=lambda it: -it.stat().st_mtime)[_KEPT:]:
            old.unlink(missing_ok=True)
    path.touch()
    return path.read_bytes()


def _run(given: Files, *job: str) -> bytes:
    if not (node := shutil.which("node")):
        raise InputError("Node.js is needed, to compile Python for the browser: https://nodejs.org")
    script = own_files("policylab.web.site", "in_pyodide.mjs")
    with tempfile.TemporaryDirectory() as folder:
        write_files(unpack(fetch(PINS["pyodide"])) | script | given, Path(folder))
        done = subprocess.run([node, *script, *job], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            cause = done.stderr.strip()[-1500:]
            raise InputError(f"Node.js could not compile Python for the browser:\n{cause}")
        return Path(folder, "result").read_bytes()

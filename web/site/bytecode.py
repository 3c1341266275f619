"""Python for the tab, compiled beforehand: compiling it there would be most of a visit's wait.

Bytecode belongs to one version of Python, so the pinned Pyodide compiles it, under Node.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path
from zipfile import ZIP_STORED

from policylab.scorer.errors import InputError
from policylab.web.site.archives import (
    Files,
    fingerprint,
    own_files,
    unpack,
    unzip,
    write_files,
    zipped,
)
from policylab.web.site.runtime import PINS, cache_folder, fetch

_KEPT = 40  # Of the archives in the cache, those last used.


def compiled_zip(content: Files, *, docstrings: bool, solid: bool = False) -> bytes:
    """These files zipped, with each .py replaced by its .pyc. Asserts go with the docstrings.

    A `solid` zip holds one file, an uncompressed zip of them. That is smaller, and the tab inflates
    it natively, in one go.
    """
    script = own_files("policylab.web.site", "compile.mjs")
    recipe = script | {"with": f"{PINS['pyodide'].sha256} {docstrings} {solid}".encode()}
    path = cache_folder() / "bytecode" / f"{fingerprint(recipe)}-{fingerprint(content)}.zip"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        sources = {name: data for name, data in content.items() if name.endswith(".py")}
        others = {name: data for name, data in content.items() if name not in sources}
        with tempfile.TemporaryDirectory(dir=cache_folder()) as name:
            folder = Path(name)
            write_files(script | {"source.zip": zipped(sources, ZIP_STORED)}, folder)
            files = others | _compile(folder, optimize=0 if docstrings else 2)
            files = {"solid.zip": zipped(files, ZIP_STORED)} if solid else files
            (folder / path.name).write_bytes(zipped(files))
            (folder / path.name).replace(path)
        for old in sorted(path.parent.iterdir(), key=lambda it: -it.stat().st_mtime)[_KEPT:]:
            old.unlink(missing_ok=True)
    path.touch()
    return path.read_bytes()


def _compile(folder: Path, optimize: int) -> Files:
    if not (node := shutil.which("node")):
        raise InputError("Node.js is needed, to compile Python for the browser: https://nodejs.org")
    write_files(unpack(fetch(PINS["pyodide"])), folder)
    command = [node, "compile.mjs", str(optimize)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip()[-1500:]
        raise InputError(f"Node.js could not compile Python for the browser:\n{cause}")
    return unzip((folder / "bytecode.zip").read_bytes())

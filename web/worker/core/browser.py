"""The few things that a worker needs from the browser. Only this file needs Pyodide."""

import io
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import downloads
import js
import pyodide_js
from pyodide.ffi import JsException, to_js

from policylab.scorer.errors import InputError
from policylab.scorer.language.patterns import TICK_SECONDS, Clock

# What each library that is loaded on demand needs, from the site's own copies.
_WHEELS = {
    "justhtml": ["justhtml"],
    "openpyxl": ["openpyxl", "et-xmlfile"],
    "phonenumbers": ["phonenumberslite"],
    "stdnum": ["python-stdnum"],
    "tomlkit": ["tomlkit"],
}
# The archives of our own code that a page fetches when it first needs them (web/site/build.py).
_PAGES_CODE = {
    "policylab.replies": "workbench",
    "policylab.web.worker.editor.cases": "own_lab",
    "policylab.web.worker.own_lab": "own_lab",
}
# Pyodide polls element 0 of its "interrupt buffer" for a signal's number. A real one needs shared
# memory, which needs headers that static hosts do not send. This one reads the time instead.
_TICKER = js.Function.new(f"""
    let due = 0;
    return {{
      get 0() {{
        if (Date.now() < due) return 0;
        due = Date.now() + {1000 * TICK_SECONDS};
        return {signal.SIGINT:d};
      }},
      set 0(_) {{}},
    }};
""")()
signal.signal(signal.SIGINT, Clock())


@contextmanager
def stopping_slow_patterns() -> Iterator[None]:
    pyodide_js.setInterruptBuffer(_TICKER)
    try:
        yield
    finally:
        pyodide_js.setInterruptBuffer(None)


async def install(missing: ModuleNotFoundError) -> None:
    if missing.name in _PAGES_CODE and not find_spec(missing.name):
        import zipfile

        archive = await download(f"{downloads.app}{_PAGES_CODE[missing.name]}.zip")
        inner = zipfile.ZipFile(io.BytesIO(archive)).read("solid.zip")
        zipfile.ZipFile(io.BytesIO(inner)).extractall(Path(__file__).parents[4])
        invalidate_caches()
        return
    if missing.name not in _WHEELS or find_spec(missing.name):
        raise missing
    await pyodide_js.loadPackage("micropip")
    if find_spec("micropip"):
        import micropip

        await micropip.install(_WHEELS[missing.name])
    invalidate_caches()
    if not find_spec(missing.name):
        raise InputError(
            await downloads.outdated()
            or f"This needs a library ({missing.name}) that could not be downloaded. "
            "Connect once and try again; after that it works offline."
        )


async def download(url: str) -> bytes:
    try:
        data: bytes = (await downloads.download(url)).to_bytes()
    except JsException as error:
        if url.startswith("blob:"):
            raise InputError("A file could not be read. Choose it again.") from None
        raise InputError(
            await downloads.outdated()
            or f"{url.rpartition('/')[2]} could not be fetched ({error.message}). "
            "Check the connection and try again."
        ) from None
    return data


async def instantiate(module: bytes) -> Any:
    """A WebAssembly module's exports, on Pyodide's own memory. None if the browser cannot run it."""
    code = to_js(module)
    if not js.WebAssembly.validate(code):
        return None
    js.heap = pyodide_js._module.memory  # Named, so that bench/memory.py can watch its size.
    imports = to_js({"env": {"memory": js.heap}}, dict_converter=js.Object.fromEntries)
    return (await js.WebAssembly.instantiate(code, imports)).instance.exports
